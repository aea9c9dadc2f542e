granary_module(
  HEADERS block_cyclic.hpp distributed_lu.hpp lu.hpp
  SOURCES detail/accuracy.cpp detail/balance.cpp detail/inverse.cpp detail/refinement.cpp host/division.cpp
          host/system.cpp
  KERNELS detail/block_inverses.cpp detail/factorizer.cpp detail/generated.cpp detail/mixed.cpp detail/mixed_factors.cpp
          detail/panel.cpp detail/permute.cpp detail/scaled_tiles.cpp detail/source.cpp detail/strip.cpp
          detail/triangular.cpp host/driver.cpp
          detail/grid/finished_rows.cpp detail/grid/grid_factorizer.cpp detail/grid/grid_factors.cpp
          detail/grid/library.cpp detail/grid/row_exchange.cpp detail/grid/shared_panel.cpp detail/grid/timed_solves.cpp
  EXACT_KERNELS detail/scaling.cpp)
