#include "apps/kernels/amplitude/bins.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/job/signals.hpp"
#include "apps/kernels/amplitude/bin_table.hpp"

namespace granary::app {
namespace {

/// Its warnings and progress name the cfg.
Job job_of_bin(Job const& whole, std::string const& path, std::size_t bin, std::size_t bins) {
  Job job = whole;
  job.context.warn = [&whole, path](std::string const& text) {
    whole.context.warn(text.starts_with(path) ? text : path + ": " + text);
  };
  job.context.progress = [=, &whole](std::string const& what, double part) {
    whole.context.progress(path + ", " + what, (static_cast<double>(bin) + part) / static_cast<double>(bins));
  };
  return job;
}

void write_waves(io::hdf5::Node const& group, BinTable const& table) {
  std::vector<double> masses;
  std::vector<double> intensities;
  for (auto const& bin : table.bins) {
    masses.insert(masses.end(), {bin.mass_low, bin.mass_high});
    for (auto const& [value, error] : bin.intensities) intensities.insert(intensities.end(), {value, error});
  }
  group.set_text("names", fmt::format("{}", fmt::join(table.waves, " ")));
  group.store("mass", masses, {std::ssize(table.bins), 2});
  group.store("intensity", intensities, {std::ssize(table.bins), std::ssize(table.waves), 2});
}

/// The rate that stands for all: one that failed its verification, or else that of the most events.
void keep_rate(Outcome& whole, Measurement const& rate) {
  auto& kept = whole.rates;
  if (kept.empty() || (kept[0].verified() && (!rate.verified() || std::stoll(rate.size) > std::stoll(kept[0].size))))
    kept = {rate};
}

}  // namespace

Outcome fit_bins(Job const& job, std::span<CfgInput const> inputs, amplitude::Settings settings,
                 std::optional<std::string> const& seed_file) {
  std::vector<AmplitudeOutputs> outputs;
  for (auto const& [path, config] : inputs)
    outputs.emplace_back(*config, settings, seed_file, std::filesystem::path(path).parent_path());
  job.context.ranks.together([&] {
    if (job.writes_files) AmplitudeOutputs::check(outputs, job.output, job.context.warn);
  });
  settings.finds_masses = true;

  Outcome whole{.answer = {{"cfgs", Json::array()}}, .is_written_without_rates = true};
  std::vector<std::function<void(io::hdf5::Node const&)>> saves;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    auto const& path = inputs[k].path;
    Json& answer = whole.answer["cfgs"].emplace_back(Json{{"cfg", path}});
    auto& save = saves.emplace_back([](io::hdf5::Node const&) {});
    auto const fail = [&](Status status, std::exception const& error) {
      answer["converged"] = false;
      whole.problems.push_back({status, path + ": " + error.what()});
    };
    int signal = 0;
    try {
      auto [outcome, masses, stop_signal] =
          fit_checked_cfg(job_of_bin(job, path, k, inputs.size()), inputs[k], settings, outputs[k]);
      answer.update({{"mass_low", masses.low}, {"mass_high", masses.high}});
      answer.update(outcome.answer);
      answer.erase("covariance");  // the output files have it
      for (auto const& [status, message] : outcome.problems)
        whole.problems.push_back({status, fmt::format("{}: {}", path, message)});
      keep_rate(whole, outcome.rates.front());
      save = std::move(outcome.save);
      signal = stop_signal;
    } catch (InputError const& error) {
      fail(bad_input, error);
    } catch (ResourceError const& error) {
      fail(impossible, error);
    }
    catch_stop_signals();
    if (signal == 0) signal = job.context.stop_signal();
    if (signal == 0 || k + 1 == inputs.size()) continue;
    whole.problems.push_back(
        stopped_by(signal, fmt::format("The first {} of {} cfgs are kept.", k + 1, inputs.size())));
    break;
  }
  whole.csv = [answer = whole.answer] { return bins_csv(answer); };
  whole.save = [saves, table = BinTable(whole.answer)](io::hdf5::Node const& file) {
    write_waves(file.add_group("waves"), table);
    for (std::size_t k = 0; k < saves.size(); ++k) saves[k](file.add_group(fmt::format("cfgs/{}", k)));
  };
  return whole;
}

}  // namespace granary::app
