#include "core/fit/host/formula.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "core/fit/detail/kubo_toyabe/relaxation.hpp"
#include "core/fit/detail/parser.hpp"
#include "core/fit/host/quadrature.hpp"

namespace granary::fit {
namespace {

struct Rounded {
  double value, rounding;
};

/// What an operation passes on of its operands' rounding.
double passed_on(Formula::Term const& term, Rounded a, Rounded b, double result) {
  using Kind = Formula::Term::Kind;
  if (term.kind == Kind::add || term.kind == Kind::subtract) return a.rounding + b.rounding;
  if (term.kind == Kind::multiply) return a.rounding * std::abs(b.value) + b.rounding * std::abs(a.value);
  if (term.kind == Kind::divide) return (a.rounding + b.rounding * std::abs(result)) / std::abs(b.value);
  // The function may be undefined on one side.
  auto const change = [&](double of_a, double of_b) {
    if (of_a == 0 && of_b == 0) return 0.0;
    double const most = std::fmax(std::abs(apply(term.function, a.value + of_a, b.value + of_b) - result),
                                  std::abs(apply(term.function, a.value - of_a, b.value - of_b) - result));
    return std::isnan(most) ? 0 : most;
  };
  return change(a.rounding, 0) + change(0, takes_two_arguments(term.function) ? b.rounding : 0);
}

/// Takes the points a block at a time, and keeps a row of values for each term.
class Evaluator {
 public:
  enum class Wanted { values, rounding };

  Evaluator(Formula const& formula, std::span<double const> x, std::span<double const> values,
            Variables const& variables)
      : terms_(formula.terms()), values_(values), inputs_{x}, block_(std::min<std::size_t>(64, x.size())) {
    for (auto const& name : formula.form().variables) inputs_.emplace_back(variables.at(name));
    rows_.resize(terms_.size() * block_);
    for (int id = 0; id <= formula.root(); ++id) {
      auto const& term = terms_[id];
      by_innermost_[std::bit_width(term.within)].push_back(id);
      if (term.kind == Kind::abscissa)
        points_[id] = quadrature(static_cast<Rule>(term.number), formula.form().refinement);
    }
    for (int id = 0; id <= formula.root(); ++id)
      if (terms_[id].function == Function::kubo_toyabe) look_up(id);
  }

  std::vector<double> of_term(int last, Wanted wanted = Wanted::values) {
    std::vector<double> result(inputs_.front().size());
    roundings_.assign(wanted == Wanted::rounding ? rows_.size() : 0, 0);
    for (first_ = 0; first_ < result.size(); first_ += block_) {
      count_ = std::min(block_, result.size() - first_);
      for (int const id : by_innermost_[0])
        if (id <= last && !(terms_[id].uniform && first_ > 0)) compute(id);
      std::copy_n(&(wanted == Wanted::rounding ? roundings_ : rows_)[last * block_], count_, &result[first_]);
    }
    return result;
  }

 private:
  using Kind = Formula::Term::Kind;

  void look_up(int id) {
    auto const times = of_term(std::max(terms_[id].a, terms_[id].b));
    auto const& table = terms_[terms_[id].b];
    detail::KuboToyabe const function{static_cast<detail::Relaxation>(table.number), *row(table.a), *row(table.b),
                                      *row(table.c)};
    looked_up_[id] = polarisation(function, terms_[id].a > terms_[id].b ? times : of_term(terms_[id].a));
  }

  double* row(int id) { return &rows_[id * block_]; }

  void compute(int id) {
    auto const& term = terms_[id];
    auto const combine = [&](auto const& operation) {
      std::transform(row(term.a), row(term.a) + count_, row(term.b), row(id), operation);
      if (!roundings_.empty()) follow_rounding(id);
    };
    switch (term.kind) {
      case Kind::number: std::fill_n(row(id), count_, term.number); break;
      case Kind::variable: std::copy_n(&inputs_[term.a][first_], count_, row(id)); break;
      case Kind::parameter: std::fill_n(row(id), count_, values_[term.a]); break;
      case Kind::add: combine(std::plus()); break;
      case Kind::subtract: combine(std::minus()); break;
      case Kind::multiply: combine(std::multiplies()); break;
      case Kind::divide: combine(std::divides()); break;
      case Kind::integral: integrate(id); break;
      case Kind::abscissa:
      case Kind::table: break;
      case Kind::call:
        if (term.function == Function::kubo_toyabe) {
          std::copy_n(&looked_up_.at(id)[first_], count_, row(id));
        } else {
          combine([&](double a, double b) { return apply(term.function, a, b); });
        }
    }
  }

