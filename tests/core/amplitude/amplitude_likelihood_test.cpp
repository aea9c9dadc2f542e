// The amplitude kernel through its interface for the host.
#include <numeric>
#include <random>

#include "core/amplitude/detail/check.hpp"
#include "core/amplitude/detail/dalitz.hpp"
#include "core/amplitude/detail/starts.hpp"
#include "core/amplitude/detail/yields.hpp"
#include "core/amplitude/host/driver.hpp"
#include "core/amplitude/host/resampling.hpp"
#include "tests/support.hpp"

namespace granary::test {
namespace {

namespace detail = amplitude::detail;
using amplitude::Value;
using detail::Likelihood;

detail::Sample decays(detail::Device& device, Index events, bool resonant) {
  auto const p4 = detail::allocate_numbers("test", 12 * events);
  detail::generate_decays(device, {0, events}, resonant, p4.get());
  return {p4, nullptr, 3, events, events, static_cast<double>(events)};
}

/// A word that starts with p is the parameter of that number.
amplitude::Factor factor(std::string const& type, std::vector<std::string> const& words) {
  amplitude::Factor made{type, {}};
  for (auto const& word : words)
    made.arguments.push_back(
        {word, word[0] == 'p' ? Value{0, std::stoi(word.substr(1))} : Value{std::strtod(word.c_str(), nullptr)}});
  return made;
}

/// Every class with parameters, and every way in which amplitudes share factors, coefficients and parameters.
amplitude::Model tangle() {
  amplitude::Model model;
  for (double const value : {3.0, 0.5, -2.0, 1.0, 1.5, -1.0, 1.1, 0.3, 0.4, 0.6, 0.7, 1.2, -0.8, 1.4})
    model.parameters.push_back({std::to_string(model.parameters.size()), value});
  auto const simple = factor("BreitWigner", {"p6", "p7", "1", "2"});
  auto const fixed = factor("BreitWigner", {"1.5", "0.2", "1", "3"});
  model.reactions = {
      {"r",
       {"a", "b", "b"},
       {{"s", "bare", {simple}, 0},
        {"s", "alike", {simple, fixed}, 2, {0, 10}},
        {"s", "square", {simple, simple, factor("PhaseOffset", {"p9"})}, 4, {2}, {{1, 2, 0}}},
        {"t", "flatte", {factor("Flatte", {"p11", "p8", "p9", "0", "1", "0.2", "0.2", "0.5", "0.5", "2"})}, 0},
        {"t",
         "barrier",
         {factor("BreitWigner", {"p13", "p7", "3", "0", "2"}), factor("ComplexCoeff", {"p12", "p10", "MagPhi"})},
         2},
        {"t", "bins", {factor("Piecewise", {"0.4", "2.8", "2", "12", "x", "ReIm", "p11", "1", "p12", "p11"})}, 4},
        {"u", "fixed", {fixed}, 2, {0, 8}}}}};
  model.priors = {{7, 0.25, 0.1}};
  return model;
}

struct Tangle {
  explicit Tangle(Index events)
      : likelihood(*device, runtime::Ranks(), model, detail::plans_of(model), {samples(events)}) {}

  [[nodiscard]] detail::Samples samples(Index events) const {
    auto const flat = decays(*device, 2 * events + 1, false);
    return {decays(*device, events, true), decays(*device, events / 3, false), flat, flat};
  }

