#include "core/wilson/host/partition.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/halo/host/rank_grid.hpp"
#include "core/runtime/host/memory.hpp"

namespace granary::wilson {
namespace {

constexpr Index longest = 1 << 14;
/// So that the sites times their twelve numbers, or their twelve right-hand sides, are counted in 31 bits.
constexpr double most_sites = 1 << 27;

bool fits(Index extent, Index parts) {
  return parts > 0 && extent % parts == 0 && extent / parts % 2 == 0;
}

}  // namespace

Index Sites::surface() const {
  Index sites = 0;
  for (int mu = 0; mu < directions; ++mu) sites += split(mu) ? 2 * face(mu) : 0;
  return sites;
}

bool Hops::has_clover() const {
  return std::any_of(clover, clover + planes, [](double coefficient) { return coefficient != 0; });
}

Hops hops_of(Action const& action) {
  if (action.time < 0 || action.time >= directions || !(action.anisotropy > 0) || !std::isfinite(action.anisotropy))
    throw InputError("an anisotropy needs a positive factor nu / xi_0, and a time direction from 0 to 3");
  Hops hops{action.mass + 1 + 3 * action.anisotropy};
  if (!(std::abs(hops.diagonal) > 1e-6 && std::abs(hops.diagonal) < 1e6))
    throw InputError(fmt::format(
        "the mass {:g} gives M the diagonal {:g}, but even-odd preconditioning needs one of size 1e-6 to 1e6",
        action.mass, hops.diagonal));
  for (int mu = 0; mu < directions; ++mu) {
    if (std::abs(action.boundary[mu]) > 1)
      throw InputError(fmt::format("a boundary is {}, but 1, -1 or 0 is wanted", action.boundary[mu]));
    hops.weight[mu] = mu == action.time ? 1 : action.anisotropy;
    hops.boundary[mu] = action.boundary[mu];
  }
  for (int plane = 0; plane < planes; ++plane) {
    bool const temporal = first_of_plane(plane) == action.time || second_of_plane(plane) == action.time;
    hops.clover[plane] = temporal ? action.clover_temporal : action.clover_spatial;
    if (!(std::abs(hops.clover[plane]) < 1e6))
      throw InputError(
          fmt::format("a clover coefficient is {:g}, but one of size below 1e6 is wanted", hops.clover[plane]));
  }
  return hops;
}

Partition::Partition(Lattice const& lattice, int ranks) : extents_(lattice.extents) {
  std::string const name = fmt::format("the {} lattice", fmt::join(extents_, "x"));
  for (Index const extent : extents_)
    if (extent < 2 || extent > longest || extent % 2 != 0)
      throw InputError(
          fmt::format("{} has an extent of {}, but even ones from 2 to {} are wanted", name, extent, longest));
  auto const parts = lattice.geometry ? lattice.geometry : halo::least_halo(extents_, ranks, fits);
  if (!parts) throw InputError(fmt::format("{} cannot be divided among {} ranks into even extents", name, ranks));
  parts_ = *parts;
  for (int mu = 0; mu < directions; ++mu)
    if (!fits(extents_[mu], parts_[mu]))
      throw InputError(
          fmt::format("the geometry {} does not divide {} into even extents: {} ranks share {} sites along {}",
                      fmt::join(parts_, " "), name, parts_[mu], extents_[mu], "xyzt"[mu]));
  halo::require_ranks(parts_, ranks);
  if (volume() / ranks > most_sites)
    throw runtime::TooLarge(
        fmt::format("{} has {:.3g} sites for each rank, whose links alone are {}; the most is {:.0f}", name,
                    volume() / ranks, runtime::bytes_text(volume() / ranks * link_width * 16), most_sites));
}

double Partition::volume() const {
  return static_cast<double>(volume_of(extents_));
}

Sites Partition::sites(int rank) const {
  Sites sites;
  Coordinates const place = halo::place_of(rank, parts_);
  for (int mu = 0; mu < directions; ++mu) {
    sites.extent[mu] = static_cast<int>(extents_[mu] / parts_[mu]);
    sites.stride[mu] = sites.count;
    sites.count *= sites.extent[mu];
    sites.start[mu] = place[mu] * sites.extent[mu];
    sites.whole[mu] = extents_[mu];
  }
  return sites;
}

int Partition::neighbour(int rank, int mu, int step) const {
  Coordinates place = halo::place_of(rank, parts_);
  place[mu] += step;
  return halo::rank_at(place, parts_);
}

Lattice grown_to_fit(Lattice lattice, int ranks) {
  if (!lattice.geometry && !halo::least_halo(lattice.extents, ranks, fits))
    lattice.geometry =
        halo::least_halo(Coordinates{longest, longest, longest, longest}, ranks, [](Index, Index) { return true; });
  for (int mu = 0; mu < directions && lattice.geometry; ++mu) {
    Index const step = 2 * (*lattice.geometry)[mu];
    lattice.extents[mu] = (lattice.extents[mu] + step - 1) / step * step;
  }
  return lattice;
}

}  // namespace granary::wilson
