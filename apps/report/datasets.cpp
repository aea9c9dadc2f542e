#include "apps/report/datasets.hpp"

#include "core/runtime/host/memory.hpp"

namespace granary::app::report {

using io::hdf5::Node;
using io::hdf5::Slab;

Index stride_for(Index count, Index most) {
  return (count + most - 1) / most;
}

void require_room(double values) {
  runtime::MemoryBudget{.host = runtime::free_host_bytes()}.require("drawing this file",
                                                                    {.host = values * sizeof(double)});
}

std::vector<double> read_column(Node const& group, char const* name, Index count) {
  group[name].require_shape({count}, "to match the data");
  return group[name].read(std::nullopt, false);
}

std::vector<Point> history_of(Node const& file, char const* name) {
  if (!file.has(name)) return {};
  auto const shape = file[name].shape();
  if (shape.size() != 2 || shape[1] != 2) file[name].fail("does not have two columns");
  std::vector<Point> points;
  for (Index row = 0; row < shape[0]; row += stride_for(shape[0], most_history)) {
    auto const pair = file[name].read(Slab{{row, 0}, {1, 2}}, false);
    points.push_back({pair[0], pair[1]});
  }
  return points;
}

}  // namespace granary::app::report
