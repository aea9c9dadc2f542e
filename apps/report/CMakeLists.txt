granary_sources(
  granary_app report
  answers.cpp chart.cpp datasets.cpp html.cpp packed_bins.cpp page.cpp rank_charts.cpp rate_charts.cpp
  report_command.cpp sensor_charts.cpp summary.cpp)

# The page's style sheet and scripts become strings in a header. A script may use those before it as it starts.
set(scripts text scale bins view series drawing values figure input page)
list(TRANSFORM scripts REPLACE ".+" "web/\\0.js")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS web/page.css ${scripts})
file(READ web/page.css style)
set(script "")
foreach(name ${scripts})
  file(READ ${name} text)
  string(APPEND script "${text}\n")
endforeach()
configure_file(web/files.hpp.in web_files.hpp @ONLY)
