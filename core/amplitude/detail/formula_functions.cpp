#include "core/amplitude/detail/formula_functions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <granary/error.hpp>
#include <numbers>

#include "core/amplitude/detail/spin.hpp"

namespace granary::amplitude::detail {
namespace {

constexpr double highest_spin = 12;

[[noreturn]] void refuse_argument(FunctionCall const& call, std::size_t which, std::string const& wanted) {
  throw InputError(fmt::format("argument {} of {} must be {}", which + 1, call.name, wanted));
}

Symbol real_argument(FunctionCall const& call, std::size_t which) {
  if (!call.arguments[which].is_real()) refuse_argument(call, which, "real");
  return call.arguments[which];
}

/// A number from `least` to `most`, in steps from the first.
double stepped_argument(FunctionCall const& call, std::size_t which, double least, double most, double step) {
  Symbol const given = call.arguments[which];
  if (!given.is_number() || !(given.number() >= least && given.number() <= most) ||
      std::fmod(given.number() - least, step) != 0)
    refuse_argument(call, which, fmt::format("a number from {} to {}, in steps of {}", least, most, step));
  return given.number();
}

Particles system_argument(FunctionCall const& call, std::size_t which) {
  if (call.particles == 0) throw InputError(fmt::format("a penalty has no event, so it cannot use {}", call.name));
  Symbol const given = call.arguments[which];
  Particles found = 0;
  for (char const digit : given.is_number() ? fmt::format("{}", given.number()) : "?") {
    int const slot = digit - '0';
    if (slot < 0 || slot >= call.particles || (found >> slot & 1) != 0)
      refuse_argument(call, which, fmt::format("a row of different digits from 0 to {}", call.particles - 1));
    found |= 1U << slot;
  }
  return found;
}

/// E, x, y and z.
std::array<Symbol, 4> components_of(FunctionCall const& call, Quantity const& quantity) {
  auto& known = call.quantities;
  auto const place = static_cast<int>(std::find(known.begin(), known.end(), quantity) - known.begin());
  if (place == std::ssize(known)) known.push_back(quantity);
  Symbol const any = call.arguments.front();
  std::array<Symbol, 4> parts{};
  for (int k = 0; k < 4; ++k) parts[k] = any.of_node(any.graph->quantity(4 * place + k));
  return parts;
}

std::array<Symbol, 4> momentum_argument(FunctionCall const& call, std::size_t which) {
  return components_of(call, {Quantity::Kind::momentum, system_argument(call, which)});
}

Symbol invariant_square(std::array<Symbol, 4> const& p) {
  return p[0] * p[0] - (p[1] * p[1] + p[2] * p[2] + p[3] * p[3]);
}

/// Negative where rounding has made the square so, as for the built-in classes.
Symbol mass_function(FunctionCall const& call) {
  Symbol const square = invariant_square(momentum_argument(call, 0));
  return square.through(Function::sign) * square.through(Function::abs).through(Function::sqrt);
}

Symbol transfer_function(FunctionCall const& call) {
  auto const a = momentum_argument(call, 0);
  auto const b = momentum_argument(call, 1);
  return invariant_square({a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]});
}

/// For a beam along z that is polarised along x.
Symbol production_phi_function(FunctionCall const& call) {
  auto const recoil = momentum_argument(call, 0);
  return argument_of(-1.0 * recoil[1] + times_i(recoil[2]));
}

enum class Angle { cosine, polar, azimuth };

FormulaFunction angle_function(Quantity::Kind frame, Angle angle) {
  bool const is_cascade = frame == Quantity::Kind::cascade;
  return {is_cascade ? 4U : 3U, [=](FunctionCall const& call) {
            auto const p = components_of(call, {frame, system_argument(call, 0), system_argument(call, 1),
                                                system_argument(call, 2), is_cascade ? system_argument(call, 3) : 0});
            if (angle == Angle::cosine) return p[3];
            return argument_of(angle == Angle::polar ? p[3] + times_i(p[0]) : p[1] + times_i(p[2]));
          }};
}

Symbol breakup_square(FunctionCall const& call) {
  auto const& masses = call.arguments;
  Symbol const s = masses[0] * masses[0];
  return (s - whole_power(masses[1] + masses[2], 2)) * (s - whole_power(masses[1] - masses[2], 2)) / (4.0 * s);
}

Symbol breakup_function(FunctionCall const& call) {
  for (std::size_t k = 0; k < 3; ++k) real_argument(call, k);
  return breakup_square(call).through(Function::abs).through(Function::sqrt);
}

/// The same factors as in barrier.hpp.
Symbol barrier_function(FunctionCall const& call) {
  static std::array<std::vector<double>, 5> const denominators{
      {{1}, {1, 1}, {1, 3, 9}, {1, 6, 45, 225}, {1, 10, 135, 1575, 11025}}};
  constexpr std::array numerators{1.0, 2.0, 13.0, 277.0, 12746.0};
  auto const l = static_cast<int>(stepped_argument(call, 0, 0, 4, 1));
  Symbol const z = (1 / (0.1973 * 0.1973)) * whole_power(real_argument(call, 1), 2);
  Symbol denominator = z.constant(0);
  for (double const coefficient : denominators[l]) denominator = coefficient + denominator * z;
  return (numerators[l] * (whole_power(z, l) / denominator)).through(Function::sqrt);
}

/// By Wigner's sum.
Symbol small_wigner(double j, double m, double n, Symbol theta) {
  // Whole spins need the half angle only in these products, and those need no trigonometric function of a decay angle.
  Symbol const turn = exponential(times_i(theta));
  Symbol const cosine_squared = 0.5 + 0.5 * turn.real();
  Symbol const sine_squared = 0.5 + -0.5 * turn.real();
  auto const half_angles = [&](int cosines, int sines) {
    Symbol const even = whole_power(cosine_squared, cosines / 2) * whole_power(sine_squared, sines / 2);
    if (cosines % 2 == sines % 2) return sines % 2 == 0 ? even : 0.5 * turn.imag() * even;
    return even * (0.5 * theta).through(sines % 2 == 0 ? Function::cos : Function::sin);
  };
  double const norm = std::sqrt(factorial(j + m) * factorial(j - m) * factorial(j + n) * factorial(j - n));
  auto const shift = static_cast<int>(m - n);
  Symbol sum = theta.constant(0);
  for (int k = std::max(0, -shift); k <= static_cast<int>(std::min(j + n, j - m)); ++k) {
    double const size = norm / (factorial(j + n - k) * factorial(k) * factorial(shift + k) * factorial(j - m - k));
    sum = sum +
          ((shift + k) % 2 == 0 ? size : -size) * half_angles(static_cast<int>(2 * j) - shift - 2 * k, shift + 2 * k);
  }
  return sum;
}

/// With a fifth argument, the azimuth.
Symbol wigner_function(FunctionCall const& call) {
  double const j = stepped_argument(call, 0, 0, highest_spin, 0.5);
  double const m = stepped_argument(call, 1, -j, j, 1);
  Symbol const d = small_wigner(j, m, stepped_argument(call, 2, -j, j, 1), real_argument(call, 3));
  return call.arguments.size() == 4 ? d : d * exponential(times_i(-m * real_argument(call, 4)));
}

Symbol ylm_function(FunctionCall const& call) {
  double const l = stepped_argument(call, 0, 0, highest_spin, 1);
  double const m = stepped_argument(call, 1, -l, l, 1);
  return std::sqrt((2 * l + 1) / (4 * std::numbers::pi)) * small_wigner(l, m, 0, real_argument(call, 2)) *
         exponential(times_i(m * real_argument(call, 3)));
}

Symbol clebsch_function(FunctionCall const& call) {
  std::array<double, 6> n{};
  for (std::size_t k = 0; k < n.size(); ++k)
    n[k] = stepped_argument(call, k, k % 2 == 0 ? 0 : -highest_spin, highest_spin, 0.5);
  return call.arguments[0].constant(clebsch_gordan(n[0], n[1], n[2], n[3], n[4], n[5]));
}

FormulaFunction component_function(int component) {
  return {1, [=](FunctionCall const& call) { return momentum_argument(call, 0)[component]; }};
}

FormulaFunction plain_function(std::function<Symbol(Symbol)> const& function) {
  return {1, [=](FunctionCall const& call) { return function(call.arguments[0]); }};
}

}  // namespace

