// The members of Dslash, which are compiled once for each precision.
#pragma once

#include "core/runtime/device/timing.hpp"
#include "core/wilson/detail/faces.hpp"
#include "core/wilson/detail/interior.hpp"
#include "core/wilson/detail/repack.hpp"

namespace granary::wilson {

template <class T>
Dslash<T>::Dslash(Gauge const& gauge, Hops const& hops, int rhs_count, bool compress)
    : shape_(shapes_for(runtime::on_gpu, rhs_count).front()),
      domain_(gauge.domain()),
      hops_(hops),
      reals_(compress && gauge.compressible<T>() ? 12 : 18),
      links_(domain_, "links", reals_, 2 * directions),
      messenger_(domain_.exec, domain_.ranks, rhs_count * half_reals / 2 * domain_.sites.surface(),
                 domain_.direct_mpi) {
  if (reals_ == 12) pack_links(domain_, links_.template board<12>(), gauge.links().own);
  if (reals_ == 18) pack_links(domain_, links_.template board<18>(), gauge.links().own);
}

template <class T>
void Dslash<T>::apply(RhsSet const& batch, Hop<T> const& hop) {
  if (batch.count == 0) return;
  if (reals_ == 12) {
    apply_with<12>(batch, hop);
  } else {
    apply_with<18>(batch, hop);
  }
}

template <class T>
template <int Reals>
void Dslash<T>::apply_with(RhsSet const& batch, Hop<T> const& hop) {
  using namespace runtime;
  Sites const& sites = domain_.sites;
  auto const links = links_.template board<Reals>();
  T const forward = hop.adjoint ? 1 : -1;
  auto const weight = [&](int mu, bool over_boundary) {
    return static_cast<T>(hop.factor * hops_.weight[mu] * (over_boundary ? hops_.boundary[mu] : 1));
  };
  auto const for_faces = [&](char const* label, Spinors<T> const& field, int parity, auto const& kernel_for) {
    Index start = 0;
    for (int mu = 0; mu < directions; ++mu) {
      if (!sites.split(mu)) continue;
      Faces<T, Reals> const faces{links, field, parity, batch, sites, mu, forward};
      Kokkos::parallel_for(label, Range(domain_.exec, 0, 2 * faces.items()), kernel_for(faces, start));
      start += 2 * half_reals * faces.items();
    }
  };

  for_faces("granary::wilson::pack_faces", hop.in, 1 - hop.parity, [&](Faces<T, Reals> const& faces, Index start) {
    return PackFaces<T, Reals>{faces, messenger_.outgoing() + start};
  });
  messenger_.start(domain_.messages(batch.count * half_reals / 2));

  Sites const stored = stored_sites<T>(sites);
  // A solver reads several such fields before it comes back to this one.
  constexpr double largest_cached_bytes = 16e6;
  using Kernel = Interior<T, Reals>;
  int const threads = smaller(shape_.items, smaller(Kernel::most_threads, limits().team_size));
  Kernel kernel{links,
                hop.out,
                hop.in,
                hop.x,
                hop.blocks,
                hop.blocks_last,
                hop.parity,
                batch,
                Traversal(shape_, stored, links.rows.pitch / lanes<T>, batch.count),
                on_gpu ? threads : shape_.items,
                static_cast<T>(hop.keep),
                forward,
                static_cast<double>(batch.count * hop.out.layer_size) * sizeof(T) > largest_cached_bytes};
  for (int mu = 0; mu < directions; ++mu) {
    kernel.extent[mu] = stored.extent[mu];
    kernel.within[mu] = weight(mu, false);
    kernel.across[mu] = sites.split(mu) ? 0 : weight(mu, true);
  }
  Kokkos::parallel_for("granary::wilson::dslash",
                       as_kernel_argument(BoundedTeams<Kernel::most_threads>(
                           domain_.exec, divide_up(kernel.order.items, kernel.team_items), threads)),
                       kernel);

  messenger_.finish();
  for_faces("granary::wilson::add_faces", hop.out, hop.parity, [&](Faces<T, Reals> const& faces, Index start) {
    int const mu = faces.mu;
    return AddFaces<T, Reals>{faces, messenger_.incoming() + start, weight(mu, sites.start[mu] == 0),
                              weight(mu, sites.start[mu] + sites.extent[mu] == sites.whole[mu]),
                              hop.blocks_last ? hop.blocks : CloverBlocks<T>()};
  });
}

template <class T>
void Dslash<T>::tune(runtime::Context const& context, RhsSet const& batch, Hop<T> const& hop) {
  using namespace runtime;
  auto const shapes = shapes_for(on_gpu, batch.count);
  TuningKey const key{
      (hop.blocks.data != nullptr ? "clover" : "wilson") + std::to_string(reals_) + 'x' + std::to_string(batch.count),
      name_of(precision_of<T>), static_cast<double>(domain_.sites.count)};
  double const work = static_cast<double>(domain_.sites.count) * batch.count;
  int const calls = static_cast<int>(smaller(20.0, 1 + (on_gpu ? 1e7 : 1e5) / work));
  shape_ = shapes[context.choose(key, names_of(shapes), [&](std::size_t which) {
    shape_ = shapes[which];
    return seconds_for(domain_.exec, domain_.ranks, [&] {
      for (int call = 0; call < calls; ++call) apply(batch, hop);
    });
  })];
}

}  // namespace granary::wilson
