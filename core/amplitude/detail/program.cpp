#include "core/amplitude/detail/program.hpp"

#include <algorithm>
#include <utility>

#include "core/amplitude/detail/formula.hpp"
#include "core/amplitude/detail/formula_program.hpp"

namespace granary::amplitude::detail {
namespace {

/// A complex number that the host works out before each pass.
struct Constant {
  Value scale = {1}, re = {1}, im = {0};
};

/// The columns whose product it is.
using Term = std::vector<Column>;

/// A term of an amplitude.
struct Part {
  int amplitude;
  Term floating;
  Term fixed;  ///< one column or none
};

/// Parts of one sum that have the same floating factors. Together they are floating * constant * fixed.
struct Group {
  std::vector<Part> parts;
  Term floating;
  Constant constant;
  Term fixed;
};

struct Sum {
  Column value;
  std::vector<Group> groups;
};

Term operator*(Term a, Term const& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

class Builder {
 public:
  /// If it `keeps`, all that no floating parameter changes is computed once.
  Builder(Plan const& plan, bool keeps) : plan_(plan), keeps_(keeps), scratch_(columns(2)) {}

  Program program;

  Column amplitude(int a) {
    auto const& all = parts(a);
    if (Term const term = all.front().floating * all.front().fixed; all.size() == 1 && term.size() == 1) return term[0];
    Column const sum = columns(2);
    for (auto const& part : all) accumulate(program.each, product(sum), {}, part.floating * part.fixed);
    return sum;
  }

  void keep_amplitude(int a) {
    auto const& wave = plan_.waves[a];
    Column const to = kept(2);
    for (Ordering const ordering : wave.orderings) {
      Term term;
      for (int const which : wave.factors) term.push_back(factor(which, ordering));
      accumulate(program.once, product(to), {{1 / std::sqrt(wave.orderings.size())}}, term);
    }
    for (Column const part : {to, to + 1}) program.tables.push_back({{}, {part}});
  }

  /// Writes I to the column.
  std::vector<Sum> intensity(Sums const& members, Column to) {
    std::vector<Sum> sums;
    for (auto const& amplitudes : members) {
      Sum const& sum = sums.emplace_back(Sum{columns(2), groups_of(amplitudes)});
      for (auto const& group : sum.groups)
        accumulate(program.each, product(sum.value), group.constant, group.floating * group.fixed);
      accumulate(program.each, conjugating(Operation::real_part, to), {}, {sum.value, sum.value});
    }
    return sums;
  }

  /// With F the value of a sum, dI = 2 Re(F conj(dF)), and for ln I the same with F / I.
  void add_output(Sums const& members, bool logarithm, bool by_coefficients) {
    Output output{columns(1)};
    auto const sums = intensity(members, output.value);
    if (logarithm) {
      Column const plain = std::exchange(output.value, columns(3));
      program.each.push_back({.operation = Operation::logarithm, .to = output.value, .a = plain});
      for (auto const& sum : sums) emit(program.each, product(sum.value), {}, {sum.value, output.value + 1});
    }
    std::map<Column, Column> effects;  // for a floating factor f, the sum of F conj(dF/df)
    for (auto const& [value, groups] : sums)
      for (auto const& group : groups) {
        if (by_coefficients) differentiate_coefficients(output, group, value);
        add_effects(effects, group, value);
      }
    for (auto const& [factor, effect] : effects) differentiate_shape(output, factor, effect);
    program.tables.resize(1, {{one}, {}});
    auto& row = program.tables.front().columns;
    row.push_back(output.value);
    for (auto const& slope : output.slopes) row.push_back(slope.second);
    program.outputs.push_back(std::move(output));
  }

 private:
  using Instructions = std::vector<Instruction>;
  struct Floating {
    BoundFactor const* shape;
    Column kinematics;
  };

  static Instruction product(Column to) { return {.operation = Operation::product, .to = to}; }
  static Instruction conjugating(Operation operation, Column to) {
    return {.operation = operation, .conjugates = true, .to = to};
  }

  Column columns(int count) { return std::exchange(program.columns, program.columns + count); }
  Column kept(int count) {
    return keeps_ ? first_kept + std::exchange(program.kept_columns, program.kept_columns + count) : columns(count);
  }
  Instructions& once() { return keeps_ ? program.once : program.each; }
  [[nodiscard]] Constant coefficient(int a) const {
    return {plan_.waves[a].scale, plan_.waves[a].re, plan_.waves[a].im};
  }
  [[nodiscard]] int next_number() const { return static_cast<int>(program.numbers.size()); }

  /// The instruction, for a constant times any number of columns. If it conjugates, then all but the first.
  void emit(Instructions& list, Instruction last, Constant constant, Term term) {
    while (term.size() > 2) {
      emit(list, product(scratch_), {}, {term.end() - 2, term.end()});
      term.pop_back();
      term.back() = scratch_;
    }
    term.resize(2, one);
    last.a = term[0];
    last.b = term[1];
    last.number = next_number();
    program.numbers.insert(program.numbers.end(), {{constant.scale, constant.re}, {constant.scale, constant.im}});
    list.push_back(last);
  }

  /// Adds to what earlier calls have put in that column.
  void accumulate(Instructions& list, Instruction last, Constant constant, Term term) {
    last.adds = !begun_.insert(last.to).second;
    emit(list, last, constant, std::move(term));
  }

  Column factor(int which, Ordering ordering) {
    auto const [entry, is_new] = factors_.try_emplace({which, ordering});
    if (!is_new) return entry->second;
    BoundFactor const& shape = plan_.shapes[which];
    if (shape.formula) {
      Column const value = columns(2 + 2 * shape.parameters);
      formulas_.write(shape, ordering, value);
      if (is_floating(shape)) floating_[value] = {&shape, -1};
      return entry->second = value;
    }
    int const call = static_cast<int>(program.calls.size());
    program.calls.push_back(
        {shape.object, ordering, next_number(), next_number() + static_cast<int>(shape.values.size())});
    for (Value const value : shape.values) program.numbers.push_back({value});
    if (shape.has_guard && is_floating(shape)) program.guards.push_back(next_number() - 1);
    for (double const number : shape.table) program.numbers.push_back({{number}});

    bool const floats = is_floating(shape);
    Column const kinematics = floats ? kept(shape.columns) : columns(shape.columns);
    once().push_back({.operation = Operation::kinematics, .to = kinematics, .number = call});
    if (shape.parameters == 0) return entry->second = kinematics;
    Column const value = columns(2 + 2 * shape.parameters);
    (floats ? program.each : once())
        .push_back({.operation = Operation::shape, .to = value, .a = kinematics, .number = call});
    if (floats) floating_[value] = {&shape, kinematics};
    return entry->second = value;
  }

  /// The fixed factors of all orderings that have the same floating ones make one column.
  std::vector<Part> const& parts(int a) {
    auto const [entry, is_new] = parts_.try_emplace(a);
    if (!is_new) return entry->second;
    auto const& wave = plan_.waves[a];
    std::map<Term, Column> fixed_parts;
    for (Ordering const ordering : wave.orderings) {
      Term fixed;
      Term floating;
      for (int const which : wave.factors)
        (is_floating(plan_.shapes[which]) ? floating : fixed).push_back(factor(which, ordering));
      if (fixed.empty() && wave.orderings.size() == 1) return entry->second = {{a, floating, {}}};
      if (!fixed_parts.contains(floating)) fixed_parts[floating] = kept(2);
      accumulate(once(), product(fixed_parts[floating]), {{1 / std::sqrt(wave.orderings.size())}}, fixed);
    }
    for (auto const& [floating, fixed] : fixed_parts) entry->second.push_back({a, floating, {fixed}});
    return entry->second;
  }

  /// The waves of one resonance are added up before its shape multiplies them.
  std::vector<Group> groups_of(std::vector<int> const& amplitudes) {
    std::map<Term, std::vector<Part>> alike;
    for (int const a : amplitudes)
      for (auto const& part : parts(a)) alike[part.floating].push_back(part);
    std::vector<Group> groups;
    for (auto const& [floating, members] : alike) {
      if (floating.empty() || members.size() == 1) {
        for (auto const& part : members) groups.push_back({{part}, floating, coefficient(part.amplitude), part.fixed});
        continue;
      }
      Column const total = columns(2);
      for (auto const& part : members)
        accumulate(program.each, product(total), coefficient(part.amplitude), part.fixed);
      groups.push_back({members, floating, {}, {total}});
    }
    return groups;
  }

  Column slope(Output& output, int parameter) {
    if (!output.slopes.contains(parameter)) output.slopes[parameter] = columns(1);
    return output.slopes[parameter];
  }

  /// If it can, gives the slopes by Re V and Im V one complex column, so that one product makes both.
  bool pair_slopes(Output& output, int re, int im) {
    if (re < 0 || im < 0) return false;
    if (!output.slopes.contains(re) && !output.slopes.contains(im)) {
      output.slopes[im] = (output.slopes[re] = columns(2)) + 1;
      paired_.insert(output.slopes[re]);
      begun_.insert(output.slopes[im]);
    }
    return paired_.contains(slope(output, re));
  }

  void differentiate_coefficients(Output& output, Group const& group, Column sum) {
    Term shared = Term{sum} * group.floating;
    if (group.parts.size() > 1) {
      Column const both = columns(2);
      emit(program.each, conjugating(Operation::product, both), {}, std::exchange(shared, {both}));
    }
    for (auto const& part : group.parts) {
      auto const add = [&](Operation operation, Value by, Constant twice) {
        if (by.parameter >= 0)
          accumulate(program.each, conjugating(operation, slope(output, by.parameter)), twice, shared * part.fixed);
      };
      auto const [scale, re, im] = coefficient(part.amplitude);
      bool const paired = pair_slopes(output, re.parameter, im.parameter);
      add(paired ? Operation::product : Operation::real_part, re, {scale, {2}, {0}});
      if (!paired) add(Operation::real_part, im, {scale, {0}, {2}});
      add(Operation::real_part, scale, {{2}, re, im});
    }
  }

  void add_effects(std::map<Column, Column>& effects, Group const& group, Column sum) {
    for (Index k = 0; k < std::ssize(group.floating); ++k) {
      Term others = group.floating;
      others.erase(others.begin() + k);
      if (!effects.contains(group.floating[k])) effects[group.floating[k]] = columns(2);
      accumulate(program.each, conjugating(Operation::product, effects[group.floating[k]]), group.constant,
                 Term{sum} * others * group.fixed);
    }
  }

  void differentiate_shape(Output& output, Column factor, Column effect) {
    auto const [shape, kinematics] = floating_[factor];
    for (int i = 0; i < std::ssize(shape->values); ++i) {
      if (shape->values[i].parameter < 0) continue;
      accumulate(program.each,
                 {.operation = Operation::real_part,
                  .conjugates = true,
                  .to = slope(output, shape->values[i].parameter),
                  .bins = std::ssize(shape->values) > shape->parameters ? kinematics : -1,
                  .bin = i / shape->parameters},
                 {{2}}, {effect, factor + 2 + 2 * (i % shape->parameters)});
    }
  }

  Plan const& plan_;
  bool keeps_;
  Column scratch_;
  FormulaWriter formulas_{program, keeps_};
  std::set<Column> begun_, paired_;
  std::map<std::pair<int, Ordering>, Column> factors_;
  std::map<Column, Floating> floating_;  ///< by the column of its value
  std::map<int, std::vector<Part>> parts_;
};

}  // namespace

Program data_program(Plan const& plan) {
  Builder builder(plan, true);
  builder.add_output(plan.sums, true, true);
  auto const row = builder.program.tables.front().columns;
  builder.program.tables.push_back({{}, {row.begin() + 1, row.end()}});
  return std::move(builder.program);
}

Program yield_program(Plan const& plan) {
  Builder builder(plan, true);
  builder.add_output(plan.sums_that(true), false, true);
  return std::move(builder.program);
}

Program integral_program(Plan const& plan) {
  Builder builder(plan, false);
  if (!plan.shape_parameters.empty()) builder.add_output(plan.sums_that(true), false, false);
  for (int a = 0; a < std::ssize(plan.waves); ++a)
    if (plan.waves[a].floats) builder.add_output({{a}}, false, false);
  builder.program.tables.resize(1);
  for (auto const& sum : plan.sums) {
    Table table;
    for (int const a : sum) {
      Column const value = builder.amplitude(a);
      table.columns.insert(table.columns.end(), {value, value + 1});
    }
    builder.program.tables.push_back(std::move(table));
  }
  return std::move(builder.program);
}

Program intensity_program(Plan const& plan) {
  Builder builder(plan, false);
  builder.intensity(plan.sums, first_kept);
  builder.program.kept_columns = 1;
  return std::move(builder.program);
}

Program amplitude_program(Plan const& plan) {
  Builder builder(plan, true);
  for (int a = 0; a < std::ssize(plan.waves); ++a) builder.keep_amplitude(a);
  return std::move(builder.program);
}

void write_numbers(Program const& program, std::span<double const> parameters, double* numbers) {
  auto const at = [&](Value value) { return parameters.empty() ? value.number : value.at(parameters); };
  for (std::size_t i = 0; i < program.numbers.size(); ++i)
    numbers[i] = at(program.numbers[i].first) * at(program.numbers[i].second);
  for (auto const& [formula, own, nodes] : program.formulas) {
    std::vector<double> values(own.size());
    std::transform(own.begin(), own.end(), values.begin(), at);
    auto const all = formula->graph.evaluate(values);
    for (auto const& [node, place] : nodes) std::fill_n(numbers + place, uniform_copies, all[node]);
  }
}

double flops_of(Program const& program) {
  static std::map<Operation, double> const flops{{Operation::shape, 51},       {Operation::product, 12},
                                                 {Operation::real_part, 9},    {Operation::logarithm, 2},
                                                 {Operation::multiply_add, 2}, {Operation::function, 1}};
  double total = 0;
  for (auto const& instruction : program.each)
    if (auto const found = flops.find(instruction.operation); found != flops.end()) total += found->second;
  for (auto const& [rows, columns] : program.tables)
    total += static_cast<double>(columns.size() * (rows.empty() ? columns.size() + 1 : 2 * rows.size()));
  return total;
}

}  // namespace granary::amplitude::detail
