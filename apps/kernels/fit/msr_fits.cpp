#include "apps/kernels/fit/msr_fits.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "apps/job/same_input.hpp"
#include "apps/job/signals.hpp"
#include "apps/kernels/fit/answer.hpp"
#include "apps/kernels/fit/warnings.hpp"
#include "apps/kernels/minimize/parameters.hpp"
#include "core/musr/host/assumptions.hpp"
#include "core/musr/host/commands.hpp"
#include "io/fit/fit_output.hpp"
#include "io/musr/msr_file.hpp"
#include "io/musr/spectra.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

using io::same_file;
using std::filesystem::path;

/// Stops a whole scan, whose output would otherwise still be written.
struct OutputClash : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Leaves the fit that is under way.
struct ScanStopped {
  int signal;
};

/// An output takes the place of the name that its path leads to.
path resolved(path const& name) {
  std::error_code ignored;
  return weakly_canonical(absolute(name), ignored);
}

/// Where each input's results go; empty for nowhere. Refuses what would lose a file.
std::vector<path> destinations(Job const& job, MsrRequest const& request) {
  std::vector<path> all(request.inputs.size());
  for (auto const& input : request.inputs)
    if (job.output && same_file(input, *job.output))
      throw InputError(input + ": the HDF5 output would replace this input; give -o another name");
  if (!request.msr_out) return all;
  bool const is_folder = is_directory(path(*request.msr_out));
  if (!is_folder && all.size() > 1)
    throw InputError(fmt::format("--msr-out: for several inputs a folder is wanted, and {} is none", *request.msr_out));
  std::set<path> inputs;
  std::set<path> outputs;
  for (auto const& input : request.inputs) inputs.insert(resolved(input));
  if (job.output) outputs.insert(resolved(*job.output));
  for (std::size_t k = 0; k < all.size(); ++k) {
    all[k] = is_folder ? *request.msr_out / path(request.inputs[k]).filename() : path(*request.msr_out);
    if (is_folder && inputs.contains(resolved(all[k])))
      throw InputError(fmt::format("--msr-out would replace the input {}; name another folder, or that file itself",
                                   all[k].string()));
    if (!outputs.insert(resolved(all[k])).second)
      throw InputError(fmt::format("--msr-out: two outputs would both be {}", all[k].string()));
    if (job.writes_files) io::OutputFile::require_writable(all[k]);
  }
  return all;
}

struct Fitted {
  musr::Fit fit;
  std::string text;  ///< of the updated .msr file
  Json answer;
};

Json answer_of(std::string const& input, io::MsrFile const& file, musr::Spectrum const& first, musr::Fit const& fit) {
  auto const condition = [&](char const* name) {
    return first.constants.contains(name) ? Json(first.constants.at(name)) : Json();
  };
  Json answer{
      {"file", input}, {"title", file.setup.title}, {"temperature", condition("T0")}, {"field", condition("B")}};
  if (first.constants.contains("En")) answer["energy"] = condition("En");
  answer.update(fit_answer(fit.problem, fit.run));
  answer["converged"] = fit.minimised && fit.run.result.converged;
  answer["verified"] = fit.run.rate.verified();
  if (!fit.run.rate.verified()) answer["failure"] = "its statistic failed verification";
  if (!fit.failure.empty()) answer["failure"] = fit.failure;
  if (!file.without_effect.empty()) answer["without_effect"] = fmt::format("{}", fmt::join(file.without_effect, " "));
  for (std::size_t i = 0; i < fit.minos.size(); ++i)
    answer["parameters"][fit.problem.parameters[i].name].update(
        {{"minos_lower", fit.minos[i].lower}, {"minos_upper", fit.minos[i].upper}});
  answer["differences"] = fit.differences;
  return answer;
}

