// How the solver keeps the sites of one parity.
//
// A few sites that follow each other along x make a block. It holds the first number of each, then the second, and so
// on, so that a CPU's vector lanes and a GPU's threads read neighbouring addresses. On a GPU "a number" is 16 bytes of
// them.
//
// A row that would fill at most half of a CPU's vector shares its block with the row that is half the lattice further
// along t. Such rows are "folded".
#pragma once

#include "core/runtime/device/huge_pages.hpp"
#include "core/runtime/device/simd.hpp"
#include "core/wilson/detail/plain.hpp"
#include "core/wilson/detail/traversal.hpp"

namespace granary::wilson {

inline constexpr int even = 0, odd = 1;
/// All the real parts, by spin and colour, and then the imaginary ones.
inline constexpr int spinor_reals = 2 * spinor_width;

/// Removes the lowest digit from `number`, and returns it.
KOKKOS_FORCEINLINE_FUNCTION int take(std::uint32_t& number, Divisor const& base) {
  auto const rest = static_cast<std::uint32_t>(std::uint64_t{number} * base.multiplier >> base.shift);
  auto const digit = static_cast<int>(number - rest * base.value);
  number = rest;
  return digit;
}

/// Some of the right-hand sides ("rhs") that are solved together, by number. Four bits for each, since a GPU cannot
/// index an array in registers.
struct RhsSet {
  int count = 0;
  std::uint64_t digits = 0;

  static RhsSet first(int count) { return {count, 0xBA9876543210 & ((std::uint64_t{1} << 4 * count) - 1)}; }
  void add(int rhs) {
    digits |= static_cast<std::uint64_t>(rhs) << 4 * count;
    ++count;
  }
  KOKKOS_FORCEINLINE_FUNCTION int operator[](int k) const { return static_cast<int>(digits >> 4 * k & 15); }

  template <class Visit>
  void each(Visit const& visit) const {
    for (int k = 0; k < count; ++k) visit((*this)[k]);
  }
  template <class Test>
  [[nodiscard]] RhsSet where(Test const& test) const {
    RhsSet some;
    each([&](int rhs) {
      if (test(rhs)) some.add(rhs);
    });
    return some;
  }
};

/// Site x of a row is at `half` = x / 2.
struct Place {
  int row = 0;
  int half = 0;
};

/// The plain index of the site of that parity.
KOKKOS_FORCEINLINE_FUNCTION Index plain_site(Sites const& sites, Place place, int parity) {
  int const first = place.row * sites.extent[0];
  for (int mu = 1; mu < directions; ++mu) parity += coordinate(sites, first, mu);
  return first + 2 * place.half + parity % 2;
}

/// The sites of a block.
template <class T>
inline constexpr int block_sites = runtime::on_gpu ? 8 : runtime::lanes<T>;

struct Rows {
  int pitch = 0;  ///< the sites of a row, rounded up to whole vectors. Those beyond its end hold zeros.
  int count = 0;  ///< as they are stored
  bool folded = false;
};

template <class T>
Rows rows_of(Sites const& sites) {
  // The two rows must have their sites at the same x.
  bool const folded = sites.extent[0] <= runtime::lanes<T> && sites.extent[3] % 4 == 0;
  return {runtime::round_up(sites.extent[0] / 2, runtime::lanes<T>), sites.face(0) / (folded ? 2 : 1), folded};
}

/// With half of t, where rows are folded.
template <class T>
Sites stored_sites(Sites sites) {
  if (!rows_of<T>(sites).folded) return sites;
  sites.extent[3] /= 2;
  sites.count /= 2;
  return sites;
}

/// `Reals` numbers for each site of one parity, in several layers: right-hand sides, or parities and directions.
template <class T, int Reals>
struct Board {
  static constexpr int block = block_sites<T>;
  static constexpr int width = !runtime::on_gpu ? 1 : Reals * sizeof(T) % 16 == 0 ? 16 / sizeof(T) : 2;
  struct alignas(width * sizeof(T)) Pack {
    T value[width];
  };

  T* data = nullptr;
  Rows rows;
  Index layer_size = 0;

  /// Of a row that is stored.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T* at(int layer, Place place) const {
    auto const site = static_cast<std::uint32_t>(place.row * rows.pitch + place.half);
    return data + layer * layer_size + Index{site / block} * (Reals * block) + site % block * width;
  }

