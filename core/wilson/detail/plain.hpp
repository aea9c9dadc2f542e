// Fields in the order of the files: f64, site after site. They are slow and simple, and serve for everything outside
// the solver's loop, its verification included.
#pragma once

#include <granary/wilson.hpp>

#include "core/halo/device/messenger.hpp"
#include "core/wilson/host/partition.hpp"

namespace granary::wilson {

/// Where a rank works.
struct Domain {
  Exec exec;
  runtime::Ranks ranks;
  Partition partition;
  bool direct_mpi = false;
  Sites sites = partition.sites(ranks.rank());

  /// For each direction that is split, the lower face goes down and then the upper one up.
  [[nodiscard]] std::vector<halo::Message> messages(Index values_per_site) const {
    std::vector<halo::Message> all;
    for (int mu = 0; mu < directions; ++mu)
      for (int const step : {-1, 1})
        if (sites.split(mu))
          all.push_back({partition.neighbour(ranks.rank(), mu, step), partition.neighbour(ranks.rank(), mu, -step),
                         values_per_site * sites.face(mu)});
    return all;
  }

  [[nodiscard]] Vector<Complex> field(std::string const& what, int width) const {
    return runtime::allocate<Vector<Complex>>("granary::wilson::" + what, Index{width} * sites.count);
  }

  /// Calls visit(site) for each site.
  template <class Visit>
  void for_sites(std::string const& what, Visit const& visit) const {
    Kokkos::parallel_for("granary::wilson::" + what, runtime::Range(exec, 0, sites.count), visit);
  }

  /// Calls visit(site, sums) for each site of each rank.
  template <int Count, class Visit>
  [[nodiscard]] runtime::Sums<Count> sum_sites(std::string const& what, Visit const& visit) const {
    runtime::Sums<Count> sums;
    Kokkos::parallel_reduce("granary::wilson::" + what, runtime::Range(exec, 0, sites.count), visit, sums);
    ranks.sum(std::span<double>(sums.term));
    return sums;
  }
};

KOKKOS_FORCEINLINE_FUNCTION int coordinate(Sites const& sites, int site, int mu) {
  return site / sites.stride[mu] % sites.extent[mu];
}

/// Whether a step of 1 or -1 leaves the whole lattice, to come back on its other side.
KOKKOS_FORCEINLINE_FUNCTION bool crosses_edge(Sites const& sites, int site, int mu, int step) {
  Index const to = sites.start[mu] + coordinate(sites, site, mu) + step;
  return to < 0 || to == sites.whole[mu];
}

/// In the whole lattice, x fastest.
KOKKOS_INLINE_FUNCTION Index global_site(Sites const& sites, int site) {
  Index index = 0;
  for (int mu = directions - 1; mu >= 0; --mu)
    index = index * sites.whole[mu] + sites.start[mu] + coordinate(sites, site, mu);
  return index;
}

KOKKOS_FORCEINLINE_FUNCTION double norm(Complex const& z) {
  return z.real() * z.real() + z.imag() * z.imag();
}

/// A field with the faces of the ranks around it.
struct Padded {
  Sites sites;
  int width = 0;
  Complex const* own = nullptr;
  Complex const* faces[directions] = {};  ///< from above, then from below; null where the rank is its own neighbour

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Complex const* at(Index site) const { return own + site * width; }

  /// `step` is 1 or -1.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION Complex const* beside(int site, int mu, int step) const {
    int const stride = sites.stride[mu];
    int const extent = sites.extent[mu];
    if (coordinate(sites, site, mu) != (step > 0 ? extent - 1 : 0)) return at(site + step * stride);
    if (faces[mu] == nullptr) return at(site - step * stride * (extent - 1));
    Index const on_face = site / (stride * extent) * stride + site % stride;
    return faces[mu] + ((step > 0 ? 0 : sites.count / extent) + on_face) * width;
  }
};

struct PackPlainFaces {
  Complex const* field;
  Complex* out;
  int width, face, stride, extent;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    Index const on_face = item % face;
    Index const site = (on_face / stride * extent + (item < face ? 0 : extent - 1)) * stride + on_face % stride;
    for (int k = 0; k < width; ++k) out[item * width + k] = field[site * width + k];
  }
};

/// Fetches the faces of fields with `width` numbers for each site.
class Padder {
 public:
  Padder(Domain const& domain, int width)
      : domain_(domain),
        width_(width),
        messenger_(domain.exec, domain.ranks, 2 * width * domain.sites.surface(), domain.direct_mpi) {}

  /// Collective. The result lasts until the next call.
  Padded pad(Complex const* field) {
    Sites const sites = domain_.sites;
    int const width = width_;
    Padded padded{sites, width, field};
    Index start = 0;
    for (int mu = 0; mu < directions; ++mu) {
      if (!sites.split(mu)) continue;
      int const face = sites.face(mu);
      int const stride = sites.stride[mu];
      int const extent = sites.extent[mu];
      auto* const out = reinterpret_cast<Complex*>(messenger_.outgoing()) + start;
      Kokkos::parallel_for("granary::wilson::pad", runtime::Range(domain_.exec, 0, 2 * face),
                           PackPlainFaces{field, out, width, face, stride, extent});
      padded.faces[mu] = reinterpret_cast<Complex const*>(messenger_.incoming()) + start;
      start += Index{2} * face * width;
    }
    messenger_.start(domain_.messages(2 * width));
    messenger_.finish();
    return padded;
  }

 private:
  Domain domain_;
  int width_;
  halo::Messenger<double> messenger_;
};

/// Of a 3 x 3 matrix stored by rows, or of its adjoint.
KOKKOS_FORCEINLINE_FUNCTION Complex entry(Complex const* matrix, int row, int column, bool adjoint) {
  return adjoint ? Kokkos::conj(matrix[3 * column + row]) : matrix[3 * row + column];
}

/// Row `row` of the matrix, or of its adjoint, times three numbers that are `stride` apart.
KOKKOS_FORCEINLINE_FUNCTION Complex row_times(Complex const* matrix, int row, bool adjoint, Complex const* vector,
                                              int stride) {
  Complex sum = 0;
  for (int k = 0; k < 3; ++k) sum += entry(matrix, row, k, adjoint) * vector[k * stride];
  return sum;
}

}  // namespace granary::wilson
