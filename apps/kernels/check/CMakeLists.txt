granary_sources(
  granary_app check
  answer.cpp charts.cpp command.cpp demands.cpp evidence.cpp examination.cpp inventory.cpp link_plan.cpp
  link_survey.cpp link_verdict.cpp presenter.cpp rate_verdict.cpp status_files.cpp verdict.cpp verdict_lines.cpp)
