#include "core/fit/detail/selection.hpp"

#include <algorithm>
#include <optional>

namespace granary::fit::detail {
namespace {

/// Functions of the same arguments that one instruction computes together.
struct Family {
  Function instruction;
  int place;  ///< among its results
};

std::optional<Family> family_of(Function function) {
  switch (function) {
    case Function::cos: return Family{Function::cos_and_sin, 0};
    case Function::sin: return Family{Function::cos_and_sin, 1};
    case Function::faddeeva: return Family{Function::faddeeva, 0};
    case Function::faddeeva_by_a: return Family{Function::faddeeva, 1};
    case Function::faddeeva_by_b: return Family{Function::faddeeva, 2};
    default: return std::nullopt;
  }
}

class Selection {
 public:
  using Id = Graph::Id;
  using Kind = Graph::Node::Kind;

  Selection(Graph const& graph, std::vector<Id> const& roots)
      : graph_(graph), nodes_(graph.nodes()), uses_(nodes_.size()), done_(nodes_.size()), hoisted_(nodes_.size()) {
    for (Id const root : roots) ++uses_[root];
    for (Id id = static_cast<Id>(nodes_.size()) - 1; id >= 0; --id)
      if (uses_[id] > 0 && !nodes_[id].uniform) note_operands(id);
    find_bells();
    for (Id const root : roots) compute(root);
  }

  [[nodiscard]] std::vector<Step> const& steps() const { return steps_; }

 private:
  void note_operands(Id id) {
    auto const& node = nodes_[id];
    if (auto const family = family_of(node.function)) {
      auto const [members, is_first] = families_.try_emplace({family->instruction, node.a, node.b}, Step().results);
      members->second[family->place] = id;
      if (!is_first) return;
    }
    for (Id const operand : {node.a, node.b})
      if (operand != no_node) ++uses_[operand];
  }

  /// Each exp(d u^2), and its products with u and with u^2.
  void find_bells() {
    std::map<std::pair<Id, Id>, Id> products;
    for (Id id = 0; id < std::ssize(nodes_); ++id)
      if (uses_[id] > 0 && nodes_[id].kind == Kind::multiply) products[std::minmax(nodes_[id].a, nodes_[id].b)] = id;
    for (Id id = 0; id < std::ssize(nodes_); ++id) {
      if (uses_[id] == 0 || nodes_[id].function != Function::exp || nodes_[id].uniform) continue;
      auto const& exponent = nodes_[nodes_[id].a];
      bool const is_scaled = exponent.kind == Kind::multiply && nodes_[exponent.a].uniform;
      Id const square = is_scaled ? exponent.b : nodes_[id].a;
      Id const u = nodes_[square].a;
      if (nodes_[square].kind != Kind::multiply || nodes_[square].b != u) continue;
      auto const times = [&](Id factor) {
        auto const found = products.find(std::minmax(id, factor));
        return found != products.end() && !bells_.contains(found->second) ? found->second : no_node;
      };
      Step step = nodes_[u].kind == Kind::add ? arithmetic(u) : Step{u};
      step.results = {id, times(u), times(square)};
      step.function = Function::bell;
      step.d = is_scaled ? exponent.a : no_node;
      for (Id const result : step.results)
        if (result != no_node) bells_[result] = step;
    }
  }

  [[nodiscard]] bool is_missing(Id id) const {
    return id != no_node && !nodes_[id].uniform && !nodes_[id].is_input() && !done_[id];
  }

  /// Depth first, so that values are used soon after they are made; without recursion, since a long sum is deep.
  void compute(Id root) {
    for (std::vector<Id> pending{root}; !pending.empty();) {
      Id const id = pending.back();
      if (!done_[id] && nodes_[id].kind == Kind::integral) run_loop(nodes_[id]);
      if (done_[id] || nodes_[id].is_input()) {
        pending.pop_back();
        continue;
      }
      Step const step = cover(id);
      std::size_t const waiting = pending.size();
      for (Id const operand : {step.a, step.b, step.c})
        if (is_missing(operand)) pending.push_back(operand);
      if (pending.size() > waiting) continue;
      steps_.push_back(step);
      for (Id const result : step.results)
        if (result != no_node) done_[result] = true;
    }
  }