/// Collective. Rank 0 decides, since it writes the outputs.
void require_no_clash(Job const& job, std::string const& input, std::vector<std::string> const& data_files,
                      path const& destination) {
  std::string clash;
  for (auto const& data : data_files)
    if ((!destination.empty() && same_file(data, destination)) || (job.output && same_file(data, *job.output)))
      clash = fmt::format("{}: an output would replace its data file {}", input, data);
  clash = job.context.ranks.broadcast(clash);
  if (!clash.empty()) throw OutputClash(clash);
}

/// Collective.
Fitted fit_file(Job const& job, std::string const& input, path const& destination, bool is_alone) {
  std::string text;
  job.context.ranks.together([&] { text = io::read_text(input); });
  try {
    io::MsrFile file;
    io::Spectra spectra;
    job.context.ranks.together([&] {
      file = io::parse_msr(std::move(text));
      spectra = io::read_spectra(file.setup, input, [&](double points) { fit::require_memory(job.context, points); });
    });
    if (job.context.ranks.size() > 1) require_same_files(job.context.ranks, spectra.files);
    for (auto const& warnings : {file.warnings, musr::assumption_warnings(file.setup, spectra.runs)})
      for (auto const& warning : warnings) job.context.warn(fmt::format("{}: {}", input, warning));
    require_no_clash(job, input, spectra.files, destination);
    Fitted result{
        musr::run_commands(job.context, file.setup, spectra.runs, is_alone ? catch_stop_signals : nullptr), {}, {}};
    result.text = io::updated_msr(file, result.fit);
    result.answer = answer_of(input, file, spectra.runs.front(), result.fit);
    return result;
  } catch (InputError const& error) {
    throw InputError(fmt::format("{}: {}", input, error.what()));
  }
}

void save(io::hdf5::Node const& group, Fitted& fitted) {
  auto const& fit = fitted.fit;
  io::write_fit(group, {std::move(fitted.fit.problem), {}, {}, {}}, fit.run.result);
  group["fit"].set_text("file", fitted.answer["file"]);
  group["fit"].set_text("msr", fitted.text);
  std::vector<double> ends;
  for (auto const& interval : fit.minos) ends.insert(ends.end(), {interval.lower, interval.upper});
  if (!ends.empty()) group["fit"].store("minos", ends, {std::ssize(fit.minos), 2});
}

/// Adds a file's remarks and problems, and writes its .msr file if the fit can be trusted.
void add_to_outcome(Job const& job, Fitted& fitted, path const& destination, Outcome& outcome) {
  auto const& fit = fitted.fit;
  auto const input = fitted.answer["file"].get<std::string>();
  outcome.rates.push_back(fit.run.rate);
  if (fit.stop_signal != 0)
    outcome.problems.push_back(
        stopped_by(fit.stop_signal, fit.minimised ? "The minimum and the finished MINOS errors are kept; the other "
                                                    "parameters have only their parabolic errors."
                                                  : "The values of the last minimum are kept, without errors."));
  auto const doubts = fit.minimised ? minimum_warnings(fit.problem, fit.run) : std::vector<std::string>();
  for (auto const& warnings : {fit.warnings, limit_warnings(fitted.answer), doubts})
    for (auto const& warning : warnings) job.context.warn(fmt::format("{}: {}", input, warning));
  for (auto const& difference : fit.differences) job.context.warn("differs from musrfit in " + difference);
  if (!fit.failure.empty() && fit.stop_signal == 0)
    outcome.problems.push_back({untrusted, fmt::format("{}: {}", input, fit.failure)});
  if (destination.empty() || !job.writes_files) return;
  if (!fit.failure.empty() || !fit.run.rate.verified()) {
    job.context.warn(fmt::format("{} is not written, since the fit cannot be trusted", destination.string()));
    return;
  }
  try {
    io::write_text_file(destination, fitted.text);
  } catch (ResourceError const& error) {
    outcome.problems.push_back({impossible, error.what()});
    fitted.answer["failure"] = error.what();
  }
}

