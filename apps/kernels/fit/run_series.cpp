#include "apps/kernels/fit/run_series.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/kernels/fit/answer.hpp"
#include "apps/kernels/fit/msr_scan.hpp"
#include "apps/kernels/fit/series_table.hpp"
#include "core/musr/host/run_model.hpp"
#include "core/musr/host/series.hpp"
#include "core/runtime/host/numbers.hpp"
#include "io/musr/msr_template.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

io::MsrTemplate read_template(Job const& job, std::string const& path) {
  std::optional<io::MsrTemplate> read;
  job.context.ranks.together([&] {
    auto text = io::read_text(path);
    io::about(path, [&] { read.emplace(io::parse_msr(std::move(text))); });
  });
  return std::move(*read);
}

class RunSeries {
 public:
  RunSeries(Job const& job, MsrRequest const& request)
      : job_(job),
        request_(request),
        origin_(request.inputs.front()),
        template_(read_template(job, origin_)),
        folder_(request.msr_out.value_or(origin_.stem().string() + "-runs")),
        table_(folder_ / "parameters.csv") {
    for (Index const run : request.runs) destinations_.push_back(folder_ / template_.file_name_for(origin_, run));
    job.context.ranks.together([&] { prepare_folder(); });
    if (auto const lines = template_.lines_of_other_runs(); !lines.empty())
      job.context.warn(fmt::format("{}: {}: this is another run than {}, so it is the same in all fits",
                                   origin_.string(), musr::lines_text(lines), template_.own_run()));
  }

  Outcome run() {
    Outcome outcome = request_.is_global ? fit_all_at_once() : fit_in_turn();
    outcome.answer["table"] = table_.string();
    auto& files = outcome.answer["files"];
    for (std::size_t k = 0; k < files.size(); ++k) files[k]["run"] = request_.runs[k];
    auto const write = [ranks = job_.context.ranks, table = table_](Outcome const& judged, std::string const& path) {
      ranks.together([&] {
        if (!ranks.is_root()) return;
        auto const earlier = is_regular_file(table) ? io::read_text(table) : "";
        io::write_text_file(path, series_table(judged.answer["files"], earlier));
      });
    };
    // Like the .msr files beside it, it has the runs that did converge even where others failed.
    if (ScanCounts(files).converged > 0) outcome.extra_outputs.push_back({table_, write, /*is_status_report=*/true});
    return outcome;
  }

 private:
  void prepare_folder() const {
    std::error_code failure;
    if (job_.writes_files) create_directories(folder_, failure);
    if (failure) throw ResourceError(fmt::format("cannot make the folder {}: {}", folder_.string(), failure.message()));
    auto all = destinations_;
    all.push_back(table_);
    require_destinations(job_, request_, all, false);
    if (job_.writes_files) copy_functions();
  }

  /// The runs' files need them too. A file of the user's own in that place is left as it is.
  void copy_functions() const {
    std::string const mark = "# A copy for the .msr files in this folder, which granary fit --runs replaces.\n";
    auto const source = function_file_for(template_.file().setup, request_, origin_);
    auto const copy = folder_ / musr::usual_function_file;
    if (!source || (exists(copy) && !io::read_text(copy).starts_with(mark))) return;
    if (auto const text = io::read_text(*source); !text.starts_with(mark) || !exists(copy))
      io::write_text_file(copy, mark + text);
  }

  [[nodiscard]] LoadedMsr load(Job const& job, std::size_t k) const {
    auto loaded =
        load_msr(job, request_, destinations_[k], template_.text_for(request_.runs[k]), origin_, destinations_[k]);
    warn_of_assumptions(job, loaded);
    return loaded;
  }

  [[nodiscard]] Fitted finished(Job const& job, std::size_t k, LoadedMsr const& loaded, musr::Fit fit) const {
    Fitted fitted = with_answer(job, request_, loaded, std::move(fit));
    auto title = fmt::format("Fit of run {}", request_.runs[k]);
    for (auto const& [key, unit] : {std::pair{"temperature", "K"}, {"field", "G"}, {"energy", "keV"}})
      if (double const value = number_in(fitted.answer, key); !std::isnan(value))
        title += fmt::format(", {:.5g} {}", value, unit);
    fitted.answer["title"] = title;
    auto const& in_template = template_.file().setup.parameters;
    for (std::size_t i = 0; i < in_template.size(); ++i)
      if (auto const stem = template_.stem_of(in_template[i].name))
        fitted.answer["own_names"][loaded.file.setup.parameters[i].name] =
            stem->substr(0, stem->find_last_not_of("_-") + 1);
    fitted.text = io::moved_msr(fitted.text, loaded.file.setup, origin_, folder_, title);
    return fitted;
  }

