// Copies between plain fields and checkerboards, and between precisions.
#pragma once

#include "core/wilson/detail/checkerboard.hpp"

namespace granary::wilson {

template <class Visit>
struct PlaceItems {
  Divisor row;
  Visit visit;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    auto rest = static_cast<std::uint32_t>(item);
    int const half = take(rest, row);
    visit(Place{static_cast<int>(rest), half});
  }
};

/// Calls visit(place) for each site of a checkerboard.
template <class Visit>
void for_places(Domain const& domain, std::string const& what, Visit const& visit) {
  Kokkos::parallel_for("granary::wilson::" + what, runtime::Range(domain.exec, 0, domain.sites.count / 2),
                       PlaceItems<Visit>{Divisor(domain.sites.extent[0] / 2), visit});
}

template <class T, int Reals>
struct PackLinks {
  Sites sites;
  Board<T, Reals> to;
  Complex const* links;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Place place) const {
    for (int layer = 0; layer < 2 * directions; ++layer) {
      Complex const* const u =
          links + plain_site(sites, place, layer / directions) * link_width + 9 * (layer % directions);
      T values[Reals];
      for (int k = 0; k < Reals; ++k) values[k] = static_cast<T>(k % 2 == 0 ? u[k / 2].real() : u[k / 2].imag());
      to.put(layer, place, values);
    }
  }
};

/// The layer of a link is 4 x parity + direction, and its reals are those of its first rows, in their plain order.
template <class T, int Reals>
void pack_links(Domain const& domain, Board<T, Reals> const to, Complex const* links) {
  for_places(domain, "pack_links", PackLinks<T, Reals>{domain.sites, to, links});
}

template <class T>
struct PackSpinor {
  Sites sites;
  Spinors<T> to;
  int rhs;
  Complex const* plain;
  int parity;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Place place) const {
    Complex const* const from = plain + plain_site(sites, place, parity) * spinor_width;
    T values[spinor_reals];
    for (int k = 0; k < spinor_width; ++k) {
      values[k] = static_cast<T>(from[k].real());
      values[spinor_width + k] = static_cast<T>(from[k].imag());
    }
    to.put(rhs, place, values);
  }
};

template <class T>
void pack_spinor(Domain const& domain, Spinors<T> const to, int rhs, Complex const* plain, int parity) {
  for_places(domain, "pack_spinor", PackSpinor<T>{domain.sites, to, rhs, plain, parity});
}

template <class T>
struct UnpackSpinor {
  Sites sites;
  Complex* plain;
  int parity;
  Spinors<T> from;
  int rhs;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Place place) const {
    Complex* const to = plain + plain_site(sites, place, parity) * spinor_width;
    auto const values = from.one(rhs, place);
    for (int k = 0; k < spinor_width; ++k) to[k] = Complex(values[k], values[spinor_width + k]);
  }
};

template <class T>
void unpack_spinor(Domain const& domain, Complex* plain, int parity, Spinors<T> const from, int rhs) {
  for_places(domain, "unpack_spinor", UnpackSpinor<T>{domain.sites, plain, parity, from, rhs});
}

template <class To, class From>
struct ConvertSpinor {
  Spinors<To> to;
  Spinors<From> from;
  int rhs;
  double scale;
  bool add;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Place place) const {
    auto const values = from.one(rhs, place);
    auto sum = add ? to.one(rhs, place) : typename Spinors<To>::One{};
    GRANARY_UNROLL
    for (int k = 0; k < spinor_reals; ++k) sum.value[k] += static_cast<To>(scale * values[k]);
    to.put(rhs, place, sum.value);
  }
};

/// to = scale x from, or with `add`, to += scale x from.
template <class To, class From>
void convert(Domain const& domain, Spinors<To> const to, Spinors<From> const from, int rhs, double scale, bool add) {
  for_places(domain, "convert", ConvertSpinor<To, From>{to, from, rhs, scale, add});
}

}  // namespace granary::wilson
