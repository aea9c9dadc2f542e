#include "core/fit/detail/formula.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/fit/detail/parser.hpp"

namespace granary::fit::detail {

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
    case Function::pow: return b == 2 ? a * a : std::pow(a, b);
    case Function::atan2: return std::atan2(a, b);
    default: return a;
  }
}

Formula::Formula(std::string const& text) {
  parse(text, terms_, parameters_);
}

std::vector<double> Formula::evaluate(std::span<double const> x, std::span<double const> values) const {
  constexpr std::size_t block = 64;
  std::vector<double> result(x.size());
  std::vector<double> table(terms_.size() * block);
  for (std::size_t first = 0; first < x.size(); first += block) {
    std::size_t const count = std::min(block, x.size() - first);
    double* out = table.data();
    for (Term const& term : terms_) {
      auto const combine = [&](auto const& operation) {
        double const* const a = &table[term.a * block];
        std::transform(a, a + count, &table[term.b * block], out, operation);
      };
      switch (term.kind) {
        case Term::Kind::number: std::fill_n(out, count, term.number); break;
        case Term::Kind::x: std::copy_n(&x[first], count, out); break;
        case Term::Kind::parameter: std::fill_n(out, count, values[term.a]); break;
        case Term::Kind::add: combine(std::plus()); break;
        case Term::Kind::subtract: combine(std::minus()); break;
        case Term::Kind::multiply: combine(std::multiplies()); break;
        case Term::Kind::divide: combine(std::divides()); break;
        case Term::Kind::call: combine([&](double a, double b) { return apply(term.function, a, b); }); break;
      }
      out += block;
    }
    std::copy_n(out - block, count, &result[first]);
  }
  return result;
}

}  // namespace granary::fit::detail
