#include "apps/report/datasets.hpp"

#include <algorithm>
#include <set>

#include "core/runtime/host/memory.hpp"

namespace granary::app::report {

using io::hdf5::Node;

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
  require_room(2 * static_cast<double>(shape[0]));
  auto const rows = file[name].read(std::nullopt, false);
  Index const stride = shape[0] <= most_history ? 1 : stride_for(shape[0], most_history / 2);
  std::set<Index> kept;
  for (Index first = 0; first < shape[0]; first += stride) {
    Index lowest = first;
    Index highest = first;
    for (Index row = first; row < std::min(first + stride, shape[0]); ++row) {
      if (rows[2 * row + 1] < rows[2 * lowest + 1]) lowest = row;
      if (rows[2 * row + 1] > rows[2 * highest + 1]) highest = row;
    }
    kept.insert({0, lowest, highest, shape[0] - 1});
  }
  std::vector<Point> points;
  points.reserve(kept.size());
  for (Index const row : kept) points.push_back({rows[2 * row], rows[2 * row + 1]});
  return points;
}

}  // namespace granary::app::report