  void integrate(int id) {
    auto const& term = terms_[id];
    auto const add = [&](std::vector<double>& matrix, double weight, bool is_first) {
      for (std::size_t k = 0; k < count_; ++k)
        matrix[id * block_ + k] = (is_first ? 0 : matrix[id * block_ + k]) + weight * matrix[term.a * block_ + k];
    };
    auto const& points = points_.at(term.b);
    for (auto const& point : points) {
      std::fill_n(row(term.b), count_, point.place);
      for (int const inner : by_innermost_[terms_[term.b].a + 1]) compute(inner);
      add(rows_, point.weight, &point == &points.front());
      if (!roundings_.empty()) add(roundings_, point.weight, &point == &points.front());
    }
  }

  void follow_rounding(int id) {
    auto const& term = terms_[id];
    for (std::size_t k = 0; k < count_; ++k) {
      auto const operand = [&](int other) { return Rounded{row(other)[k], roundings_[other * block_ + k]}; };
      double const all = passed_on(term, operand(term.a), operand(term.b), row(id)[k]) + 0x1p-52 * std::abs(row(id)[k]);
      roundings_[id * block_ + k] = std::isfinite(all) ? all : 0;
    }
  }

  std::vector<Formula::Term> const& terms_;
  std::span<double const> values_;
  std::vector<std::span<double const>> inputs_;  ///< x and the other variables
  std::size_t block_;
  std::size_t first_ = 0, count_ = 0;  ///< of the points at hand
  /// The terms outside all integrals, and then those that belong to each.
  std::array<std::vector<int>, Formula::most_integrals + 1> by_innermost_;
  std::map<int, std::vector<QuadraturePoint>> points_;  ///< of each abscissa
  std::map<int, std::vector<double>> looked_up_;        ///< the values of the terms that look into tables
  std::vector<double> rows_, roundings_;
};

}  // namespace

Formula::Formula(std::string const& text, Form form)
    : form_(std::move(form)), root_(detail::parse(text, form_.variables, terms_, parameters_)) {}

bool Formula::uses(std::string const& variable) const {
  return std::any_of(terms_.begin(), terms_.end(), [&](Term const& term) {
    return term.kind == Term::Kind::variable && (term.a == 0 ? "x" : form_.variables[term.a - 1]) == variable;
  });
}

bool Formula::has_integrals() const {
  return std::any_of(terms_.begin(), terms_.end(), [](Term const& term) { return term.within != 0; });
}

double Formula::quadrature_points(int refinement) const {
  std::vector<double> of_integral;
  double most = 1;
  for (auto const& term : terms_) {
    if (term.kind == Term::Kind::abscissa)
      of_integral.push_back(static_cast<double>(quadrature(static_cast<Rule>(term.number), refinement).size()));
    double points = 1;
    for (Integrals rest = term.within; rest != 0; rest &= rest - 1) points *= of_integral[std::countr_zero(rest)];
    most = std::max(most, points);
  }
  return most;
}

std::vector<double> Formula::evaluate(std::span<double const> x, std::span<double const> values,
                                      Variables const& variables) const {
  return x.empty() ? std::vector<double>() : Evaluator(*this, x, values, variables).of_term(root_);
}

std::vector<double> Formula::rounding(std::span<double const> x, std::span<double const> values,
                                      Variables const& variables) const {
  if (x.empty()) return {};
  return Evaluator(*this, x, values, variables).of_term(root_, Evaluator::Wanted::rounding);
}

}  // namespace granary::fit
