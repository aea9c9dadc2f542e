#include "core/fit/host/formula.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/fit/detail/kubo_toyabe/relaxation.hpp"
#include "core/fit/detail/parser.hpp"

namespace granary::fit {
namespace {

/// By the power series of its integral, or the asymptotic series. The device has another method.
double dawson(double x) {
  bool const near = std::abs(x) < 6.5;
  double sum = 0;
  double term = near ? x : 0.5 / x;
  for (int k = 0; std::abs(term) > 1e-17 * std::abs(sum); ++k) {
    sum += near ? term / (2 * k + 1) : term;
    term *= near ? x * x / (k + 1) : (k + 0.5) / (x * x);
  }
  if (std::isnan(x)) return x;
  return near ? std::exp(-x * x) * sum : sum;
}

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
  bool const takes_two = term.function == Function::pow || term.function == Function::atan2;
  return change(a.rounding, 0) + change(0, takes_two ? b.rounding : 0);
}

/// Adds the rounding of term `id` to that of the earlier ones. Both matrices have a row of `block` for each term.
void follow_rounding(Formula::Term const& term, std::size_t id, std::size_t block, std::span<double const> rows,
                     std::span<double> rounding) {
  using Kind = Formula::Term::Kind;
  if (term.kind <= Kind::parameter || term.kind == Kind::table || term.function == Function::kubo_toyabe) return;
  for (std::size_t k = 0; k < block; ++k) {
    auto const operand = [&](int other) { return Rounded{rows[other * block + k], rounding[other * block + k]}; };
    double const result = rows[id * block + k];
    double const all = passed_on(term, operand(term.a), operand(term.b), result) + 0x1p-52 * std::abs(result);
    rounding[id * block + k] = std::isfinite(all) ? all : 0;
  }
}

}  // namespace

double apply(Function function, double a, double b) {
  switch (function) {
    case Function::exp: return std::exp(a);
    case Function::log: return std::log(a);
    case Function::reciprocal: return 1 / a;
    case Function::sqrt: return std::sqrt(a);
    case Function::sin: return std::sin(a);
    case Function::cos: return std::cos(a);
    case Function::tan: return std::tan(a);
    case Function::asin: return std::asin(a);
    case Function::acos: return std::acos(a);
    case Function::atan: return std::atan(a);
    case Function::sinh: return std::sinh(a);
    case Function::cosh: return std::cosh(a);
    case Function::tanh: return std::tanh(a);
    case Function::asinh: return std::asinh(a);
    case Function::erf: return std::erf(a);
    case Function::erfc: return std::erfc(a);
    case Function::abs: return std::abs(a);
    case Function::sign: return a > 0 ? 1 : a < 0 ? -1 : 0;
    case Function::positive: return a > 0 ? 1 : 0;
    case Function::floor: return std::floor(a);
    case Function::j0: return ::j0(a);
    case Function::j1: return ::j1(a);
    case Function::dawson: return dawson(a);
    case Function::pow: return b == 2 ? a * a : std::pow(a, b);
    case Function::atan2: return std::atan2(a, b);
    default: return a;
  }
}

Formula::Formula(std::string const& text) : root_(detail::parse(text, terms_, parameters_)) {}

std::vector<double> Formula::evaluate(std::span<double const> x, std::span<double const> values) const {
  return x.empty() ? std::vector<double>() : evaluate_to(root_, x, values, look_up(x, values));
}

std::vector<double> Formula::rounding(std::span<double const> x, std::span<double const> values) const {
  return x.empty() ? std::vector<double>() : evaluate_to(root_, x, values, look_up(x, values), Wanted::rounding);
}

Formula::Columns Formula::look_up(std::span<double const> x, std::span<double const> values) const {
  Columns looked_up;
  for (int id = 0; id <= root_; ++id) {
    if (terms_[id].function != Function::kubo_toyabe) continue;
    Term const& table = terms_[terms_[id].b];
    auto const uniform = [&](int term) { return evaluate_to(term, x.first(1), values, looked_up).front(); };
    detail::KuboToyabe const function{static_cast<detail::Relaxation>(table.number), uniform(table.a), uniform(table.b),
                                      uniform(table.c)};
    looked_up[id] = polarisation(function, evaluate_to(terms_[id].a, x, values, looked_up));
  }
  return looked_up;
}

std::vector<double> Formula::evaluate_to(int last, std::span<double const> x, std::span<double const> values,
                                         Columns const& looked_up, Wanted wanted) const {
  std::size_t const block = std::min<std::size_t>(64, x.size());
  std::vector<double> result(x.size());
  std::vector<double> rows(terms_.size() * block);
  std::vector<double> roundings(wanted == Wanted::rounding ? rows.size() : 0);
  for (std::size_t first = 0; first < x.size(); first += block) {
    std::size_t const count = std::min(block, x.size() - first);
    for (int id = 0; id <= last; ++id) {
      Term const& term = terms_[id];
      if (term.uniform && first > 0) continue;
      double* const out = &rows[id * block];
      auto const combine = [&](auto const& operation) {
        double const* const a = &rows[term.a * block];
        std::transform(a, a + count, &rows[term.b * block], out, operation);
      };
      switch (term.kind) {
        case Term::Kind::number: std::fill_n(out, count, term.number); break;
        case Term::Kind::x: std::copy_n(&x[first], count, out); break;
        case Term::Kind::parameter: std::fill_n(out, count, values[term.a]); break;
        case Term::Kind::add: combine(std::plus()); break;
        case Term::Kind::subtract: combine(std::minus()); break;
        case Term::Kind::multiply: combine(std::multiplies()); break;
        case Term::Kind::divide: combine(std::divides()); break;
        case Term::Kind::table: break;
        case Term::Kind::call:
          if (term.function == Function::kubo_toyabe) {
            std::copy_n(&looked_up.at(id)[first], count, out);
          } else {
            combine([&](double a, double b) { return apply(term.function, a, b); });
          }
      }
      if (wanted == Wanted::rounding) follow_rounding(term, id, block, rows, roundings);
    }
    std::copy_n(&(wanted == Wanted::rounding ? roundings : rows)[last * block], count, &result[first]);
  }
  return result;
}

}  // namespace granary::fit