  std::shared_ptr<detail::Device> device = detail::default_device();
  amplitude::Model model = tangle();
  Likelihood likelihood;
  std::vector<double> values = likelihood.start();
};

/// Six particles with random momenta.
detail::Sample scattered(detail::Device& device, Index events) {
  std::mt19937 random(events);
  std::uniform_real_distribution<double> momentum(-0.3, 0.3);
  std::vector<double> numbers;
  for (Index k = 0; k < 6 * events; ++k) {
    std::array const p{momentum(random), momentum(random), momentum(random) + 0.5};
    numbers.insert(numbers.end(), {std::hypot(0.14, std::hypot(p[0], p[1], p[2])), p[0], p[1], p[2]});
  }
  auto const p4 = detail::allocate_numbers("test", 24 * events);
  copy_to_device(device, numbers, p4.get());
  return {p4, nullptr, 6, events, events, static_cast<double>(events)};
}

/// The classes for vector mesons and formulas, with their shapes floating or fixed.
amplitude::Model vector_model(bool floats) {
  amplitude::Model model;
  for (double const value : {3.0, 0.5, -2.0, 1.0, 1.5, -1.0, 0.7, 0.3, 0.02, 0.1, 0.001, 0.8})
    model.parameters.push_back(
        {std::to_string(model.parameters.size()), value, !floats && model.parameters.size() > 6});
  auto const formula =
      factor("Formula",
             {"barrier(2, breakup(_1, mass(2), mass(3))) * exp(i*_2*mass(10)) / (_1^2 - mass2(23) - i*_2) "
              "+ csqrt(mass(45) - _1) + (_2 + i*costheta(2, 23, 1))^_1 + atan2(_1, px(4)) * erf(_2*mass(34)) + log(_1)",
              "p11", "p7"});
  model.reactions = {
      {"r",
       {"a", "b", "c", "d", "e", "e"},
       {{"s",
         "omega",
         {factor("omegapi_amplitude", {"1", "1", "1", "1", "0", "2", "1", "p7", "p8", "p9", "p10", "30", "0.4"})},
         0},
        {"s",
         "vector",
         {factor("Vec_ps_refl", {"1", "1", "0", "-1", "1"}), factor("OmegaDalitz", {"p7", "p8", "p9", "p10"})},
         2,
         {0, 6}},
        {"s", "formula", {formula}, 4},
        {"t",
         "isobar",
         {factor("ThreePiAngles", {"0", "p7", "1", "1", "1", "0", "1", "1", "1", "-1", "1"}), formula},
         2},
        {"t",
         "matrix",
         {factor("TwoPiAngles", {"p7", "p8", "p10", "p8", "p9", "p10", "p9", "p8", "p9", "p11", "0.4"})},
         4,
         {0, 6}}}}};
  model.penalties = {factor("Formula", {"cos(_1*_2) + _1^4", "p6", "p0"})};
  return model;
}

TEST(Amplitude, VectorClassesAndFormulasHaveExactDerivativesOnAnyDevice) {
  auto const device = detail::default_device();
  auto const flat = scattered(*device, 99);
  for (bool const floats : {true, false})
    for (auto const& limits : devices()) {
      SmallDevice const small(limits);
      auto const model = vector_model(floats);
      Likelihood likelihood(*device, runtime::Ranks(), model, detail::plans_of(model),
                            {{scattered(*device, 301), scattered(*device, 33), flat, flat}});
      ASSERT_EQ(likelihood.linear.has_value(), !floats);
      auto const values = likelihood.start();
      auto const point = likelihood.evaluate(values);
      EXPECT_TRUE(check_likelihood(likelihood, values, point.by_reaction).passed());
      for (std::size_t i = 0; i < (floats ? values.size() : 7); ++i) {
        auto const value_at = [&](double step) {
          auto moved = values;
          moved[i] += step;
          return likelihood.evaluate(moved).at.value;
        };
        double const slope = point.at.gradient[i];
        EXPECT_NEAR(slope, (value_at(1e-7) - value_at(-1e-7)) / 2e-7, 2e-5 * (1 + std::abs(slope))) << i;
      }
    }
}

TEST(Amplitude, HessianForFixedShapesIsThatOfTheGradient) {
  auto const device = detail::default_device();
  auto const flat = scattered(*device, 99);
  auto const model = vector_model(false);
  Likelihood likelihood(*device, runtime::Ranks(), model, detail::plans_of(model),
                        {{scattered(*device, 301), scattered(*device, 33), flat, flat}});
  auto const values = likelihood.start();
  std::vector<std::span<std::complex<double> const>> const integrals{
      likelihood.integration(likelihood.channels[0], amplitude::accepted, values).matrix};
  auto const at = [&](std::size_t i, double step) {
    auto moved = values;
    moved[i] += step;
    return likelihood.linear->evaluate(runtime::Ranks(), moved, integrals);
  };
  auto const hessian = at(0, 0).hessian;
  for (std::size_t i = 0; i < 7; ++i)
    for (std::size_t j = 0; j < 7; ++j)
      EXPECT_NEAR(hessian(i, j), (at(i, 1e-6).gradient[j] - at(i, -1e-6).gradient[j]) / 2e-6,
                  1e-6 * (1 + std::abs(hessian(i, j))));
}

TEST(Amplitude, BootstrapDrawsAsManyEventsAsThereAreOnAnyRanks) {
  auto const counts = amplitude::bootstrap_counts(10'000, 3, {0, 10'000});
  EXPECT_EQ(std::accumulate(counts.begin(), counts.end(), 0.0), 10'000);
  EXPECT_NEAR(static_cast<double>(std::count(counts.begin(), counts.end(), 0.0)), 10'000 / std::exp(1), 150);
  EXPECT_EQ(amplitude::bootstrap_counts(10'000, 3, {9'990, 10}), std::vector(counts.end() - 10, counts.end()));
  EXPECT_NE(amplitude::bootstrap_counts(10'000, 4, {0, 10'000}), counts);
}

TEST(Amplitude, GradientIsThatOfTheValue) {
  Tangle problem(97);
  auto const gradient = problem.likelihood.evaluate(problem.values).at.gradient;
  auto const from_integrals = problem.likelihood.evaluate(problem.values, Likelihood::Wanted::coefficients).at.gradient;
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    auto const value_at = [&](double step) {
      auto moved = problem.values;
      moved[i] += step;
      return problem.likelihood.evaluate(moved).at.value;
    };
    EXPECT_NEAR(gradient[i], (value_at(1e-6) - value_at(-1e-6)) / 2e-6, 1e-6 * (1 + std::abs(gradient[i]))) << i;
    EXPECT_TRUE(i >= 6 || std::abs(from_integrals[i] - gradient[i]) < 1e-9) << i;
  }
}

