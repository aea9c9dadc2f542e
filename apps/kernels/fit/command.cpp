#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "apps/job/same_input.hpp"
#include "apps/kernels/fit/formula_fits.hpp"
#include "apps/kernels/fit/given_points.hpp"
#include "apps/kernels/fit/msr_scan.hpp"
#include "apps/kernels/fit/presenter.hpp"
#include "apps/kernels/fit/row_fits.hpp"
#include "apps/kernels/fit/run_series.hpp"
#include "apps/kernels/fit/warnings.hpp"
#include "io/musr/msr_template.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

bool is_msr(std::string const& path) {
  return io::lower_case(path).ends_with(".msr") || io::lower_case(path).ends_with(".mlog");
}

/// The benchmark, which must also find the values that its histograms were generated with.
Outcome fit_generated_histograms(Job const& job, Index bins) {
  constexpr auto histograms = fit::MuonBenchmark::histograms;
  job.context.ranks.together([&] { fit::require_memory(job.context, static_cast<double>(bins) * histograms); });
  fit::MuonBenchmark benchmark(bins);
  auto const file = std::make_shared<io::FitFile>();
  *file = {std::move(benchmark.problem), {}, {"N0", "phase"}};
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
    Flags all{
        as_input({.names = "FILE",
                  .value = "FILE",
                  .help = "musrfit's .msr files; several make a scan",
                  .take = [this](Flag::Words const& words) { files_ = words; },
                  .most_words = Flag::any_number,
                  .optional = true}),
        text_flag("--msr-out", "FILE", "Write the .msr file with its results here; for several, into this folder",
                  msr_.msr_out),
        as_input(text_flag("--functions", "FILE", "Lines such as Bell(s) = exp(-(s*x)^2/2), for userFcn and formulas",
                           msr_.functions)),
        list_flag("--runs", "FIRST-LAST,...", "Fit each of these runs, with the .msr file as their template", runs_),
        switch_flag("--global", "Fit those runs at once; they share the names that do not end in the run number",
                    msr_.is_global)};
    auto const append = [&](Flags const& more) { all.insert(all.end(), more.begin(), more.end()); };
    append(msr_.fourier.flags());
    append(
        {input_flag("A table as text or .npy, counts, a .Spe file, FILE.root:NAME, HDF5 with /counts and /edges or "
                    "with /x, /y and perhaps /sigma, or an earlier output")});
    append(formula_.flags());
    append({integer_flag("-n", "BINS", "Bins in each of the benchmark's 16 histograms (default: 409600)", bins_, 1000),
            integer_flag("--rows", "FITS", "Time so many generated peak fits of 64 bins instead", rows_, 1),
            precision_flag("Fits run in f64 only", precision_)});
    return all;
  }

  void prepare(runtime::Ranks const& ranks) override {
    auto const stray = std::find_if_not(files_.begin(), files_.end(), is_msr);
    if (stray != files_.end())
      throw InputError(
          fmt::format("'{}' is not a .msr file. Data for a formula go after -i.", io::excerpt(*stray, 200)));
    std::array const is_given{input_.has_value(), !given().empty(), bins_.has_value(), rows_.has_value(),
                              !files_.empty()};
    if (std::count(is_given.begin(), is_given.end(), true) > 1)
      throw InputError("give either -i or -n or --rows or .msr files");
    msr_.inputs = input_ && is_msr(*input_) ? Flag::Words{*input_} : files_;
    if (formula_.is_described() && !msr_.inputs.empty())
      throw InputError(
          "a .msr file describes its whole fit, so the flags for a formula do not go with it. Its own lines and "
          "commands take their place, such as MINOS for --minos and fit for --range");
    if ((formula_.is_described() || msr_.functions) && !input_ && files_.empty() && given().empty())
      throw InputError("there are no data to fit; name them with -i FILE");
    prepare_msr_flags();
    take_histogram_name(ranks);
    for (auto const& written : {output_, profile_})
      if (written && msr_.functions && io::same_file(*written, *msr_.functions))
        throw InputError(*written + ": an output would replace the file of --functions; give it another name");
    if (precision_ == runtime::Precision::f32)
      throw InputError(
          "--precision: fits run in f64 only, since f32 cannot resolve a change of 1 in a sum over many bins");
  }

  Outcome solve(Job const& job) override {
    if (!msr_.inputs.empty()) return msr_.runs.empty() ? fit_msr_files(job, msr_) : fit_run_series(job, msr_);
    auto const file = std::make_shared<io::FitFile>();
    job.context.ranks.together([&] {
      *file = input_ ? chosen_points_of_file(job) : chosen_points_of_arrays(job);
      about_input([&] { prepare_data(*file); });
    });
    for (auto const& warning : data_warnings(*file)) job.context.warn(input_ ? *input_ + ": " + warning : warning);
    return about_input([&] { return formula_.solve(job, file); });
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
  [[nodiscard]] io::FitFile chosen_points_of_file(Job const& job) const {
    auto const reader = [&](io::FitFileOptions options) {
      options.histogram = histogram_;
      return io::read_fit_file(*input_, options);
    };
    auto file = formula_.read(job, reader, runtime::Place::host, msr_.functions);
    about_input([&] { io::choose_points(file); });
    return file;
  }

  [[nodiscard]] io::FitFile chosen_points_of_arrays(Job const& job) const {
    GivenPoints points(given());
    auto const read_to = [&](runtime::Place place) {
      auto const reader = [&](io::FitFileOptions const& options) { return points.read(options, place); };
      return formula_.read(job, reader, place, msr_.functions);
    };
    // An output is written from the host.
    if (!job.output && points.best_place() == runtime::Place::device)
      if (auto file = read_to(runtime::Place::device); points.choose_on_device(file)) return file;
    auto file = read_to(runtime::Place::host);
    io::choose_points(file);
    return file;
  }

  void prepare_msr_flags() {
    if (msr_.msr_out && msr_.inputs.empty()) throw InputError("--msr-out needs a .msr file to fit");
    if (msr_.fourier.are_given() && msr_.inputs.empty()) throw InputError("--fourier needs a .msr file to fit");
    if (msr_.is_global && runs_.empty()) throw InputError("--global needs --runs");
    if (runs_.empty()) return;
    if (msr_.inputs.size() != 1) throw InputError("--runs needs one .msr file, as their template");
    msr_.runs = io::parse_run_list(runs_);
  }

  /// From FILE.root:NAME.
  void take_histogram_name(runtime::Ranks const& ranks) {
    auto const mark = io::lower_case(input_.value_or("")).rfind(".root:");
    if (mark == std::string::npos || std::filesystem::exists(*input_)) return;
    std::size_t const colon = input_->find(':', mark);
    histogram_ = input_->substr(colon + 1);
    input_->resize(colon);
    require_same_files(ranks, {*input_});
  }

  FormulaFit formula_;
  MsrRequest msr_;
  std::string histogram_;
  Flag::Words files_, runs_;
  std::optional<Index> bins_, rows_;
};

}  // namespace

std::unique_ptr<Kernel> fit_command() {
  return std::make_unique<Fit>();
}

}  // namespace granary::app
