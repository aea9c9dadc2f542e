// -2 ln L of all reactions, with its derivatives. Computing is collective.
#pragma once

#include <deque>

#include "core/amplitude/detail/event_pass.hpp"
#include "core/amplitude/detail/linear_likelihood.hpp"
#include "core/amplitude/detail/penalties.hpp"
#include "core/minimize/host/progress.hpp"

namespace granary::amplitude::detail {

/// Over simulated events, at some values of the shapes' parameters.
struct Integration {
  std::vector<double> at;
  std::vector<std::complex<double>> matrix;
  /// The derivatives, through the shapes alone, of the reaction's yield and then of each amplitude's.
  std::vector<std::map<int, double>> slopes;
};

/// A reaction with its events.
struct Channel {
  Plan plan;
  Samples samples;
  Program data_program, yield_program, integral_program;
  std::array<std::optional<EventPass>, 3> passes = {};  ///< by role; that of accepted events only if a shape floats
  std::array<std::optional<EventPass>, 4> integrators = {};
  std::array<std::optional<Integration>, 4> integrations = {};

  explicit Channel(Plan given, Samples events);
  [[nodiscard]] double generated_events() const;
  /// The weight of the data less that of the background.
  [[nodiscard]] double signal() const { return samples[data].total_weight - samples[background].total_weight; }
  /// From the sum of w ln I over the data less that over the background, and the expected yield.
  [[nodiscard]] double neg2lnL(double logarithms, double yield) const;

  struct YieldTerms {
    double slope, bend;  ///< the derivatives by the yield of its term in -ln L
    double
        information;  ///< the factor of m m in Fisher's information, where m is the gradient of the yield's logarithm
  };
  [[nodiscard]] YieldTerms yield_terms(double yield) const;
};

/// A value with its gradient over all parameters.
struct Sloped {
  double value = 0;
  std::vector<double> gradient;
};

/// The yield of these sums, with its gradient by the coefficients and scales.
Sloped yield_of(Plan const& plan, Sums const& sums, std::span<std::complex<double> const> integrals,
                std::span<double const> values);

class Likelihood {
 public:
  /// The device and the model must outlive it. Throws InputError if a reaction lacks events.
  Likelihood(Device& device, runtime::Ranks ranks, Model const& model, std::vector<Plan> plans,
             std::vector<Samples> const& samples);

  enum class Wanted {
    curvature,
    gradient,
    coefficients,  ///< the gradient by those and by the scales, which the integrals give without a pass over simulation
  };
  struct Point {
    minimize::Evaluation at;
    std::vector<double> by_reaction;  ///< without the penalties
    double yield = 0;
  };

  [[nodiscard]] std::vector<double> start() const;
  Point evaluate(std::span<double const> values, Wanted wanted = Wanted::curvature);
  /// Throws InputError if the likelihood is not finite at the start.
  minimize::Result minimize(std::vector<double> values, int max_evaluations, minimize::ProgressLog const& log = {});
  /// MINOS errors, from a minimum.
  minimize::Interval profile(minimize::Result const& best, std::size_t parameter, int max_evaluations,
                             minimize::ProgressLog const& log);
  /// Of accepted or generated events. It is computed again only if a shape has changed, or if the `slopes` are wanted,
  /// since those also depend on the coefficients.
  Integration const& integration(Channel& channel, Role role, std::span<double const> values, bool slopes = false);

  Device& device;
  runtime::Ranks ranks;
  Model const& model;
  std::deque<Channel> channels;
  std::optional<LinearLikelihood> linear;  ///< in the place of the channels' passes
  Index calls = 0;
  /// The calls that wanted the curvature, as every step of a fit does, and their time on this rank.
  Index whole_calls = 0;
  double whole_call_seconds = 0;

 private:
  Point evaluate_linear(std::span<double const> values);
  Point evaluate_passes(std::span<double const> values, Wanted wanted);
  minimize::Options options_for(int max_evaluations, minimize::ProgressLog const& log);
  Sloped expected_yield(Channel& channel, std::span<double const> values, bool from_integrals);
  [[nodiscard]] bool needs_pass(Role role, Wanted wanted) const;
  void add_reaction(Channel& channel, std::span<double const> values, Wanted wanted, Point& point);
  void match_yield(std::vector<double>& values);
  void fit_coefficients_first(std::vector<minimize::Parameter>& parameters, std::span<double const> values);
  void fit_within_guards(std::vector<minimize::Parameter>& parameters, int max_evaluations);
  minimize::Symmetric hessian(std::span<double const> values, std::span<double const> below,
                              std::span<double const> above);

  bool is_guarded_ = false;  ///< see Arguments::guard
  Penalties penalties_;
  /// The latest exact Hessian, which the minimiser often asks for next, and where it is.
  std::pair<std::vector<double>, Dense> latest_hessian_;
};

}  // namespace granary::amplitude::detail