  /// For all integrals that share this one's points.
  void run_loop(Graph::Node const& integral) {
    auto const& loop = graph_.loop(integral);
    Integrals const own = nodes_[loop.abscissa].within;
    std::vector<Id> sums;
    for (Id id = 0; id < std::ssize(nodes_); ++id) {
      auto const& node = nodes_[id];
      if (uses_[id] == 0) continue;
      if (node.kind == Kind::integral && node.number == integral.number) sums.push_back(id);
      for (Id const operand : {node.a, node.b}) {
        // What depends on neither this loop nor a later one is computed once, before it.
        if ((node.within & own) == 0 || !is_missing(operand) || nodes_[operand].within >= own) continue;
        compute(operand);
        hoisted_[operand] = true;
      }
    }
    for (Id const sum : sums) steps_.push_back({.results = {sum, no_node, no_node}});
    steps_.push_back({.results = {loop.counter, no_node, no_node}, .begins = &loop});
    steps_.push_back(
        {loop.counter, no_node, no_node, {loop.abscissa, loop.weight, no_node}, Function::quadrature_point});
    for (Id const sum : sums) {
      compute(nodes_[sum].a);
      steps_.push_back({nodes_[sum].a, loop.weight, sum, {sum, no_node, no_node}});
    }
    steps_.push_back({loop.counter, no_node, no_node, {loop.counter, no_node, no_node}, Function::repeat});
    for (Id const sum : sums) done_[sum] = true;
  }

  /// A product with a constant is cheaper to repeat than to store.
  [[nodiscard]] bool folds(Id id, Kind kind) const {
    auto const& node = nodes_[id];
    return node.kind == kind && !node.uniform && !hoisted_[id] && !bells_.contains(id) &&
           (uses_[id] == 1 || (kind == Kind::multiply && nodes_[node.a].uniform));
  }

  /// a * b + c for a sum or a product.
  [[nodiscard]] Step arithmetic(Id id) const {
    Id first = nodes_[id].a;
    Id second = nodes_[id].b;
    if (nodes_[first].uniform) std::swap(first, second);
    if (nodes_[id].kind == Kind::multiply) return {first, second};
    if (!folds(first, Kind::multiply) && folds(second, Kind::multiply)) std::swap(first, second);
    Step step = folds(first, Kind::multiply) ? arithmetic(first) : Step{first};
    step.c = second;
    return step;
  }

  [[nodiscard]] Step cover(Id id) const {
    if (bells_.contains(id)) return bells_.at(id);
    auto const& node = nodes_[id];
    Step step{id};
    if (!node.uniform && node.kind != Kind::call) step = arithmetic(id);
    if (!node.uniform && node.kind == Kind::call) {
      bool const folded = node.b == no_node && (folds(node.a, Kind::add) || folds(node.a, Kind::multiply));
      step = folded ? arithmetic(node.a) : Step{node.a, node.b};
      step.function = node.function;
    }
    step.results[0] = id;
    if (auto const family = family_of(step.function)) {
      step.function = family->instruction;
      step.results = families_.at({family->instruction, node.a, node.b});
    }
    return step;
  }

  Graph const& graph_;
  std::vector<Graph::Node> const& nodes_;
  std::vector<int> uses_;
  std::vector<bool> done_, hoisted_;
  std::map<std::tuple<Function, Id, Id>, std::array<Id, 3>> families_;  ///< the members that are needed
  std::map<Id, Step> bells_;                                            ///< by each of their results
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> select_steps(Graph const& graph, std::vector<Graph::Id> const& roots) {
  return Selection(graph, roots).steps();
}

}  // namespace granary::fit::detail
