granary_sources(
  granary_app report
  compare_command.cpp compare_data.cpp gate.cpp gate_text.cpp machine_names.cpp matched_rates.cpp node_totals.cpp
  pinned_copies.cpp prices.cpp rank_pairs.cpp rank_rates.cpp show_command.cpp sizes.cpp speedups.cpp study.cpp
  sweep_curves.cpp tables.cpp)
