#include "io/detail/field_file.hpp"

namespace granary::io {
namespace {

hdf5::Shape slowest_first(std::vector<Index> const& values) {
  return {values.rbegin(), values.rend()};
}

}  // namespace

hdf5::Slab slab_of(jacobi::Domain const& domain, int rank) {
  auto const block = domain.decomposition().block(rank);
  return {slowest_first(domain.start_of(block)), slowest_first(domain.extents_of(block))};
}

void write_field(runtime::Ranks const& ranks, hdf5::Node const* file, std::string const& name,
                 jacobi::Domain const& domain, std::span<double const> block, bool single_precision) {
  std::optional<hdf5::Node> dataset;
  std::vector<double> received;
  ranks.together([&] {
    if (file == nullptr) return;
    dataset =
        file->add_dataset(name, slowest_first(domain.extents_of(domain.decomposition().whole())), single_precision);
    dataset->write(block, slab_of(domain, 0));
    if (ranks.size() > 1) received.resize(block.size());  // no block is larger than the first
  });
  for (int rank = 1; rank < ranks.size(); ++rank) {
    if (ranks.rank() == rank) ranks.send(block, 0);
    ranks.together([&] {
      if (file == nullptr) return;
      auto const theirs = std::span(received).first(domain.decomposition().block(rank).cells());
      ranks.receive(theirs, rank);
      dataset->write(theirs, slab_of(domain, rank));
    });
  }
}

}  // namespace granary::io
