#include "core/musr/host/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace granary::musr {
namespace {

Setup started_from(Setup setup, std::vector<double> const& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    auto& parameter = setup.parameters[i];
    if (!parameter.fixed) parameter.value = std::clamp(values[i], parameter.lower, parameter.upper);
  }
  return setup;
}

/// One minimisation over this part of each range, with what the commands fix before their first.
Setup over_early_times(Setup setup, std::vector<Spectrum> const& spectra, double part) {
  for (std::size_t k = 0; k < spectra.size(); ++k) {
    Range& range = *setup.runs[k].range;
    Selection const all = select(spectra[k], range);
    double const last = static_cast<double>(all.first) + std::max(part * static_cast<double>(all.count), 10.0);
    range.end = {Bound::From::zero, spectra[k].first_time + last * spectra[k].step};
  }
  auto const is_fix = [](Command const& command) { return command.kind == Command::Kind::fix; };
  setup.commands.erase(std::find_if_not(setup.commands.begin(), setup.commands.end(), is_fix), setup.commands.end());
  setup.commands.push_back({Command::Kind::minimize, 0});
  return setup;
}

class Attempts {
 public:
  Attempts(runtime::Context const& context, Setup const& setup, std::vector<Spectrum> const& spectra)
      : context_(context), setup_(without_minos(setup)), spectra_(spectra) {}

  /// It takes the place of the best so far if its statistic is lower by `margin`, or about as low where only it is
  /// sound.
  void start_from(std::vector<double> const& values, double margin) {
    auto found = attempt(started_from(setup_, values));
    if (!found) return;
    double needed = margin;
    if (best_ && is_sound(*found) != is_sound(*best_)) needed = is_sound(*found) ? -4 : 4;
    if (!best_ || found->run.result.minimum < best_->run.result.minimum - needed) best_ = std::move(found);
  }

  void lengthen_from(std::vector<double> values) {
    if (std::any_of(spectra_.begin(), spectra_.end(), [](Spectrum const& one) { return !one.x.empty(); })) return;
    for (double const part : {1.0 / 32, 1.0 / 16, 1.0 / 8, 1.0 / 4, 1.0 / 2})
      if (auto const found = attempt(over_early_times(started_from(setup_, values), spectra_, part));
          found && is_sound(*found))
        values = found->run.result.values;
    // Among so many tries, one may well fit the noise a little better.
    start_from(values, 4);
  }

  [[nodiscard]] bool is_doubtful() const {
    if (!best_ || !is_sound(*best_)) return true;
    auto const ndf = static_cast<double>(best_->run.ndf);
    return best_->run.result.minimum > ndf + 2 * std::sqrt(2 * ndf);
  }

  std::optional<Fit> take_best() { return std::move(best_); }

 private:
  /// Nothing if the model is undefined at the start, or has too few points.
  [[nodiscard]] std::optional<Fit> attempt(Setup const& setup) const {
    try {
      return run_commands(context_, setup, spectra_);
    } catch (InputError const&) {
      return std::nullopt;
    }
  }

  runtime::Context const& context_;
  Setup setup_;
  std::vector<Spectrum> const& spectra_;
  std::optional<Fit> best_;
};

std::map<std::string, std::size_t> numbers_by_name(std::vector<minimize::Parameter> const& parameters) {
  std::map<std::string, std::size_t> numbers;
  for (auto const& parameter : parameters) numbers.try_emplace(parameter.name, numbers.size());
  return numbers;
}

}  // namespace

bool is_sound(Fit const& fit) {
  return fit.failure.empty() && !fit.is_aliased;
}

Setup without_minos(Setup setup) {
  for (auto& command : setup.commands)
    if (command.kind == Command::Kind::minos) command.kind = Command::Kind::minimize;
  return setup;
}