  /// Where any site is stored.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Place stored(Place place) const {
    if (runtime::lanes<T> == 1 || place.row < rows.count) return place;
    return {place.row - rows.count, place.half + block / 2};
  }

  /// How far each lane's site is from the first of its row in the block.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION runtime::Simd<T> places_in_row() const {
    auto const lane = runtime::lane_numbers<T>();
    if constexpr (runtime::lanes<T> == 1) return lane;
    auto const second_row = static_cast<T>(rows.folded ? block / 2 : block);
    return lane < second_row ? lane : lane - second_row;
  }

  /// The numbers of one site.
  struct One {
    T value[Reals];
    KOKKOS_FORCEINLINE_FUNCTION T operator[](int k) const { return value[k]; }
  };
  /// Those of a vector of sites. They are loaded where they are used, since they would not fit the registers.
  struct Several {
    T const* first;
    KOKKOS_FORCEINLINE_FUNCTION runtime::Simd<T> operator[](int k) const { return runtime::load(first + k * block); }
  };
  /// Likewise, shifted by a site, so that a row's end lane may have stepped off the block and reads another.
  template <class Mask>
  struct Wrapping {
    Several within;
    T const* other;
    Mask off;
    KOKKOS_FORCEINLINE_FUNCTION runtime::Simd<T> operator[](int k) const {
      return off ? runtime::load(other + k * block) : within[k];
    }
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION One one(int layer, Place place) const {
    One site;
    auto const* const packs = reinterpret_cast<Pack const*>(at(layer, stored(place)));
    GRANARY_UNROLL
    for (int p = 0; p < Reals / width; ++p) {
      Pack const pack = packs[p * block];
      GRANARY_UNROLL
      for (int k = 0; k < width; ++k) site.value[p * width + k] = pack.value[k];
    }
    return site;
  }

  /// A Simd<T> of sites from `place` on.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto lanes(int layer, Place place) const {
    if constexpr (runtime::lanes<T> == 1) {
      return one(layer, place);
    } else {
      return Several{at(layer, place)};
    }
  }

  /// Likewise. If `exchanged`, the two folded rows change places, in a copy that is made in `spare`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Several lanes(int layer, Place place, bool exchanged,
                                                          runtime::Simd<T> (&spare)[Reals]) const {
    T const* const first = at(layer, place);
    if (!exchanged) return {first};
    auto const earlier = runtime::lane_numbers<T>() == places_in_row();
    for (int k = 0; k < Reals; ++k)
      spare[k] = earlier ? runtime::load(first + k * block + block / 2) : runtime::load(first + k * block - block / 2);
    return {reinterpret_cast<T const*>(spare)};
  }

  /// Likewise, but `step` sites further on (-1, 0 or 1). The lanes that are `off`, which are those of the site `end`,
  /// take the site `other` instead.
  template <class Mask>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto lanes(int layer, Place place, int step, Mask off, int end,
                                                       int other) const {
    if constexpr (runtime::lanes<T> == 1) {
      return one(layer, {place.row, other});
    } else {
      return Wrapping<Mask>{{at(layer, place) + step}, at(layer, {place.row, other}) - (end - place.half), off};
    }
  }

  /// V is T for one site, or Simd<T>.
  template <class V>
  KOKKOS_FORCEINLINE_FUNCTION void put(int layer, Place place, V const (&values)[Reals]) const {
    T* const first = at(layer, std::is_same_v<V, T> ? stored(place) : place);
    GRANARY_UNROLL
    for (int p = 0; p < Reals / width; ++p) {
      if constexpr (std::is_same_v<V, T>) {
        Pack pack;
        GRANARY_UNROLL
        for (int k = 0; k < width; ++k) pack.value[k] = values[p * width + k];
        reinterpret_cast<Pack*>(first)[p * block] = pack;
      } else {
        runtime::store(first + p * block, values[p]);
      }
    }
  }
};

/// Layers are a few blocks longer than their sites, so that they do not all fall into the same sets of a cache.
template <class T>
Index layer_size_of(Sites const& sites, int reals) {
  Rows const rows = rows_of<T>(sites);
  return (Index{rows.pitch} * rows.count + 5 * block_sites<T>)*reals;
}

/// The memory of a Board, zeroed, with room at its start for the lane that steps off the first block.
template <class T>
class Store {
 public:
  Store(Domain const& domain, std::string const& what, int reals, int layers)
      : rows_(rows_of<T>(domain.sites)),
        layer_size_(layer_size_of<T>(domain.sites, reals)),
        values_(runtime::allocate_huge<T>("granary::wilson::" + what, layers * layer_size_ + margin)) {
    Kokkos::deep_copy(domain.exec, values_, T{});
  }

  template <int Reals>
  [[nodiscard]] Board<T, Reals> board() const {
    return {values_.data() + margin, rows_, layer_size_};
  }

 private:
  static constexpr int margin = 64;
  Rows rows_;
  Index layer_size_;
  Vector<T> values_;
};

template <class T>
using Spinors = Board<T, spinor_reals>;

/// Spinors that own their memory.
template <class T>
class Field : public Spinors<T> {
 public:
  Field(Domain const& domain, std::string const& what, int rhs_count) : store_(domain, what, spinor_reals, rhs_count) {
    static_cast<Spinors<T>&>(*this) = store_.template board<spinor_reals>();
  }

 private:
  Store<T> store_;
};

}  // namespace granary::wilson
