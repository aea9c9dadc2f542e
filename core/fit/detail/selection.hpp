// From a graph to the steps that compute it, in their order.
#pragma once

#include <array>

#include "core/fit/detail/graph.hpp"

namespace granary::fit::detail {

inline constexpr Graph::Id no_node = -1;

/// An Instruction whose operands and results are still nodes.
struct Step {
  Graph::Id a = no_node, b = no_node, c = no_node;
  std::array<Graph::Id, 3> results = {no_node, no_node, no_node};
  Function function = Function::none;
  Graph::Id d = no_node;
  /// For the step that sets a loop's counter.
  Graph::Loop const* begins = nullptr;
};

/// Covers the graph with steps, folding products and sums that have one user into that user.
std::vector<Step> select_steps(Graph const& graph, std::vector<Graph::Id> const& roots);

}  // namespace granary::fit::detail
