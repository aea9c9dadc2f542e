// The tile shapes that the fused kernel is compiled for.
#pragma once

#include <array>

#include "core/jacobi/detail/stencil.hpp"

namespace granary::jacobi::detail {

struct Tile {
  int depth;  ///< sweeps per pass
  int width;
  int height;
  int patch;  ///< vectors that a thread takes together

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION constexpr int threads() const {
    return on_gpu ? width * height / patch : 1;
  }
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
    return on_gpu ? Tiles{{{8, 256, 1, 1}, {6, 256, 1, 2}, {8, 256, 1, 2}, {4, 128, 1, 1}}}
                  : Tiles{{{8, 256, 1, 1}, {6, 320, 1, 1}, {8, 256, 1, 2}, {4, 448, 1, 1}}};
  return on_gpu ? Tiles{{{3, 32, 28, 4}, {2, 32, 32, 4}, {2, 64, 20, 4}, {2, 32, 16, 2}}}
                : Tiles{{{3, 272, 28, 1}, {4, 144, 32, 2}, {2, 528, 16, 1}, {3, 144, 32, 1}}};
}

template <class T>
struct FusedPass : SweepArrays<T> {
  Box stored;    ///< the cells that `in` has room for
  Box interior;  ///< the cells that sweeps change
  int sweeps;    ///< at most the tile's depth; the halo is valid that far
};

template <class T, int Dims>
void sweep_fused(Exec const& exec, int tile, FusedPass<T> const& pass);

}  // namespace granary::jacobi::detail
