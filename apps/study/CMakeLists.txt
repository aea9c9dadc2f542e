granary_sources(
  granary_app report
  compare_command.cpp matched_rates.cpp show_command.cpp study.cpp sweep_curves.cpp tables.cpp)
