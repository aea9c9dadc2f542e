#include "core/fit/detail/program.hpp"

#include <algorithm>
#include <granary/error.hpp>
#include <limits>

namespace granary::fit::detail {
namespace {

using Id = Graph::Id;
using Kind = Graph::Node::Kind;
constexpr Id none = -1;

/// An instruction whose operands and results are still nodes.
struct Step {
  Id a = none, b = none, c = none;
  Id result = none, second_result = none;
  Function function = Function::none;
};

/// Covers the graph with steps, folding products and sums that have one user into that user.
class Selection {
 public:
  Selection(Graph const& graph, std::vector<Id> const& roots)
      : nodes_(graph.nodes()), uses_(nodes_.size()), done_(nodes_.size()) {
    for (Id const root : roots) ++uses_[root];
    for (Id id = static_cast<Id>(nodes_.size()) - 1; id >= 0; --id)
      if (uses_[id] > 0 && !nodes_[id].uniform) note_operands(id);
    // Depth first, so that values are used soon after they are made; without recursion, since a long sum is deep.
    for (Id const root : roots)
      for (std::vector<Id> pending{root}; !pending.empty();) {
        Id const id = pending.back();
        if (done_[id] || nodes_[id].is_input()) {
          pending.pop_back();
          continue;
        }
        Step const step = cover(id);
        std::size_t const waiting = pending.size();
        for (Id const operand : {step.a, step.b, step.c})
          if (operand != none && !nodes_[operand].uniform && !nodes_[operand].is_input() && !done_[operand])
            pending.push_back(operand);
        if (pending.size() > waiting) continue;
        steps_.push_back(step);
        done_[step.result] = true;
        if (step.second_result != none) done_[step.second_result] = true;
      }
  }

  [[nodiscard]] std::vector<Step> const& steps() const { return steps_; }

 private:
  void note_operands(Id id) {
    auto const& node = nodes_[id];
    if (node.function == Function::sin || node.function == Function::cos) {
      auto& pair = waves_.try_emplace(node.a, none, none).first->second;
      (node.function == Function::cos ? pair.first : pair.second) = id;
      if (pair.first != none && pair.second != none) return;  // the two share one step
    }
    for (Id const operand : {node.a, node.b})
      if (operand != none) ++uses_[operand];
  }

  /// A product with a constant is cheaper to repeat than to store.
  [[nodiscard]] bool folds(Id id, Kind kind) const {
    auto const& node = nodes_[id];
    return node.kind == kind && !node.uniform && (uses_[id] == 1 || (kind == Kind::multiply && nodes_[node.a].uniform));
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
    auto const& node = nodes_[id];
    Step step{id};
    if (!node.uniform && node.kind != Kind::call) step = arithmetic(id);
    if (!node.uniform && node.kind == Kind::call) {
      bool const folded = node.b == none && (folds(node.a, Kind::add) || folds(node.a, Kind::multiply));
      step = folded ? arithmetic(node.a) : Step{node.a, node.b};
      step.function = node.function;
    }
    step.result = id;
    if (step.function == Function::sin || step.function == Function::cos) {
      auto const [cosine, sine] = waves_.at(node.a);
      if (cosine != none && sine != none) return {step.a, step.b, step.c, cosine, sine, Function::cos_and_sin};
    }
    return step;
  }

