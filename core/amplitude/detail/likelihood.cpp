#include "core/amplitude/detail/likelihood.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/minimize/host/gradients.hpp"
#include "core/runtime/host/stopwatch.hpp"

namespace granary::amplitude::detail {
namespace {

using Tables = std::vector<std::vector<double>>;
using Slopes = decltype(Integration::slopes);

void require_events(Channel const& channel) {
  auto const& [observed, sideband, simulated, thrown] = channel.samples;
  auto const refuse = [&](std::string const& what) {
    throw InputError(fmt::format("reaction {} has {}", channel.plan.reaction->name, what));
  };
  if (observed.total == 0) refuse("no data events");
  if (!channel.plan.reaction->integrals && simulated.total == 0) refuse("no accepted events");
  if (!(channel.generated_events() > 0)) refuse("no generated events");
  if (sideband.total_weight < 0)
    refuse(fmt::format("background weights that add up to {:g}; what is to be subtracted must be positive",
                       sideband.total_weight));
  if (!(channel.signal() > 0))
    refuse(fmt::format("no signal: the data weigh {:g} and the background {:g}", observed.total_weight,
                       sideband.total_weight));
}

/// The sum of w ln N.
double shift_of(Sample const& sample) {
  return sample.total > 0 ? sample.total_weight * std::log(sample.total) : 0;
}

Integration read_integration(Channel const& channel, Tables const& tables) {
  auto const& plan = channel.plan;
  std::size_t const n = plan.waves.size();
  double const events = channel.generated_events();
  Integration result{{}, std::vector<std::complex<double>>(n * n), Slopes(n + 1)};
  for (std::size_t s = 0; s < plan.sums.size(); ++s) {
    auto const& sum = plan.sums[s];
    auto const entry = [&](std::size_t i, std::size_t j) { return tables[1 + s][i * 2 * sum.size() + j] / events; };
    for (std::size_t i = 0; i < 2 * sum.size(); i += 2)
      for (std::size_t j = 0; j < 2 * sum.size(); j += 2)
        result.matrix[sum[i / 2] * n + sum[j / 2]] = {entry(i, j) + entry(i + 1, j + 1),
                                                      entry(i + 1, j) - entry(i, j + 1)};
  }
  auto output = channel.integral_program.outputs.begin();
  auto sum = tables.front().begin();
  for (std::size_t k = 0; k <= n; ++k) {
    if (k == 0 ? plan.shape_parameters.empty() : !plan.waves[k - 1].floats) continue;
    ++sum;
    for (auto const& slope : output->slopes) result.slopes[k][slope.first] = *sum++ / events;
    ++output;
  }
  return result;
}

/// Fisher's information, from the products of the events' g = grad ln I. With m = grad ln mu it is the sum of
/// w (g - m)(g - m), for the distribution, and a multiple of m m, for the yield. That multiple is large enough to keep
/// steps short whether mu is too large or too small.
void add_curvature(Channel const& channel, Tables const& sums, Sloped const& mu, minimize::Symmetric& curvature) {
  std::vector<int> free;
  std::vector<double> m;
  for (auto const& slope : channel.data_program.outputs.front().slopes) {
    free.push_back(slope.first);
    m.push_back(mu.gradient[slope.first] / mu.value);
  }
  double const information = channel.yield_terms(mu.value).information;
  double const* const g = sums[0].data() + 1;
  for (std::size_t i = 0; i < free.size(); ++i)
    for (std::size_t j = 0; j <= i; ++j)
      curvature.add(free[i], free[j],
                    2 * (sums[1][i * free.size() + j] - g[i] * m[j] - m[i] * g[j] + information * m[i] * m[j]));
}

}  // namespace

Channel::Channel(Plan given, Samples events)
    : plan(std::move(given)),
      samples(std::move(events)),
      data_program(detail::data_program(plan)),
      yield_program(plan.shape_parameters.empty() ? Program() : detail::yield_program(plan)),
      integral_program(detail::integral_program(plan)) {}

double Channel::generated_events() const {
  auto const& given = plan.reaction->integrals;
  return static_cast<double>(given ? given->generated_events : samples[generated].total);
}

double Channel::neg2lnL(double logarithms, double yield) const {
  auto const n = static_cast<double>(samples[data].total);
  double const b = samples[background].total_weight;
  double const norm = b == 0 ? yield : (n - b) * std::log(yield) + (yield + b) - n * std::log(yield + b);
  return -2 * (logarithms - shift_of(samples[data]) + shift_of(samples[background]) - norm);
}

Channel::YieldTerms Channel::yield_terms(double yield) const {
  auto const n = static_cast<double>(samples[data].total);
  double const b = samples[background].total_weight;
  double const expected = yield + b;
  return {b == 0 ? 1 : (n - b) / yield + 1 - n / expected,
          b == 0 ? 0 : n / (expected * expected) - (n - b) / (yield * yield),
          signal() + std::pow(yield / expected, 2) * std::max(expected, samples[data].total_weight)};
}

Sloped yield_of(Plan const& plan, Sums const& sums, std::span<std::complex<double> const> integrals,
                std::span<double const> values) {
  Sloped yield{0, std::vector<double>(values.size())};
  auto const add = [&](Value by, double slope) {
    if (by.parameter >= 0) yield.gradient[by.parameter] += slope;
  };
  for (auto const& sum : sums)
    for (int const a : sum) {
      std::complex<double> overlap;
      for (int const b : sum)
        overlap += std::conj(plan.waves[b].coefficient(values)) * integrals[a * plan.waves.size() + b];
      auto const& wave = plan.waves[a];
      double const scale = wave.scale.at(values);
      double const unscaled = (std::complex(wave.re.at(values), wave.im.at(values)) * overlap).real();
      yield.value += scale * unscaled;
      add(wave.scale, 2 * unscaled);
      add(wave.re, 2 * scale * overlap.real());
      add(wave.im, -2 * scale * overlap.imag());
    }
  return yield;
}

Likelihood::Likelihood(Device& device, runtime::Ranks ranks, Model const& model, std::vector<Plan> plans,
                       std::vector<Samples> const& samples)
    : device(device), ranks(ranks), model(model), penalties_(model) {
  bool const is_linear = LinearLikelihood::suits(model, plans);
  std::vector<Channel const*> all;
  for (std::size_t r = 0; r < plans.size(); ++r) {
    Channel& channel = channels.emplace_back(std::move(plans[r]), samples[r]);
    require_events(channel);
    all.push_back(&channel);
    if (is_linear) continue;
    for (Role const role : {data, background})
      if (channel.samples[role].total > 0)
        channel.passes[role].emplace(device, channel.data_program, channel.samples[role]);
    if (!channel.plan.shape_parameters.empty())
      channel.passes[accepted].emplace(device, channel.yield_program, channel.samples[accepted]);
  }
  if (is_linear) linear.emplace(device, all);
}

std::vector<double> Likelihood::start() const {
  std::vector<double> values(model.parameters.size());
  std::transform(model.parameters.begin(), model.parameters.end(), values.begin(),
                 [](auto const& p) { return p.value; });
  return values;
}

Integration const& Likelihood::integration(Channel& channel, Role role, std::span<double const> values, bool slopes) {
  auto& known = channel.integrations[role];
  if (auto const& given = channel.plan.reaction->integrals; given && !known)
    known = {{}, role == accepted ? given->accepted : given->generated, Slopes(channel.plan.waves.size() + 1)};
  std::vector<double> at;
  at.reserve(channel.plan.shape_parameters.size());
  for (int const parameter : channel.plan.shape_parameters) at.push_back(values[parameter]);
  if (known && known->at == at && (!slopes || at.empty())) return *known;
  auto& pass = channel.integrators[role];
  if (!pass) pass.emplace(device, channel.integral_program, channel.samples[role]);
  pass->start(values);
  known = read_integration(channel, pass->finish(ranks));
  known->at = at;
  return *known;
}

Sloped Likelihood::expected_yield(Channel& channel, std::span<double const> values, bool from_integrals) {
  auto const& plan = channel.plan;
  if (from_integrals) return yield_of(plan, plan.sums, integration(channel, accepted, values).matrix, values);
  // The integrals of sums whose shapes are fixed never grow old.
  Sums const fixed = plan.sums_that(false);
  auto const& known = channel.integrations[accepted];
  auto const row = channel.passes[accepted]->finish(ranks).front();
  if (!fixed.empty() && !known) integration(channel, accepted, values);
  Sloped yield = yield_of(plan, fixed, known ? std::span(known->matrix) : std::span<std::complex<double>>(), values);
  auto sum = row.begin();
  yield.value += *sum++ / channel.generated_events();
  for (auto const& slope : channel.yield_program.outputs.front().slopes)
    yield.gradient[slope.first] += *sum++ / channel.generated_events();
  return yield;
}

// A density's zero at a background event would be a minimum without a floor, so the guarded steps fit the data alone.
bool Likelihood::needs_pass(Role role, Wanted wanted) const {
  return role == data || (role == background ? !is_guarded_ : wanted != Wanted::coefficients);
}

void Likelihood::add_reaction(Channel& channel, std::span<double const> values, Wanted wanted, Point& point) {
  Tables sums = channel.passes[data]->finish(ranks);
  if (channel.passes[background] && needs_pass(background, wanted)) {
    Tables const subtracted = channel.passes[background]->finish(ranks);
    for (std::size_t t = 0; t < sums.size(); ++t) sums[t] = minimize::difference(sums[t], subtracted[t]);
  }
  Sloped const mu = expected_yield(channel, values, wanted == Wanted::coefficients || !channel.passes[accepted]);
  point.by_reaction.push_back(channel.neg2lnL(sums[0][0], mu.value));
  point.at.value += point.by_reaction.back();
  point.yield += mu.value;

  double const by_yield = channel.yield_terms(mu.value).slope;
  auto sum = sums[0].begin() + 1;  // the derivatives follow the value
  for (auto const& slope : channel.data_program.outputs.front().slopes) {
    point.at.gradient[slope.first] += 2 * (by_yield * mu.gradient[slope.first] - *sum);
    ++sum;
  }
  if (wanted == Wanted::curvature) add_curvature(channel, sums, mu, point.at.curvature);
}

Likelihood::Point Likelihood::evaluate_passes(std::span<double const> values, Wanted wanted) {
  for (Channel& channel : channels)
    for (Role const role : {data, background, accepted})
      if (channel.passes[role] && needs_pass(role, wanted))
        channel.passes[role]->start(values, wanted != Wanted::curvature, is_guarded_ && role == data);
  Point point{{0, std::vector<double>(values.size()), minimize::Symmetric(values.size())}, {}};
  for (Channel& channel : channels) add_reaction(channel, values, wanted, point);
  penalties_.add(values, point.at);
  return point;
}

Likelihood::Point Likelihood::evaluate_linear(std::span<double const> values) {
  std::vector<std::span<std::complex<double> const>> integrals;
  integrals.reserve(channels.size());
  for (Channel& channel : channels) integrals.emplace_back(integration(channel, accepted, values).matrix);
  auto [by_reaction, yield, gradient, fisher, exact] = linear->evaluate(ranks, values, integrals);
  Point point{{std::accumulate(by_reaction.begin(), by_reaction.end(), 0.0), std::move(gradient),
               minimize::Symmetric(values.size())},
              std::move(by_reaction),
              yield};
  penalties_.add(values, point.at, &exact);
  for (std::size_t i = 0; i < values.size(); ++i)
    for (auto const& [j, entry] : point.at.curvature.row(i)) fisher(i, j) += entry;
  point.at.curvature = curvature_for_steps(fisher, exact, model.parameters).sparse();
  latest_hessian_ = {std::vector(values.begin(), values.end()), std::move(exact)};
  return point;
}

Likelihood::Point Likelihood::evaluate(std::span<double const> values, Wanted wanted) {
  runtime::Stopwatch const watch;
  ++calls;
  Point point = linear ? evaluate_linear(values) : evaluate_passes(values, wanted);
  if (wanted == Wanted::curvature) {
    ++whole_calls;
    whole_call_seconds += watch.seconds();  // the sums have arrived, so the device is done
  }
  return point;
}

// Only a step in a shape needs a pass over the simulated events. It also gives the entries that mix both kinds.
minimize::Symmetric Likelihood::hessian(std::span<double const> values, std::span<double const> below,
                                        std::span<double const> above) {
  if (linear) {
    if (!std::ranges::equal(values, latest_hessian_.first)) evaluate(values);
    return latest_hessian_.second.sparse();
  }
  std::vector<bool> is_shape(values.size());
  for (Channel const& channel : channels)
    for (int const parameter : channel.plan.shape_parameters) is_shape[parameter] = true;
  minimize::Symmetric whole(values.size());
  for (bool const shapes : {false, true}) {
    std::vector<double> end(above.begin(), above.end());
    for (std::size_t i = 0; i < end.size(); ++i)
      if (is_shape[i] != shapes) end[i] = below[i];
    auto const part = minimize::differenced_gradient(
        [&](std::span<double const> moved) {
          return evaluate(moved, shapes ? Wanted::gradient : Wanted::coefficients).at;
        },
        values, below, end);
    for (std::size_t i = 0; i < part.size(); ++i)
      for (auto const& [j, entry] : part.row(i))
        if (j <= i && (is_shape[i] || is_shape[j]) == shapes)
          whole.add(i, j, (is_shape[i] == is_shape[j] ? 1 : 2) * entry);
  }
  return whole;
}

}  // namespace granary::amplitude::detail
