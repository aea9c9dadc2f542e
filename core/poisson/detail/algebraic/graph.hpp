// A level of the algebraic multigrid: nodes that are joined by conductances.
#pragma once

#include "core/poisson/detail/equations.hpp"

namespace granary::poisson::detail {

/// The box of the grid in which a node lies. Boxes double from level to level.
struct NodeBox {
  int x, y, z;
};

/// A graph as kernels see it. Ghosts, which stand for the nodes of other ranks, have neither edges nor a leak.
struct Edges {
  Index const* first;  ///< of each node's edges, and then the end of the last
  int const* neighbour;
  double const* weight;
  double const* leak;  ///< a node's conductance to the held points

  /// Differences are taken first, so that a constant gives exactly 0 at any contrast.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double outflow(double const* values, Index node) const {
    double const here = values[node];
    double sum = leak[node] * here;
    for (Index edge = first[node]; edge < first[node + 1]; ++edge)
      sum += weight[edge] * (here - values[neighbour[edge]]);
    return sum;
  }
};

/// The values of some nodes go to one rank, and those of some ghosts come from another or the same.
struct NodeLink {
  int to, from;
  std::vector<int> sent, received;
};

struct Graph {
  int nodes = 0;
  int own_nodes = 0;  ///< on a coarse level, those before the ghosts
  Vector<Index> first;
  Vector<int> neighbour;
  Vector<double> weight, leak;
  Vector<NodeBox> box;
  std::vector<NodeLink> links;

  [[nodiscard]] Edges edges() const { return {first.data(), neighbour.data(), weight.data(), leak.data()}; }
};

template <class Visit>
void for_nodes(char const* label, Exec const& exec, Index count, Visit const& visit) {
  Kokkos::parallel_for(label, Range(exec, 0, count), visit);
}

struct SumCountsBefore {
  Index* counts;
  Index last;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, Index& sum, bool is_final) const {
    Index const own = i < last ? counts[i] : 0;
    if (is_final) counts[i] = sum;
    sum += own;
  }
};

/// Turns counts, and one more element after them, into the sums of the counts before each. Returns the total.
inline Index counts_to_starts(Exec const& exec, Vector<Index> const& counts) {
  auto const last = static_cast<Index>(counts.size()) - 1;
  Kokkos::parallel_scan("granary::poisson::number", Range(exec, 0, last + 1), SumCountsBefore{counts.data(), last});
  Index total = 0;
  download<Index>(exec, counts.data() + last, {&total, 1});
  return total;
}

/// The finest level. Its nodes are the places of the padded array, and its weights are relative to the largest.
Graph grid_graph(Equations const& equations);

/// Which nodes become one on the next level.
struct Aggregates {
  static constexpr int none = -1;  ///< for a node that the sweeps alone can settle
  int count = 0;
  Vector<int> of_node;
  Vector<Index> first;  ///< of each one's members, and then the end of the last
  Vector<int> members;
  Vector<NodeBox> box;
};

Aggregates aggregate(Exec const& exec, Graph const& graph);

class NodeExchange;

/// Collective. The edges between two aggregates add up to one. It also gives the ghosts their aggregates.
Graph coarse_graph(Place const& place, Graph const& fine, NodeExchange& exchange, Aggregates const& aggregates);

struct GatheredGraph {
  Graph whole;
  int first_own;  ///< where this rank's nodes start in it
};

/// Collective, for a coarse level.
GatheredGraph gathered_graph(Place const& place, Graph const& part, NodeExchange& exchange);

}  // namespace granary::poisson::detail
