// The terms of a formula while it is being read, each of them once.
#pragma once

#include <bit>
#include <granary/error.hpp>
#include <map>

#include "core/fit/host/formula.hpp"
#include "core/fit/host/quadrature.hpp"

namespace granary::fit::detail {

class Terms {
 public:
  using Term = Formula::Term;
  using Kind = Term::Kind;

  explicit Terms(std::vector<Term>& list) : list_(list) {}

  Term const& operator[](int number) const { return list_[number]; }

  int add(Term term) {
    auto const [place, added] = numbers_.try_emplace(
        {term.kind, term.a, term.b, term.c, term.function, std::bit_cast<std::uint64_t>(term.number)},
        static_cast<int>(list_.size()));
    if (!added) return place->second;
    if (term.kind > Kind::parameter) {
      term.uniform = list_[term.a].uniform && list_[term.b].uniform;
      term.within = list_[term.a].within | list_[term.b].within;
      if (term.kind == Kind::integral) term.within &= ~list_[term.b].within;
    } else {
      term.uniform = term.kind == Kind::number || term.kind == Kind::parameter;
    }
    list_.push_back(term);
    return place->second;
  }

  int number(double value) { return add({.number = value}); }
  int sum(int a, int b) { return add({Kind::add, a, b}); }
  int difference(int a, int b) { return add({Kind::subtract, a, b}); }
  int product(int a, int b) { return add({Kind::multiply, a, b}); }
  int quotient(int a, int b) { return add({Kind::divide, a, b}); }

  /// That of a new integral, which lies within all that have been begun and not ended.
  int abscissa(Rule rule) {
    if (integrals_ == Formula::most_integrals)
      throw InputError("a formula may have " + std::to_string(Formula::most_integrals) + " integrals");
    int const which = integrals_++;
    return add(
        {.kind = Kind::abscissa, .a = which, .number = static_cast<double>(rule), .within = Integrals{1} << which});
  }
  int integral(int integrand, int abscissa) { return add({Kind::integral, integrand, abscissa}); }

 private:
  std::vector<Term>& list_;
  std::map<std::tuple<Kind, int, int, int, Function, std::uint64_t>, int> numbers_;
  int integrals_ = 0;
};

}  // namespace granary::fit::detail
