granary_sources(
  granary_app commands
  ceilings.cpp deviations.cpp members.cpp off_curve.cpp presenter.cpp run_command.cpp run_summary.cpp sweep_command.cpp)
