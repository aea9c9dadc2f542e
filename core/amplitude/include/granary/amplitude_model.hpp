// An amplitude model, as a cfg file describes it. docs/amplitude-cfg.md has the meaning of its parts, and
// docs/amplitude-classes.md the factors with their arguments.
#pragma once

#include <complex>
#include <granary/index.hpp>
#include <granary/minimize.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace granary::amplitude {

/// A number, or else a place in the model's parameters.
struct Value {
  double number = 0;
  int parameter = -1;

  [[nodiscard]] double at(std::span<double const> values) const { return parameter < 0 ? number : values[parameter]; }
};

/// Its class decides which member counts. Lists of particles, such as "23", are text.
struct Argument {
  std::string text = {};
  std::optional<Value> value = {};
  std::vector<double> edges = {}, contents = {};  ///< of a histogram
};

struct Factor {
  std::string type;  ///< the class, such as "BreitWigner"
  std::vector<Argument> arguments;
  std::string place = {};  ///< for messages
};

struct Amplitude {
  std::string sum;
  std::string name;
  std::vector<Factor> factors;
  int coefficient = 0;  ///< the parameter that is Re V; the next one is Im V
  Value scale = {1};
  std::vector<std::vector<int>> permutations = {};  ///< besides those of identical particles
};

/// The matrices are square and row-major over a reaction's amplitudes: the sum of w A_a conj(A_b) / generated_events.
/// `fit` reads only `accepted` and `generated_events`. The rest is what a file of integrals holds besides.
struct Integrals {
  Index generated_events = 0;
  double accepted_weight = 0;
  std::vector<std::complex<double>> generated = {}, accepted = {};
};

struct Reaction {
  std::string name;
  std::vector<std::string> particles;  ///< equal names mean identical particles
  std::vector<Amplitude> amplitudes = {};
  std::optional<Integrals> integrals = {};  ///< in the place of simulated events, for fixed shapes
  bool has_beam = false;                    ///< particle 0 is a beam; this does not change a fit

  [[nodiscard]] std::string name_of(Amplitude const& a) const { return name + "::" + a.sum + "::" + a.name; }
};

/// Adds ((parameter - mean) / sigma)^2 to -2 ln L.
struct Prior {
  int parameter = 0;
  double mean = 0;
  double sigma = 1;
};

struct Model {
  std::vector<minimize::Parameter> parameters;
  std::vector<Reaction> reactions;
  std::vector<Prior> priors = {};
  std::vector<Factor> penalties = {};  ///< of the class "Formula"; each is added to -2 ln L
};

}  // namespace granary::amplitude
