#include "core/amplitude/detail/formula_program.hpp"

#include <cstring>

#include "core/amplitude/detail/formula.hpp"

namespace granary::amplitude::detail {

/// The writing of one formula.
class FormulaWriter::Pass {
 public:
  Pass(FormulaWriter& writer, BoundFactor const& shape, Ordering ordering)
      : writer_(writer),
        program_(writer.program_),
        shape_(shape),
        graph_(shape.formula->graph),
        ordering_(ordering),
        uses_(graph_.size()) {
    for (std::size_t k = 0; k < shape.values.size(); ++k)
      if (shape.values[k].parameter >= 0) floating_ |= std::uint64_t{1} << k;
    program_.formulas.push_back({shape.formula, shape.values, {}});
  }

  void write(Column to) {
    std::vector<std::pair<int, Column>> outputs;
    for (int k = 0; k < 2 + 2 * shape_.parameters; ++k)
      if (k < 2 || (floating_ >> (k / 2 - 1) & 1) != 0) outputs.emplace_back(shape_.formula->outputs[k], to + k);
    count_uses(outputs);
    for (bool const floats : {false, true})
      for (int node = 0; node < graph_.size(); ++node)
        if (uses_[node].count > 0 && graph_[node].per_event && !uses_[node].is_fused && varies(node) == floats)
          compute(node);
    for (auto const& [node, column] : outputs) {
      if (uses_[node].place == column) continue;
      Instruction copy = copy_of(operand(node));
      copy.to = column;
      list(floating_ != 0).push_back(copy);
      release(node);
    }
  }

 private:
  using Kind = Graph::Kind;
  struct Uses {
    int count = 0;
    bool is_kept = false;   ///< computed once, and read in each pass
    bool is_fused = false;  ///< a product that its sum computes
    bool is_spare = false;  ///< its column is free after its last use
    std::optional<Column> place;
  };

  [[nodiscard]] bool varies(int node) const { return (graph_[node].parameters & floating_) != 0; }
  std::vector<Instruction>& list(bool floats) { return floats || !writer_.keeps_ ? program_.each : program_.once; }

  void count_uses(std::vector<std::pair<int, Column>> const& outputs) {
    auto const use = [&](int node, bool in_each_pass) {
      ++uses_[node].count;
      if (in_each_pass && !varies(node) && writer_.keeps_) uses_[node].is_kept = true;
    };
    for (auto const& [node, column] : outputs) {
      use(node, floating_ != 0);
      if (graph_[node].per_event && varies(node) == (floating_ != 0)) uses_[node].place = column;
    }
    for (int node = graph_.size(); node-- > 0;)
      if (uses_[node].count > 0 && graph_[node].per_event && graph_[node].has_operands())
        for (int const operand : {graph_[node].a, graph_[node].b}) use(operand, varies(node));
    for (int node = 0; node < graph_.size(); ++node) {
      auto const& sum = graph_[node];
      if (uses_[node].count == 0 || !sum.per_event || (sum.kind != Kind::add && sum.kind != Kind::subtract)) continue;
      for (int const term : {sum.b, sum.a}) {
        if (graph_[term].kind != Kind::multiply || !graph_[term].per_event || uses_[term].count > 1 ||
            varies(term) != varies(node))
          continue;
        uses_[term].is_fused = true;
        break;
      }
    }
  }

  Column reserve_number(double value) {
    Column const column = uniform_column(static_cast<int>(program_.numbers.size()));
    program_.numbers.insert(program_.numbers.end(), uniform_copies, {{value}});
    return column;
  }

  Column number(double value) {
    if (!constants_.contains(value)) constants_[value] = reserve_number(value);
    return constants_[value];
  }

  Column operand(int node) {
    auto& place = uses_[node].place;
    if (!place) {
      program_.formulas.back().nodes.emplace_back(node, program_.numbers.size());
      place = reserve_number(0);
    }
    return *place;
  }

  void release(int node) {
    if (uses_[node].is_fused) {
      release(graph_[node].a);
      release(graph_[node].b);
    } else if (--uses_[node].count == 0 && uses_[node].is_spare) {
      writer_.spare_.insert(*uses_[node].place);
    }
  }

  Column result_column(int node) {
    Uses& uses = uses_[node];
    if (uses.place) return *uses.place;
    if (uses.is_kept) return *(uses.place = first_kept + program_.kept_columns++);
    auto& spare = writer_.spare_;
    if (spare.empty()) spare.insert(program_.columns++);
    uses.is_spare = true;
    uses.place = spare.extract(spare.begin()).value();
    return *uses.place;
  }

  Instruction copy_of(Column from) {
    return {.operation = Operation::multiply_add, .a = from, .b = number(1), .c = number(0)};
  }

  /// All formulas share them.
  Column quantity_column(int which) {
    Quantity const& quantity = shape_.formula->quantities[which / 4];
    auto const [entry, is_new] = writer_.quantities_.try_emplace({quantity, ordering_}, program_.columns);
    if (is_new) {
      program_.columns += 4;
      list(false).push_back(
          {.operation = Operation::quantity, .to = entry->second, .number = static_cast<int>(program_.calls.size())});
      program_.calls.push_back({{}, ordering_, 0, 0});
      std::memcpy(program_.calls.back().object.bytes, &quantity, sizeof quantity);
    }
    return entry->second + which % 4;
  }

  Instruction sum_instruction(Graph::Node const& sum) {
    bool const second_is_product = uses_[sum.b].is_fused || !uses_[sum.a].is_fused;
    int const product = second_is_product ? sum.b : sum.a;
    bool const is_fused = uses_[product].is_fused;
    return {.operation = Operation::multiply_add,
            .negates_product = sum.kind == Kind::subtract && second_is_product,
            .negates_c = sum.kind == Kind::subtract && !second_is_product,
            .a = operand(is_fused ? graph_[product].a : product),
            .b = is_fused ? operand(graph_[product].b) : number(1),
            .c = operand(second_is_product ? sum.a : sum.b)};
  }

  Instruction instruction_for(Graph::Node const& node) {
    if (node.kind == Kind::quantity) return copy_of(quantity_column(node.a));
    if (node.kind == Kind::call)
      return {.operation = Operation::function, .function = node.function, .a = operand(node.a), .b = operand(node.b)};
    if (node.kind != Kind::multiply) return sum_instruction(node);
    return {.operation = Operation::multiply_add, .a = operand(node.a), .b = operand(node.b), .c = number(0)};
  }

  void compute(int node) {
    if (Uses& uses = uses_[node]; graph_[node].kind == Kind::quantity && !uses.place && !uses.is_kept) {
      uses.place = quantity_column(graph_[node].a);
      return;
    }
    Instruction instruction = instruction_for(graph_[node]);
    if (graph_[node].has_operands())
      for (int const operand : {graph_[node].a, graph_[node].b}) release(operand);
    instruction.to = result_column(node);
    list(varies(node)).push_back(instruction);
  }

  FormulaWriter& writer_;
  Program& program_;
  BoundFactor const& shape_;
  Graph const& graph_;
  Ordering ordering_;
  std::uint64_t floating_ = 0;
  std::vector<Uses> uses_;
  std::map<double, Column> constants_;
};

void FormulaWriter::write(BoundFactor const& shape, Ordering ordering, Column to) {
  if (program_.first_fast == 0) {
    program_.first_fast = program_.columns;
    for (int k = 0; k < fast_columns; ++k) spare_.insert(program_.columns++);
  }
  Pass(*this, shape, ordering).write(to);
}

}  // namespace granary::amplitude::detail
