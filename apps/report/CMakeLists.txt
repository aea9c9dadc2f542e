granary_sources(
  granary_app report
  answers.cpp axis.cpp chart.cpp datasets.cpp html.cpp page.cpp rank_charts.cpp rate_charts.cpp report_command.cpp
  summary.cpp)
