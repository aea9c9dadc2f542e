// The tile shapes that the fused kernel is compiled for.
#pragma once

#include <array>

#include "core/jacobi/detail/stencil.hpp"

namespace granary::jacobi::detail {

struct Tile {
  int depth;  ///< sweeps per pass
  int width;
  int height;
  int threads;

  /// Cells on each side along x that only feed the others. Whole vectors, so that none is half stored.
  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION constexpr int margin() const {
    return round_up(depth, lanes<T>);
  }
  /// Cells around the planes in scratch, which the outermost cells of a tile read as their neighbours.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION constexpr int padding() const { return height == 1 ? 16 : width; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION constexpr int scratch_cells() const {
    return 2 * depth * width * height + 3 * padding();
  }
};

using Tiles = std::array<Tile, 4>;

/// The default comes first.
constexpr Tiles tiles_for(int dimensions) {
  if (dimensions == 2)
    return on_gpu ? Tiles{{{6, 256, 1, 128}, {4, 256, 1, 128}, {8, 256, 1, 256}, {4, 128, 1, 64}}}
                  : Tiles{{{8, 1024, 1, 1}, {4, 2048, 1, 1}, {8, 256, 1, 1}, {12, 1024, 1, 1}}};
  return on_gpu ? Tiles{{{2, 64, 20, 256}, {2, 32, 32, 256}, {3, 32, 28, 448}, {2, 32, 16, 128}}}
                : Tiles{{{3, 288, 24, 1}, {4, 160, 32, 1}, {2, 576, 16, 1}, {4, 288, 40, 1}}};
}

template <class T>
struct FusedPass : Pass<T> {
  Box stored;    ///< the cells that `in` has room for
  Box interior;  ///< the cells that sweeps change
  int sweeps;    ///< at most the tile's depth; the halo is valid that far
};

template <class T, int Dims>
void sweep_fused(Exec const& exec, int tile, FusedPass<T> const& pass);

}  // namespace granary::jacobi::detail