Fit fit_from_best_start(runtime::Context const& context, Setup const& setup, std::vector<Spectrum> const& spectra,
                        std::vector<double> const& earlier) {
  auto const has = [&](Command::Kind kind) {
    return std::any_of(setup.commands.begin(), setup.commands.end(), [&](auto const& c) { return c.kind == kind; });
  };
  if (!has(Command::Kind::minimize) && !has(Command::Kind::minos)) return run_commands(context, setup, spectra);
  Attempts attempts(context, setup, spectra);
  if (!earlier.empty()) attempts.start_from(earlier, 0);
  attempts.start_from({}, 0.01);
  attempts.lengthen_from(earlier);
  if (!earlier.empty() && attempts.is_doubtful()) attempts.lengthen_from({});
  auto best = attempts.take_best();
  if (!best) return run_commands(context, setup, spectra);  // for its complaint
  if (!has(Command::Kind::minos) || !best->failure.empty()) return std::move(*best);
  return run_commands(context, started_from(setup, best->run.result.values), spectra);
}

Setup joined_setup(std::vector<Setup> const& setups) {
  Setup joined = setups.front();
  joined.runs.clear();
  for (auto& command : joined.commands) {
    command.parameters.clear();
    if (command.ranges.size() > 1) command.ranges.clear();
  }
  auto numbers = numbers_by_name(joined.parameters);
  for (auto const& own : setups) {
    std::vector<std::size_t> in_joined;
    for (auto const& parameter : own.parameters) {
      auto const [place, is_new] = numbers.try_emplace(parameter.name, numbers.size());
      if (is_new) joined.parameters.push_back(parameter);
      in_joined.push_back(place->second);
    }
    for (auto const& run : own.runs) joined.runs.emplace_back(run).in_joined_setup = in_joined;
    for (std::size_t k = 0; k < own.commands.size(); ++k) {
      auto const& ranges = own.commands[k].ranges;
      auto& command = joined.commands[k];
      for (std::size_t const i : own.commands[k].parameters) command.parameters.push_back(in_joined[i]);
      if (ranges.size() > 1) command.ranges.insert(command.ranges.end(), ranges.begin(), ranges.end());
    }
  }
  if (joined.parameters.size() > fit::most_parameters)
    throw InputError(fmt::format("these runs have {} parameters together, but a fit may have {}",
                                 joined.parameters.size(), fit::most_parameters));
  return joined;
}

Fit part_of_joined_fit(Fit const& joined, Setup const& own, std::size_t first_block) {
  Fit part;
  part.minimised = joined.minimised;
  part.failure = joined.failure;
  part.differences = joined.differences;
  part.run.rate = joined.run.rate;
  auto const first = joined.problem.sets.begin() + static_cast<Index>(first_block);
  part.problem.sets.assign(first, first + std::ssize(own.runs));
  part.problem.refinement = joined.problem.refinement;
  auto const numbers = numbers_by_name(joined.problem.parameters);
  auto const& all = joined.run.result;
  auto& result = part.run.result;
  for (auto const& parameter : own.parameters) {
    std::size_t const i = numbers.at(parameter.name);
    if (std::count(all.held_at_zero.begin(), all.held_at_zero.end(), i) > 0)
      result.held_at_zero.push_back(result.values.size());
    for (auto const& idle : all.idle)
      if (idle.parameter == i) result.idle.push_back({result.values.size(), idle.cause});
    part.problem.parameters.push_back(joined.problem.parameters[i]);
    result.values.push_back(all.values[i]);
    result.errors.push_back(all.errors[i]);
    if (!joined.run.minos.empty()) part.run.minos.push_back(joined.run.minos[i]);
    for (auto const& other : own.parameters)
      result.covariance.push_back(all.covariance[i * numbers.size() + numbers.at(other.name)]);
  }
  result.converged = all.converged;
  auto const recomputed = fit::check_statistic(part.problem, result.values, 0);
  result.minimum = recomputed.statistic - recomputed.skipped_cost;
  part.run.ndf = part.problem.ndf();
  return part;
}

}  // namespace granary::musr