  /// From the last run that converged.
  musr::Fit fit_next(Job const& job, LoadedMsr const& loaded) {
    auto fit = io::about(loaded.name, [&] {
      return musr::fit_from_best_start(job.context, loaded.file.setup, loaded.spectra.runs, earlier_);
    });
    if (musr::is_sound(fit)) earlier_ = fit.run.result.values;
    return fit;
  }

  Outcome fit_in_turn() {
    auto const fit = [this](Job const& job, std::size_t k) {
      auto const loaded = load(job, k);
      return finished(job, k, loaded, fit_next(job, loaded));
    };
    return run_scan(job_, {{destinations_.begin(), destinations_.end()}, destinations_, fit});
  }

  /// Each run is first fitted alone. A parameter starts from the median of the runs that have it and converged.
  std::vector<double> start_for(musr::Setup const& joined, std::vector<LoadedMsr> const& runs) {
    std::map<std::string, std::vector<double>> found;
    for (LoadedMsr quick : runs) {
      quick.file.setup = musr::without_minos(quick.file.setup);
      auto const fit = fit_next(job_, quick);
      for (std::size_t i = 0; i < fit.problem.parameters.size() && musr::is_sound(fit); ++i)
        found[fit.problem.parameters[i].name].push_back(fit.run.result.values[i]);
    }
    std::vector<double> start;
    start.reserve(joined.parameters.size());
    for (auto const& parameter : joined.parameters)
      start.push_back(found.contains(parameter.name) ? runtime::median(found[parameter.name]) : parameter.value);
    return start;
  }

  Outcome fit_all_at_once() {
    std::vector<LoadedMsr> runs;
    std::vector<musr::Setup> setups;
    std::vector<musr::Spectrum> spectra;
    double points = 0;
    for (std::size_t k = 0; k < destinations_.size(); ++k) {
      auto const& loaded = runs.emplace_back(load(job_, k));
      for (auto const& spectrum : loaded.spectra.runs) points += static_cast<double>(spectrum.y.size());
      job_.context.ranks.together([&] { fit::require_memory(job_.context, 2 * points); });
      setups.push_back(loaded.file.setup);
      spectra.insert(spectra.end(), loaded.spectra.runs.begin(), loaded.spectra.runs.end());
    }
    auto const joined = io::about(origin_, [&] { return musr::joined_setup(setups); });
    if (joined.parameters.size() == setups.front().parameters.size() && runs.size() > 1)
      job_.context.warn(fmt::format("{}: no parameter's name ends in {}, so the runs share them all", origin_.string(),
                                    template_.own_run()));
    auto const start = start_for(joined, runs);
    auto const whole = std::make_shared<Fitted>();
    whole->fit = io::about(origin_, [&] { return musr::fit_from_best_start(job_.context, joined, spectra, start); });
    whole->text = template_.file().text;
    whole->answer = {{"file", origin_.string()}, {"title", joined.title}};
    whole->answer.update(msr_fit_answer(whole->fit));
    Outcome outcome;
    add_remarks(job_, *whole, outcome);
    Json files = Json::array();
    for (std::size_t k = 0; k < runs.size(); ++k) {
      std::size_t const first_block = k * setups[k].runs.size();
      Fitted own = finished(job_, k, runs[k], musr::part_of_joined_fit(whole->fit, setups[k], first_block));
      write_msr(job_, own, destinations_[k], outcome);
      for (char const* key : {"passes", "seconds"}) own.answer.erase(key);
      files.push_back(own.answer);
      whole->fourier.request = own.fourier.request;
      for (auto& [set, spectrum] : own.fourier.of_sets) whole->fourier.of_sets[first_block + set] = std::move(spectrum);
    }
    outcome.answer = whole->answer;
    if (!whole->fourier.of_sets.empty()) outcome.answer["fourier"] = whole->fourier.answer();
    outcome.answer.update(scan_answer(files));
    outcome.save = [whole](io::hdf5::Node const& file) { save_fitted(file, *whole); };
    outcome.hand_over = [whole](Products& products) { hand_over_fitted(products, "", *whole); };
    return outcome;
  }

  Job const& job_;
  MsrRequest const& request_;
  std::filesystem::path origin_;
  io::MsrTemplate template_;
  std::filesystem::path folder_, table_;
  std::vector<std::filesystem::path> destinations_;
  std::vector<double> earlier_;
};

}  // namespace

Outcome fit_run_series(Job const& job, MsrRequest const& request) {
  try {
    return RunSeries(job, request).run();
  } catch (OutputClash const& clash) {
    throw InputError(clash.what());
  }
}

}  // namespace granary::app
