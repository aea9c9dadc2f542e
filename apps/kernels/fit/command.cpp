#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "apps/job/table_flags.hpp"
#include "apps/kernels/fit/answer.hpp"
#include "apps/kernels/fit/msr_fits.hpp"
#include "apps/kernels/fit/parameter_flags.hpp"
#include "apps/kernels/fit/presenter.hpp"
#include "apps/kernels/fit/row_fits.hpp"
#include "apps/kernels/fit/warnings.hpp"
#include "apps/kernels/minimize/parameters.hpp"
#include "io/fit/fit_output.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

using fit::Statistic;

/// Checks the data against the statistic, and gives counts their errors for chi2.
void prepare_data(io::FitFile& file) {
  for (std::size_t k = 0; k < file.problem.sets.size(); ++k) {
    auto& set = file.problem.sets[k];
    bool const poisson = (set.model ? set.model->statistic : file.problem.statistic) == Statistic::poisson;
    bool const counts = poisson || (!file.edges[k].empty() && set.sigma.empty());
    if (poisson && !set.sigma.empty())
      throw InputError("the data have a sigma, which the Poisson statistic cannot use");
    for (std::size_t i = 0; i < set.y.size(); ++i) {
      if (counts && set.y[i] < 0)
        throw InputError(fmt::format("{} has the count {}, but none can be negative", file.place(k, i), set.y[i]));
      if (!set.sigma.empty() && !(set.sigma[i] > 0))
        throw InputError(fmt::format("{} has the sigma {}, but it must be above 0", file.place(k, i), set.sigma[i]));
    }
    if (!counts || poisson) continue;
    for (double const count : set.y) set.sigma.push_back(std::sqrt(std::max(count, 1.0)));
    file.derived_sigma = true;
  }
}

bool is_msr(std::string const& path) {
  return io::lower_case(path).ends_with(".msr") || io::lower_case(path).ends_with(".mlog");
}

Outcome single_fit_outcome(Job const& job, std::shared_ptr<io::FitFile> const& file, fit::Run const& run) {
  Outcome result{{run.rate}, fit_answer(file->problem, run)};
  if (!run.result.converged) result.problems.push_back({untrusted, "the fit did not converge: " + run.result.failure});
  for (auto const& warnings : {limit_warnings(result.answer), minimum_warnings(file->problem, run)})
    for (auto const& warning : warnings) job.context.warn(warning);
  result.save = [file, found = run.result](io::hdf5::Node const& output) { io::write_fit(output, *file, found); };
  return result;
}

/// The benchmark, which must also find the values that its histograms were generated with.
Outcome fit_generated_histograms(Job const& job, Index bins) {
  constexpr auto histograms = fit::MuonBenchmark::histograms;
  job.context.ranks.together([&] { fit::require_memory(job.context, static_cast<double>(bins) * histograms); });
  fit::MuonBenchmark benchmark(bins);
  auto const file = std::make_shared<io::FitFile>();
  *file = {std::move(benchmark.problem), std::vector<std::vector<double>>(histograms), {"N0", "phase"}};
  auto run = fit::run_fit(job.context, file->problem);
  if (run.result.converged && run.rate.verified())
    if (auto const check = benchmark.check(run.result); !check.passed()) {
      run.rate.error = check.error;
      run.rate.tolerance = check.tolerance;
    }
  return single_fit_outcome(job, file, run);
}

class Fit : public Kernel {
 public:
  Fit()
      : Kernel({.divides_among_ranks = true,
                .sweep_sizes = doubling_sizes(1 << 10, 1 << 21),
                .presenter = &fit_presenter()}) {}

  [[nodiscard]] About about() const override {
    return {"fit",
            "Fit a formula to histograms or x-y data, or run musrfit's .msr files",
            {"granary fit -n 20000", "granary fit examples/precession.msr",
             "granary fit -i examples/spectrum.h5 --model 'h*gauss(x,m,s) + b' --start h=100,m=660,s=10,b=10",
             "granary fit -i examples/cooling.csv --columns minutes,celsius,error --model 'room + d*exp(-x/tau)' "
             "--start room=20,d=50,tau=10 --limit tau=0:"}};
  }

 protected:
  Flags own_flags() override {
    return {
        as_input({.names = "FILE",
                  .value = "FILE",
                  .help = "musrfit's .msr files; several make a scan",
                  .take = [this](Flag::Words const& words) { files_ = words; },
                  .most_words = Flag::any_number,
                  .optional = true}),
        text_flag("--msr-out", "FILE", "Write the .msr file with its results here; for a scan, into this folder",
                  msr_out_),
        input_flag(
            "Text columns, HDF5 with /counts and /edges or with /x, /y and perhaps /sigma, or an earlier output"),
        text_flag("--model", "FORMULA", "A formula in x; any other name is a parameter", model_),
        list_flag("--start", "A=1,...", "Starting values", parameters_.start),
        list_flag("--fix", "A[=1],...", "Parameters to hold", parameters_.fix),
        list_flag("--limit", "A=0:1,...", "Limits; either end may be left out", parameters_.limit),
        list_flag("--each", "A,...", "Parameters that each data set under /sets has for itself", parameters_.each),
        choice_flag("--statistic", {"poisson", "chi2"}, "Default: poisson for /counts, else chi2", statistic_),
        list_flag("--columns", "X,Y[,SIGMA]", "Of a text file, by number from 1 or by name (default: 1,2)", columns_),
        table_.skip_flag(),
        table_.decimal_flag(),
        integer_flag("-n", "BINS", "Bins in each of the benchmark's 16 histograms (default: 409600)", bins_, 1000),
        integer_flag("--rows", "FITS", "Time so many generated peak fits of 64 bins instead", rows_, 1),
        precision_flag("Fits run in f64 only", precision_)};
  }

