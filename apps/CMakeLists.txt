# A library, so that the tests reach the program's parts.
add_library(
  granary_app STATIC
  answer_text.cpp
  ceilings.cpp
  checkpoint.cpp
  command_line.cpp
  commands.cpp
  comparison.cpp
  computation.cpp
  findings.cpp
  fit_answer.cpp
  fit_parameters.cpp
  flag.cpp
  job_script.cpp
  kernel.cpp
  manual.cpp
  msr_fits.cpp
  output.cpp
  profile.cpp
  provenance.cpp
  row_fits.cpp
  shell.cpp
  stepping.cpp
  study.cpp
  suite.cpp
  suite_report.cpp
  sweeps.cpp
  table.cpp
  terminal.cpp
  verdict.cpp
  commands/compare.cpp
  commands/fft.cpp
  commands/fit.cpp
  commands/info.cpp
  commands/jacobi.cpp
  commands/jobscript.cpp
  commands/lu.cpp
  commands/nbody.cpp
  commands/pingpong.cpp
  commands/report.cpp
  commands/run.cpp
  commands/show.cpp
  commands/stream.cpp
  commands/sweep.cpp
  report/answers.cpp
  report/axis.cpp
  report/chart.cpp
  report/fit_charts.cpp
  report/html.cpp
  report/page.cpp
  report/rank_charts.cpp
  report/rate_charts.cpp
  report/spectrum.cpp
  report/state_charts.cpp
  report/summary.cpp)
target_link_libraries(
  granary_app
  PUBLIC granary_io granary_headers granary_host_options fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11)
add_subdirectory(amplitude)

# Runs at every build, but touches its header only when the commit has changed.
set(version_header ${CMAKE_CURRENT_BINARY_DIR}/version.hpp)
add_custom_target(
  granary_version
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version_header} -P
          ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake
  BYPRODUCTS ${version_header}
  COMMENT "Checking the commit")
add_dependencies(granary_app granary_version)
set_source_files_properties(provenance.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR})

add_subdirectory(wilson)

add_executable(granary main.cpp)
target_link_libraries(granary PRIVATE granary_app)