  std::vector<Graph::Node> const& nodes_;
  std::vector<int> uses_;
  std::vector<bool> done_;
  std::map<Id, std::pair<Id, Id>> waves_;  ///< the cosine and sine of an argument
  std::vector<Step> steps_;
};

std::int16_t narrow(std::ptrdiff_t number) {
  if (std::abs(number) > std::numeric_limits<std::int16_t>::max())
    throw InputError("the formula is too large: it needs more than 32767 intermediate values");
  return static_cast<std::int16_t>(number);
}

/// Puts the operand that the previous step made first, where that changes nothing.
void chain(Step& step, Id previous) {
  if (step.function >= Function::pow) return;
  if (step.b == previous) std::swap(step.a, step.b);
  if (step.c == previous && step.b == none) std::swap(step.a, step.c);
}

}  // namespace

Program::Program(Formula const& formula, std::vector<int> wanted, bool parameters_in_slots)
    : wanted_(std::move(wanted)) {
  std::vector<Id> roots{graph_.insert(formula, parameters_in_slots)};
  auto const derivatives = graph_.differentiate(roots.front(), formula.parameters().size());
  for (int const parameter : wanted_) {
    auto const [uniform, varying] = graph_.split(derivatives[parameter]);
    factors_.push_back(uniform);
    column_of_.push_back(static_cast<int>(std::find(roots.begin() + 1, roots.end(), varying) - roots.begin()) - 1);
    if (column_of_.back() + 1 == std::ssize(roots)) roots.push_back(varying);
  }
  auto const& nodes = graph_.nodes();
  auto steps = Selection(graph_, roots).steps();

  // The last step that reads each node from its slot.
  std::vector<std::ptrdiff_t> last_read(nodes.size(), -1);
  auto const is_chained = [&](std::ptrdiff_t i) { return i > 0 && steps[i].a == steps[i - 1].result; };
  for (std::ptrdiff_t i = 0; i < std::ssize(steps); ++i) {
    if (i > 0 && !nodes[steps[i - 1].result].uniform) chain(steps[i], steps[i - 1].result);
    for (Id const operand : {is_chained(i) ? none : steps[i].a, steps[i].b, steps[i].c})
      if (operand != none) last_read[operand] = i;
  }
  for (Id const root : roots) last_read[root] = std::ssize(steps);

  std::vector<std::int16_t> slot(nodes.size());  // x has slot 0
  if (parameters_in_slots) slots_ += static_cast<int>(formula.parameters().size());
  for (Id id = 0; id < std::ssize(nodes); ++id) {
    if (nodes[id].function == Function::kubo_toyabe) lookups_.push_back(id);
    if (nodes[id].kind != Kind::parameter || !parameters_in_slots) continue;
    slot[id] = static_cast<std::int16_t>(1 + nodes[id].number);
    last_read[id] = std::ssize(steps);
  }
  std::vector<std::int16_t> free_slots;
  auto const constant = [&](Id id) { return id != none && nodes[id].uniform ? id : none; };
  auto const read = [&](Id id) { return constant(id) == id ? Instruction::no_slot : slot[id]; };
  auto const write = [&](Id id, bool always) {
    if (id == none || (last_read[id] < 0 && !always)) return Instruction::no_slot;
    if (free_slots.empty()) free_slots.push_back(narrow(slots_++));
    slot[id] = free_slots.back();
    free_slots.pop_back();
    return slot[id];
  };
  for (std::ptrdiff_t i = 0; i < std::ssize(steps); ++i) {
    Step const& step = steps[i];
    bool const from_constant = nodes[step.a].uniform;
    Instruction instruction{from_constant   ? Instruction::zero
                            : is_chained(i) ? Instruction::no_slot
                                            : read(step.a),
                            read(step.b), read(step.c)};
    constants_.emplace_back(constant(step.b), from_constant ? step.a : constant(step.c));
    for (Id const operand : {step.a, step.b, step.c})
      if (operand != none && !nodes[operand].uniform && last_read[operand] == i) {
        free_slots.push_back(slot[operand]);
        last_read[operand] = -1;
      }
    instruction.result = write(step.result, false);
    instruction.second_result = write(step.second_result, true);
    instruction.function = step.function;
    instructions_.push_back(instruction);
  }
  for (Id const root : roots) outputs_.push_back(slot[root]);
}

void Program::bind(std::span<double const> parameters, TableSource const& tables, std::span<Instruction> instructions,
                   std::span<double> factors) const {
  auto values = graph_.evaluate_affine(parameters, tables.greatest_x);
  auto const at_least_x = has_tables() ? graph_.evaluate_affine(parameters, tables.least_x) : std::vector<double>();
  for (Id const id : lookups_) {
    auto const& lookup = graph_.nodes()[id];
    auto const& table = graph_.nodes()[lookup.b];
    KuboToyabe const function{static_cast<Relaxation>(table.number), values[table.a], values[table.b], values[table.c]};
    values[lookup.b] = tables.request(function, std::max({0.0, values[lookup.a], at_least_x[lookup.a]}));
  }
  for (std::size_t i = 0; i < instructions_.size(); ++i) {
    instructions[i] = instructions_[i];
    if (constants_[i].first != none) instructions[i].constant_b = values[constants_[i].first];
    if (constants_[i].second != none) instructions[i].constant_c = values[constants_[i].second];
  }
  std::transform(factors_.begin(), factors_.end(), factors.begin(), [&](Id id) { return values[id]; });
}

}  // namespace granary::fit::detail
