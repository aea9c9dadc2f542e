#include "core/fit/detail/program.hpp"

#include <algorithm>
#include <granary/error.hpp>
#include <limits>

#include "core/fit/detail/selection.hpp"

namespace granary::fit::detail {
namespace {

using Id = Graph::Id;

std::int16_t narrow(std::ptrdiff_t number) {
  if (number > std::numeric_limits<std::int16_t>::max())
    throw InputError("the formula is too large: it needs more than 32767 intermediate values");
  return static_cast<std::int16_t>(number);
}

/// Puts the operand that the previous step made first, where that changes nothing. Returns whether it is first.
bool chain(Step& step, Id previous) {
  if (!takes_two_arguments(step.function) && step.b == previous) std::swap(step.a, step.b);
  if (!takes_two_arguments(step.function) && step.c == previous && step.b == no_node) std::swap(step.a, step.c);
  return step.a == previous;
}

/// Gives each value a slot from its first step to the last that reads it.
class SlotPlan {
 public:
  /// The first `given` slots are filled before the program runs.
  SlotPlan(std::size_t nodes, int given)
      : slot_(nodes, Instruction::no_slot), last_read_(nodes, never), count_(given) {}

  void give(Id id, int slot) { slot_[id] = narrow(slot); }
  void read_at(Id id, Index step) { last_read_[id] = std::max(last_read_[id], step); }
  [[nodiscard]] Index last_read(Id id) const { return last_read_[id]; }
  [[nodiscard]] std::int16_t of(Id id) const { return id == no_node ? Instruction::no_slot : slot_[id]; }
  [[nodiscard]] int count() const { return count_; }

  /// A value that is never read needs none.
  std::int16_t write(Id id) {
    if (id == no_node || slot_[id] != Instruction::no_slot || last_read_[id] == never) return of(id);
    if (free_.empty()) free_.push_back(narrow(count_++));
    slot_[id] = free_.back();
    free_.pop_back();
    return slot_[id];
  }
  void release(Id id) {
    if (slot_[id] != Instruction::no_slot) free_.push_back(slot_[id]);
  }