std::map<std::string, FormulaFunction> const& formula_functions() {
  using Kind = Quantity::Kind;
  static std::map<std::string, FormulaFunction> const all{
      {"re", plain_function(&Symbol::real)},
      {"im", plain_function(&Symbol::imag)},
      {"conj", plain_function(conjugate)},
      {"arg", plain_function(argument_of)},
      {"csqrt", plain_function(complex_root)},
      {"mass", {1, mass_function}},
      {"mass2", {1, [](FunctionCall const& call) { return invariant_square(momentum_argument(call, 0)); }}},
      {"transfer", {2, transfer_function}},
      {"energy", component_function(0)},
      {"px", component_function(1)},
      {"py", component_function(2)},
      {"pz", component_function(3)},
      {"costheta", angle_function(Kind::helicity, Angle::cosine)},
      {"theta", angle_function(Kind::helicity, Angle::polar)},
      {"phi", angle_function(Kind::helicity, Angle::azimuth)},
      {"costheta_gj", angle_function(Kind::gottfried_jackson, Angle::cosine)},
      {"theta_gj", angle_function(Kind::gottfried_jackson, Angle::polar)},
      {"phi_gj", angle_function(Kind::gottfried_jackson, Angle::azimuth)},
      {"phi_cascade", angle_function(Kind::cascade, Angle::azimuth)},
      {"phi_production", {1, production_phi_function}},
      {"breakup", {3, breakup_function}},
      {"breakup2", {3, breakup_square}},
      {"barrier", {2, barrier_function}},
      {"wigner_d", {4, wigner_function}},
      {"wigner", {5, wigner_function}},
      {"ylm", {4, ylm_function}},
      {"clebsch", {6, clebsch_function}}};
  return all;
}

}  // namespace granary::amplitude::detail
