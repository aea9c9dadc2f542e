#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/fit_parameters.hpp"
#include "core/fit/detail/driver.hpp"
#include "io/detail/fit_file.hpp"

namespace granary::app {
namespace {

using fit::Statistic;

/// Checks the data against the statistic, and gives counts their errors for chi2.
void prepare_data(io::FitFile& file) {
  bool const poisson = file.problem.statistic == Statistic::poisson;
  for (std::size_t k = 0; k < file.problem.sets.size(); ++k) {
    auto& set = file.problem.sets[k];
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

Json answer_of(fit::Problem const& problem, fit::Run const& run) {
  Json parameters = Json::object();
  for (std::size_t i = 0; i < problem.parameters.size(); ++i) {
    auto const& given = problem.parameters[i];
    double const value = run.result.values[i];
    parameters[given.name] = {{"value", value},
                              {"error", run.result.errors[i]},
                              {"fixed", given.fixed},
                              {"at_limit", !given.fixed && (value == given.lower || value == given.upper)}};
  }
  Json covariance = Json::array();
  auto const n = std::ssize(problem.parameters);
  for (auto row = run.result.covariance.begin(); row != run.result.covariance.end(); row += n)
    covariance.push_back(std::vector(row, row + n));
  return {{"statistic", run.result.minimum},
          {"ndf", run.ndf},
          {"statistic_type", problem.statistic == Statistic::poisson ? "poisson" : "chi2"},
          {"converged", run.result.converged},
          {"passes", run.result.evaluations},
          {"seconds", run.seconds},
          {"parameters", parameters},
          {"covariance", covariance}};
}

class Fit : public Kernel {
 public:
  [[nodiscard]] About about() const override {
    return {"fit",
            "Fit a formula to a histogram or to x-y data, with exact derivatives",
            {"granary fit -n 20000",
             "granary fit -i examples/spectrum.h5 --model 'h*gauss(x,m,s) + b' --start h=100,m=660,s=10,b=10",
             "granary fit -i examples/cooling.csv --columns minutes,celsius,error --model 'room + d*exp(-x/tau)' "
             "--start room=20,d=50,tau=10 --limit tau=0:"}};
  }

 protected:
  Flags own_flags() override {
    return {
        input_flag(
            "Text columns, HDF5 with /counts and /edges or with /x, /y and perhaps /sigma, or an earlier output"),
        text_flag("--model", "FORMULA", "A formula in x; any other name is a parameter", model_),
        list_flag("--start", "A=1,...", "Starting values", parameters_.start),
        list_flag("--fix", "A[=1],...", "Parameters to hold", parameters_.fix),
        list_flag("--limit", "A=0:1,...", "Limits; either end may be left out", parameters_.limit),
        list_flag("--each", "A,...", "Parameters that each data set under /sets has for itself", parameters_.each),
        choice_flag("--statistic", {"poisson", "chi2"}, "Default: poisson for /counts, else chi2", statistic_),
        list_flag("--columns", "X,Y[,SIGMA]", "Of a text file, by number from 1 or by name (default: 1,2)", columns_),
        integer_flag("--skip", "LINES", "Lines to pass over; titles and headers need none", skip_, 0),
        choice_flag("--decimal", {"point", "comma"}, "The decimal mark, where the file leaves it in doubt", decimal_),
        integer_flag("-n", "BINS", "Bins in each of the benchmark's 16 histograms (default: 409600)", bins_, 1000),
        precision_flag("Fits run in f64 only", precision)};
  }

  void validate() const override {
    bool const describes_fit = model_ || statistic_ || text_options() || !parameters_.start.empty() ||
                               !parameters_.fix.empty() || !parameters_.limit.empty() || !parameters_.each.empty();
    if (describes_fit && !input_) throw InputError("there are no data to fit; name them with -i FILE");
    if (input_ && bins_) throw InputError("give either -i or -n");
    if (columns_.size() == 1 || columns_.size() > 3) throw InputError("--columns: X,Y or X,Y,SIGMA is wanted");
    if (precision == runtime::Precision::f32)
      throw InputError(
          "--precision: fits run in f64 only, since f32 cannot resolve a change of 1 in a sum over many bins");
  }

  Outcome compute(Job const& job) override {
    auto const file = std::make_shared<io::FitFile>();
    std::optional<fit::MuonBenchmark> benchmark;
    if (input_) {
      *file = read(job);
    } else {
      Index const bins =
          bins_.value_or(by_size<Index>(20480, fit::MuonBenchmark::default_bins, fit::MuonBenchmark::default_bins));
      fit::require_memory(job.context, static_cast<double>(bins) * fit::MuonBenchmark::histograms);
      benchmark.emplace(bins);
      *file = {std::move(benchmark->problem),
               std::vector<std::vector<double>>(fit::MuonBenchmark::histograms),
               {"N0", "phase"}};
    }
    auto const run = about_input([&] { return fit::run_fit(job.context, file->problem); });

    Outcome result{{run.rate}, answer_of(file->problem, run)};
    if (!run.result.converged) {
      result.problems.push_back({untrusted, "the fit did not converge: " + run.result.failure});
    } else if (benchmark && run.rate.verified() && !benchmark->check(run.result).passed()) {
      result.rates.front().error = benchmark->check(run.result).error;
      result.rates.front().tolerance = benchmark->check(run.result).tolerance;
    }
    for (auto const& [name, parameter] : result.answer["parameters"].items())
      if (parameter["at_limit"] == true)
        job.context.warn(name + " ended on its limit, so the errors are those with it held there");
    result.save = [file, found = run.result](io::hdf5::Node const* output) {
      io::write_fit_file(*output, *file, found);
    };
    return result;
  }

 private:
  [[nodiscard]] std::optional<io::ColumnOptions> text_options() const {
    if (columns_.empty() && !skip_ && !decimal_) return std::nullopt;
    io::ColumnOptions options;
    if (!columns_.empty()) options.columns = columns_;
    options.skip = skip_.value_or(0);
    if (decimal_) options.decimal = decimal_ == "comma" ? ',' : '.';
    return options;
  }

  [[nodiscard]] io::FitFile read(Job const& job) const {
    auto file =
        io::read_fit_file(*input_, text_options(), [&](double points) { fit::require_memory(job.context, points); });
    auto& problem = file.problem;
    if (model_) {
      problem.formula = *model_;
      // An earlier fit's values are a good start for a new model, but what it fixed or limited is not implied.
      for (auto& parameter : problem.parameters) parameter = {parameter.name, parameter.value};
    }
    if (problem.formula.empty())
      throw InputError("a formula is wanted; give one with --model, as in --model 'a*exp(-x/tau)'");
    if (statistic_) problem.statistic = statistic_ == "poisson" ? Statistic::poisson : Statistic::chi2;
    auto flags = parameters_;
    if (flags.each.empty() && !model_) flags.each = file.each;
    file.each = flags.each;
    set_parameters(problem, flags);
    about_input([&] { prepare_data(file); });
    return file;
  }

  std::optional<std::string> model_, statistic_, decimal_;
  ParameterFlags parameters_;
  Flag::Words columns_;
  std::optional<Index> skip_, bins_;
};

}  // namespace

std::unique_ptr<Kernel> fit_command() {
  return std::make_unique<Fit>();
}

}  // namespace granary::app
