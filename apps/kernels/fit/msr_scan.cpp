#include "apps/kernels/fit/msr_scan.hpp"

#include <fmt/format.h>

#include <set>

#include "apps/job/signals.hpp"
#include "apps/kernels/fit/answer.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

using std::filesystem::path;

/// Leaves the fit that is under way.
struct ScanStopped {
  int signal;
};

/// An output takes the place of the name that its path leads to.
path resolved(path const& name) {
  std::error_code ignored;
  return weakly_canonical(absolute(name), ignored);
}

/// Where each input's results go; empty for nowhere.
std::vector<path> destinations(Job const& job, MsrRequest const& request) {
  std::vector<path> all(request.inputs.size());
  bool const is_folder = request.msr_out && is_directory(path(*request.msr_out));
  if (request.msr_out && !is_folder && all.size() > 1)
    throw InputError(fmt::format("--msr-out: for several inputs a folder is wanted, and {} is none", *request.msr_out));
  for (std::size_t k = 0; k < all.size() && request.msr_out; ++k)
    all[k] = is_folder ? *request.msr_out / path(request.inputs[k]).filename() : path(*request.msr_out);
  require_destinations(job, request, all, !is_folder);
  return all;
}

/// Fits the files in turn. There may be only one.
class Scan {
 public:
  Scan(Job const& job, ScanPlan const& plan)
      : job_(job), each_(job), plan_(plan), inputs_(plan.names), is_scan_(plan.is_scan) {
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
      for (auto& [k, fitted] : *kept) save_fitted(is_scan ? file.add_group(fmt::format("files/{}", k)) : file, fitted);
    };
    outcome_.hand_over = [kept = kept_, is_scan = is_scan_](Products& products) {
      for (auto& [k, fitted] : *kept) hand_over_fitted(products, is_scan ? fmt::format("files/{}/", k) : "", fitted);
    };
    return std::move(outcome_);
  }

 private:
  void fit_next() {
    std::size_t const k = files_.size();
    report_progress("reading", 0);
    try {
      Fitted fitted = plan_.fit(each_, k);
      if (is_scan_ && !hears_signals_) catch_stop_signals();  // from now on there is something to keep
      hears_signals_ = is_scan_;
      add_remarks(job_, fitted, outcome_);
      write_msr(job_, fitted, plan_.destinations[k], outcome_);
      files_.push_back(fitted.answer);
      if (!job_.output && !job_.hands_over) return;
      each_.context.budget.host -=
          static_cast<double>(3 * sizeof(double) * fitted.fit.problem.bins()) + fitted.fourier.bytes();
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
  ScanPlan const& plan_;
  std::vector<std::string> const& inputs_;
  bool is_scan_;
  bool hears_signals_ = false;
  Json files_ = Json::array();  ///< the answers so far
  std::shared_ptr<std::map<std::size_t, Fitted>> kept_ = std::make_shared<std::map<std::size_t, Fitted>>();
  Outcome outcome_;
};

}  // namespace

Outcome run_scan(Job const& job, ScanPlan const& plan) {
  return Scan(job, plan).run();
}

void require_destinations(Job const& job, MsrRequest const& request, std::vector<path> const& all,
                          bool may_replace_input) {
  std::set<path> inputs;
  std::set<path> outputs;
  for (auto const& input : request.inputs) {
    if (job.output && io::same_file(input, *job.output))
      throw InputError(input + ": the HDF5 output would replace this input; give -o another name");
    inputs.insert(resolved(input));
  }
  if (job.output) outputs.insert(resolved(*job.output));
  for (auto const& destination : all) {
    if (destination.empty()) continue;
    if (!may_replace_input && inputs.contains(resolved(destination)))
      throw InputError(fmt::format("--msr-out would replace the input {}; name another folder{}", destination.string(),
                                   request.runs.empty() ? ", or that file itself" : ""));
    if (!outputs.insert(resolved(destination)).second)
      throw InputError(fmt::format("--msr-out: two outputs would both be {}", destination.string()));
    if (job.writes_files) io::OutputFile::require_writable(destination);
  }
}

Outcome fit_msr_files(Job const& job, MsrRequest const& request) {
  ScanPlan plan{request.inputs, {}, {}, request.inputs.size() > 1};
  job.context.ranks.together([&] { plan.destinations = destinations(job, request); });
  plan.fit = [&](Job const& each, std::size_t k) {
    auto const& input = request.inputs[k];
    std::string text;
    each.context.ranks.together([&] { text = io::read_text(input); });
    auto const loaded = load_msr(each, request, input, std::move(text), input, plan.destinations[k]);
    warn_of_assumptions(each, loaded);
    auto fit = io::about(input, [&] {
      return musr::run_commands(each.context, loaded.file.setup, loaded.spectra.runs,
                                plan.is_scan ? nullptr : catch_stop_signals);
    });
    return with_answer(each, request, loaded, std::move(fit));
  };
  return run_scan(job, plan);
}

}  // namespace granary::app