TEST(Amplitude, AnySizeOnAnyDeviceAgreesWithTheDefinition) {
  for (Index const events : {1, 128, 257, 1031}) {
    std::optional<minimize::Evaluation> first;
    for (auto const& limits : devices()) {
      SmallDevice const small(limits);
      Tangle problem(events);
      auto const point = problem.likelihood.evaluate(problem.values);
      EXPECT_TRUE(check_likelihood(problem.likelihood, problem.values, point.by_reaction).passed()) << events;
      first = first.value_or(point.at);
      for (std::size_t j = 0; j < 14; ++j)
        EXPECT_NEAR(point.at.curvature(13, j), first->curvature(13, j), 1e-9 * (1 + std::abs(first->curvature(13, j))));
    }
  }
}

TEST(Amplitude, CurvatureApproachesTheHessian) {
  amplitude::DalitzBenchmark const benchmark(100'000);
  auto const device = detail::default_device();
  auto const flat = decays(*device, 100'000, false);
  Likelihood likelihood(*device, runtime::Ranks(), benchmark.model, detail::plans_of(benchmark.model),
                        {{decays(*device, 10'000, true), {}, flat, flat}});
  auto const result = likelihood.minimize(likelihood.start(), 20);
  ASSERT_TRUE(result.converged) << result.failure;
  auto const curvature = likelihood.evaluate(result.values).at.curvature;
  for (std::size_t const i : {0, 1, 2, 4, 5, 6, 7}) {
    double product = 0;
    for (std::size_t j = 0; j < 8; ++j) product += curvature(i, j) * result.covariance[8 * j + i] / 2;
    EXPECT_NEAR(product, 1, 0.15) << i;
  }
}

TEST(Amplitude, ChecksRejectWrongResults) {
  Tangle problem(300);
  auto by_reaction = problem.likelihood.evaluate(problem.values).by_reaction;
  for (double const wrong : {by_reaction[0] + 1e-4, std::nan("")})
    EXPECT_FALSE(check_likelihood(problem.likelihood, problem.values, {&wrong, 1}).passed());
  // The kept kinematics no longer belong to this event.
  auto const& p4 = problem.likelihood.channels[0].samples[amplitude::accepted].p4;
  copy_to_device(*problem.device, std::array{1.0}, const_cast<double*>(p4.get()));
  by_reaction = problem.likelihood.evaluate(problem.values).by_reaction;
  EXPECT_FALSE(check_likelihood(problem.likelihood, problem.values, by_reaction).passed());

  minimize::Result result{{0, 0, 0, 0, 1.0, 0.2, 1.5, 0.15}, std::vector(8, 0.001)};
  EXPECT_TRUE(amplitude::DalitzBenchmark::check(result).passed());
  result.values[7] += 0.01;
  EXPECT_FALSE(amplitude::DalitzBenchmark::check(result).passed());
}

TEST(Amplitude, OnlyWhatFloatsIsComputedAgain) {
  auto model = tangle();
  auto const count = [](std::vector<detail::Instruction> const& list, detail::Operation operation) {
    return std::count_if(list.begin(), list.end(), [&](auto const& i) { return i.operation == operation; });
  };
  for (int const i : {6, 7, 8, 9, 10, 11, 12}) model.parameters[i].fixed = true;
  detail::Plan const plan(model, model.reactions[0]);
  EXPECT_EQ(plan.sums_that(true), (detail::Sums{{3, 4, 5}}));
  for (auto const& program : {data_program(plan), yield_program(plan)}) {
    EXPECT_EQ(count(program.each, detail::Operation::kinematics), 0);
    EXPECT_EQ(count(program.each, detail::Operation::shape), 2);  // one resonance in two orderings
  }
  model.parameters[13].fixed = true;
  auto const device = detail::default_device();
  auto const flat = decays(*device, 50, false);
  Likelihood const fixed(*device, runtime::Ranks(), model, detail::plans_of(model), {{flat, {}, flat, flat}});
  EXPECT_FALSE(fixed.channels[0].passes[amplitude::accepted]);
}

TEST(Amplitude, MinimaAreRankedWithoutTheFailures) {
  std::vector<amplitude::Attempt> const attempts{{5, ""}, {1.0005, ""}, {0, "lost"}, {1, ""}, {1.002, ""}};
  auto const minima = rank_minima(attempts);
  ASSERT_EQ(minima.size(), 3U);
  EXPECT_EQ(minima[0].starts, (std::vector<Index>{1, 3}));
  EXPECT_EQ(minima[2].neg2lnL, 5);
}

}  // namespace
}  // namespace granary::test