 private:
  static constexpr Index never = -1;
  std::vector<std::int16_t> slot_, free_;
  std::vector<Index> last_read_;
  int count_;
};

/// What a loop reads from outside must last for all of its turns.
void keep_through_loops(std::vector<Step> const& steps, std::size_t nodes, SlotPlan& plan) {
  std::vector<Index> first_written(nodes, -1);
  std::vector<Index> begun;
  for (Index i = 0; i < std::ssize(steps); ++i) {
    for (Id const result : steps[i].results)
      if (result != no_node && first_written[result] < 0) first_written[result] = i;
    if (steps[i].function == Function::quadrature_point) begun.push_back(i);
    if (steps[i].function != Function::repeat) continue;
    for (Index inside = begun.back(); inside < i; ++inside)
      for (Id const operand : {steps[inside].a, steps[inside].b, steps[inside].c})
        if (operand != no_node && first_written[operand] < begun.back()) plan.read_at(operand, i);
    begun.pop_back();
  }
}

/// Appends the points of the rules, and tells each loop where its own are. Returns the instructions that a bin takes.
double link_loops(std::vector<Step> const& steps, int refinement, std::vector<Instruction>& list) {
  std::map<Rule, std::pair<double, double>> first_and_count;
  std::vector<std::pair<Index, double>> begun{{0, 1}};  // where each open loop begins, and how often its body runs
  double cost = 0;
  for (Index i = 0; i < std::ssize(steps); ++i) {
    cost += begun.back().second;
    if (steps[i].function == Function::repeat) {
      list[i].third_result = narrow(i - begun.back().first);
      begun.pop_back();
    }
    if (steps[i].begins == nullptr) continue;
    Rule const rule = steps[i].begins->rule;
    if (!first_and_count.contains(rule)) {
      auto const points = quadrature(rule, refinement);
      first_and_count[rule] = {list.size(), points.size()};
      for (auto const& [place, weight] : points)
        list.push_back({.constant = {place, weight}, .function = Function::quadrature_point});
      list.emplace_back();
    }
    list[i].constant.c = first_and_count[rule].first;
    begun.emplace_back(i + 1, begun.back().second * first_and_count[rule].second);
  }
  return cost;
}

}  // namespace

Program::Program(Formula const& formula, std::vector<int> wanted, bool parameters_in_slots)
    : wanted_(std::move(wanted)) {
  Id const value = graph_.insert(formula, parameters_in_slots);
  auto const derivatives = graph_.differentiate(value, formula.parameters().size());
  std::vector<Id> roots{graph_.multiplied_out(value)};
  for (int const parameter : wanted_) {
    auto const parts = graph_.split(derivatives[parameter]);
    Id const varying = graph_.without_nan(parts.varying);
    factors_.push_back(parts.uniform);
    column_of_.push_back(static_cast<int>(std::find(roots.begin() + 1, roots.end(), varying) - roots.begin()) - 1);
    if (column_of_.back() + 1 == std::ssize(roots)) roots.push_back(varying);
  }
  auto const& nodes = graph_.nodes();
  auto steps = select_steps(graph_, roots);
  Index const end = std::ssize(steps);
  auto const constant = [&](Id id) { return id != no_node && nodes[id].uniform ? id : no_node; };

  auto const given = parameters_in_slots ? formula.parameters().size() : formula.form().variables.size();
  SlotPlan plan(nodes.size(), 1 + static_cast<int>(given));
  std::vector<bool> is_chained(steps.size());
  for (Index i = 0; i < end; ++i) {
    Id const previous = i > 0 ? steps[i - 1].results[0] : no_node;
    is_chained[i] = constant(previous) != previous && chain(steps[i], previous);
    for (Id const operand : {is_chained[i] ? no_node : steps[i].a, steps[i].b, steps[i].c})
      if (constant(operand) != operand) plan.read_at(operand, i);
  }
  keep_through_loops(steps, nodes.size(), plan);
  for (Id const root : roots) plan.read_at(root, end);
  std::vector<std::vector<Id>> last_read_at(end + 1);
  for (Id id = 0; id < std::ssize(nodes); ++id) {
    auto const& node = nodes[id];
    bool const is_parameter_in_slot = node.kind == Graph::Node::Kind::parameter && parameters_in_slots;
    if (node.function == Function::kubo_toyabe) lookups_.push_back(id);
    if (node.kind == Graph::Node::Kind::variable) plan.give(id, static_cast<int>(node.number));
    if (is_parameter_in_slot) plan.give(id, 1 + static_cast<int>(node.number));
    if (!is_parameter_in_slot && plan.last_read(id) >= 0) last_read_at[plan.last_read(id)].push_back(id);
  }

  auto const read = [&](Id id) { return constant(id) == id ? Instruction::no_slot : plan.of(id); };
  for (Index i = 0; i < end; ++i) {
    Step const& step = steps[i];
    bool const from_constant = constant(step.a) == step.a;
    Instruction instruction{{is_chained[i] ? Instruction::no_slot : read(step.a), read(step.b), read(step.c)}};
    if (from_constant) instruction.slot.a = Instruction::zero;
    constants_.push_back({constant(step.b), from_constant ? step.a : constant(step.c), step.d});
    for (Id const id : last_read_at[i]) plan.release(id);
    instruction.slot.result = plan.write(step.results[0]);
    instruction.second_result = plan.write(step.results[1]);
    instruction.third_result = plan.write(step.results[2]);
    instruction.function = from_constant && step.function == Function::none ? Function::constant : step.function;
    instructions_.push_back(instruction);
  }
  cost_ = link_loops(steps, formula.form().refinement, instructions_);
  slots_ = plan.count();
  for (Id const root : roots) outputs_.push_back(plan.of(root));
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
  std::copy(instructions_.begin(), instructions_.end(), instructions.begin());
  for (std::size_t i = 0; i < constants_.size(); ++i) {
    auto const [b, c, d] = constants_[i];
    if (b != no_node) instructions[i].constant.b = values[b];
    if (c != no_node) instructions[i].constant.c = values[c];
    if (d != no_node) instructions[i].constant_d = values[d];
  }
  std::transform(factors_.begin(), factors_.end(), factors.begin(), [&](Id id) { return values[id]; });
}

}  // namespace granary::fit::detail