  void prepare(runtime::Ranks const& /*ranks*/) override {
    bool const describes_fit = model_ || statistic_ || text_options() || !parameters_.start.empty() ||
                               !parameters_.fix.empty() || !parameters_.limit.empty() || !parameters_.each.empty();
    auto const stray = std::find_if_not(files_.begin(), files_.end(), is_msr);
    if (stray != files_.end())
      throw InputError(
          fmt::format("'{}' is not a .msr file. Data for a formula go after -i.", io::excerpt(*stray, 200)));
    std::array const is_given{input_.has_value(), bins_.has_value(), rows_.has_value(), !files_.empty()};
    if (std::count(is_given.begin(), is_given.end(), true) > 1)
      throw InputError("give either -i or -n or --rows or .msr files");
    if (describes_fit && !msr_inputs().empty())
      throw InputError("a .msr file describes its whole fit, so the flags for a formula do not go with it");
    if (describes_fit && !input_) throw InputError("there are no data to fit; name them with -i FILE");
    if (msr_out_ && msr_inputs().empty()) throw InputError("--msr-out needs a .msr file to fit");
    if (columns_.size() == 1 || columns_.size() > 3) throw InputError("--columns: X,Y or X,Y,SIGMA is wanted");
    if (precision_ == runtime::Precision::f32)
      throw InputError(
          "--precision: fits run in f64 only, since f32 cannot resolve a change of 1 in a sum over many bins");
  }

  Outcome solve(Job const& job) override {
    if (!msr_inputs().empty()) return fit_msr_files(job, {msr_inputs(), msr_out_});
    auto const file = std::make_shared<io::FitFile>();
    job.context.ranks.together([&] { *file = read(job); });
    for (auto const& warning : data_warnings(*file)) job.context.warn(fmt::format("{}: {}", *input_, warning));
    if (file->rows > 0) return about_input([&] { return fit_file_rows(job, std::move(*file)); });
    return single_fit_outcome(job, file, about_input([&] { return fit::run_fit(job.context, file->problem); }));
  }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    if (rows_) return fit_generated_rows(job, *rows_);
    constexpr Index usual_bins = fit::MuonBenchmark::default_bins;
    return fit_generated_histograms(job, bins_.value_or(problem.by_size<Index>(20480, usual_bins, usual_bins)));
  }

  Outcome sweep_point(Job const& job, SweepPoint const& point) override {
    constexpr int passes = 20;
    Outcome result = fit_generated_histograms(job, point.size);
    auto& rate = result.rates.front();
    auto const bins = static_cast<double>(point.size * fit::MuonBenchmark::histograms);
    rate.cost = {.real_bytes = rate.bytes, .real_flops = rate.flops};
    describe_job(rate, {fmt::format("{} passes", passes), "bins", passes * bins / 1e9, 2 * bins * sizeof(double), 0});
    return result;
  }

 private:
  [[nodiscard]] Flag::Words msr_inputs() const { return input_ && is_msr(*input_) ? Flag::Words{*input_} : files_; }

  [[nodiscard]] std::optional<io::ColumnOptions> text_options() const {
    if (columns_.empty() && !table_.are_given()) return std::nullopt;
    auto options = table_.options();
    if (!columns_.empty()) options.columns = columns_;
    return options;
  }

  [[nodiscard]] io::FitFile read(Job const& job) const {
    auto file = io::read_fit_file(*input_, text_options(), [&](double rows, double points) {
      if (rows > 0) {
        fit::require_row_memory(job.context, rows, points);
      } else {
        fit::require_memory(job.context, points);
      }
    });
    if (!columns_.empty()) file.has_third_column = false;  // the user has chosen
    auto& problem = file.problem;
    if (model_) {
      problem.formula = *model_;
      // An earlier fit's values are a good start for a new model, but what it fixed or limited is not implied.
      for (auto& parameter : problem.parameters) parameter = {parameter.name, parameter.value};
      for (auto& set : problem.sets) set = {std::move(set.x), std::move(set.y), std::move(set.sigma), {}};
      problem.uncounted = 0;
    }
    bool const from_msr = problem.sets.front().model.has_value();
    if (from_msr && (statistic_ || !parameters_.each.empty()))
      throw InputError("the output of a .msr file takes --statistic and --each only with a new --model");
    if (file.rows > 0 && !parameters_.each.empty())
      throw InputError("--each: every row has its own parameters already");
    std::erase_if(file.row_starts, [&](auto const& entry) { return parameters_.gives_value(entry.first); });
    if (problem.formula.empty() && !from_msr)
      throw InputError("a formula is wanted; give one with --model, as in --model 'a*exp(-x/tau)'");
    if (statistic_) problem.statistic = statistic_ == "poisson" ? Statistic::poisson : Statistic::chi2;
    auto flags = parameters_;
    if (flags.each.empty() && !model_) flags.each = file.each;
    file.each = flags.each;
    set_parameters(problem, flags);
    about_input([&] { prepare_data(file); });
    return file;
  }

  std::optional<std::string> model_, statistic_, msr_out_;
  TableFlags table_;
  ParameterFlags parameters_;
  Flag::Words files_, columns_;
  std::optional<Index> bins_, rows_;
};

}  // namespace

std::unique_ptr<Kernel> fit_command() {
  return std::make_unique<Fit>();
}

}  // namespace granary::app