/// Fits the files in turn. There may be only one.
class Scan {
 public:
  Scan(Job const& job, MsrRequest const& request)
      : job_(job), each_(job), inputs_(request.inputs), is_scan_(inputs_.size() > 1) {
    job.context.ranks.together([&] { outputs_ = destinations(job, request); });
    each_.context.progress = [this](std::string const& what, double done) { report_progress(what, done); };
  }
  Scan(Scan const&) = delete;
  Scan& operator=(Scan const&) = delete;

  Outcome run() {
    try {
      while (files_.size() < inputs_.size()) fit_next();
    } catch (ScanStopped const& stop) {
      outcome_.problems.push_back(
          stopped_by(stop.signal, fmt::format("The results of the first {} of {} files are kept; go on from {}.",
                                              files_.size(), inputs_.size(), inputs_[files_.size()])));
      while (files_.size() < inputs_.size()) add_unfitted("the scan was stopped before this fit had ended");
    }
    outcome_.answer = is_scan_ ? scan_answer(files_) : files_.front();
    outcome_.save = [kept = kept_, is_scan = is_scan_](io::hdf5::Node const& file) {
      for (auto& [k, fitted] : *kept) save(is_scan ? file.add_group(fmt::format("files/{}", k)) : file, fitted);
    };
    return std::move(outcome_);
  }

 private:
  void fit_next() {
    std::size_t const k = files_.size();
    report_progress("reading", 0);
    try {
      Fitted fitted = fit_file(each_, inputs_[k], outputs_[k], !is_scan_);
      if (is_scan_ && !hears_signals_) catch_stop_signals();  // from now on there is something to keep
      hears_signals_ = is_scan_;
      add_to_outcome(job_, fitted, outputs_[k], outcome_);
      files_.push_back(fitted.answer);
      if (!job_.output) return;
      each_.context.budget.host -= static_cast<double>(3 * sizeof(double) * fitted.fit.problem.bins());
      kept_->emplace(k, std::move(fitted));
    } catch (OutputClash const& clash) {
      throw InputError(clash.what());
    } catch (InputError const& error) {
      if (!is_scan_) throw;
      give_up(bad_input, error.what());
    } catch (runtime::TooLarge const& error) {
      if (!is_scan_) throw;
      give_up(impossible, fmt::format("{}: {}", inputs_[k], error.what()));
    }
  }

  void give_up(Status status, std::string const& why) {
    outcome_.problems.push_back({status, why});
    add_unfitted(why);
  }

  void add_unfitted(std::string const& why) {
    files_.push_back({{"file", inputs_[files_.size()]}, {"converged", false}, {"failure", why}});
  }

  /// Collective: a fit reports each pass on all ranks, so this is also where a signal stops it.
  void report_progress(std::string const& what, double done) const {
    std::size_t const k = files_.size();
    if (!is_scan_) return job_.context.progress(fmt::format("{}, in {}", what, inputs_[k]), done);
    // A file's commands each count from 0, so only whole files tell the time that is left.
    job_.context.progress(fmt::format("scan, file {} of {}, {}: {}", k + 1, inputs_.size(), inputs_[k], what),
                          static_cast<double>(k) / static_cast<double>(inputs_.size()));
    if (int const signal = hears_signals_ ? job_.context.stop_signal() : 0; signal != 0) throw ScanStopped{signal};
  }

  Job const& job_;
  Job each_;  ///< for one file, with the memory that the earlier ones leave
  std::vector<std::string> const& inputs_;
  bool is_scan_;
  bool hears_signals_ = false;
  std::vector<path> outputs_;
  Json files_ = Json::array();  ///< the answers so far
  std::shared_ptr<std::map<std::size_t, Fitted>> kept_ = std::make_shared<std::map<std::size_t, Fitted>>();
  Outcome outcome_;
};

}  // namespace

Outcome fit_msr_files(Job const& job, MsrRequest const& request) {
  return Scan(job, request).run();
}

}  // namespace granary::app
