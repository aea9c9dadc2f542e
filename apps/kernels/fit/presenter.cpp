#include "apps/kernels/fit/presenter.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "apps/kernels/fit/answer.hpp"
#include "apps/kernels/fit/charts.hpp"
#include "apps/kernels/fit/fourier.hpp"
#include "apps/kernels/fit/scan_charts.hpp"
#include "apps/kernels/minimize/correlations.hpp"
#include "apps/kernels/minimize/parameters.hpp"
#include "apps/study/study.hpp"
#include "apps/text/answer_text.hpp"
#include "apps/text/results_text.hpp"
#include "io/results/results.hpp"

namespace granary::app {
namespace {

constexpr std::size_t most_sets = 16, most_scan_spectra = 6;

/// For one fit, or for many rows of fits.
std::string fit_text(Json const& answer) {
  auto rows = value_rows(answer);
  if (answer.contains("statuses"))
    for (auto const& [status, count] : answer["statuses"].items())
      if (count != 0) rows.push_back({"status " + status, value_text(count)});
  return values_text(rows) + parameters_text(answer) + fourier_text(answer);
}

/// For an answer about a `file`, or several `files`: a row for each, with the columns that any of them has.
std::string files_csv(Json const& answer) {
  std::vector<Cells> rows;
  for (auto const& file : without_run_numbers(answer.value("files", Json::array({answer}))))
    rows.push_back(answer_cells(file));
  return csv_with_all_columns(rows);
}

Finding scan_finding(Json const& answers) {
  ScanCounts const counts(answers);
  auto sentence = fmt::format("{} of the scan's {} fits converged", counts.converged, answers.size());
  if (counts.failed > 0) sentence += fmt::format("; {} failed", counts.failed);
  if (counts.unfitted > 0) sentence += fmt::format("; {} could not be read or did not run", counts.unfitted);
  if (counts.unminimised > 0) sentence += fmt::format("; {} did not ask for a minimum", counts.unminimised);
  return {sentence + '.', counts.failed + counts.unfitted > 0};
}

/// Each file's answer, and then how the scan went.
std::string scan_text(Json const& scan) {
  auto const& answers = scan["files"];
  std::string text;
  for (auto const& file : answers)
    if (file.is_object()) text += fit_text(file);
  bool const has_table = scan.contains("table") && ScanCounts(answers).converged > 0;
  return fmt::format("{}\n{}{}\n", text, scan_finding(answers).sentence,
                     has_table ? " Their parameters are in " + text_in(scan, "table") + '.' : "");
}

/// A global fit has its runs under `files` too.
bool is_scan(Json const& answer) {
  return answer.contains("files") && !answer.contains("statistic");
}

/// A few of a scan's spectra, evenly spaced.
void add_scan_spectra(report::Page& page, io::hdf5::Node const& files) {
  auto const groups = io::numbered(files);
  std::size_t const stride = (groups.size() + most_scan_spectra - 1) / most_scan_spectra;
  double const room = page.room_for_bins() / static_cast<double>(std::min(groups.size(), most_scan_spectra));
  for (std::size_t k = 0; k < groups.size(); k += stride)
    report::add_fit(page, groups[k], groups[k]["fit"].text("file"), 1, room);
}

/// That of a single fit, or of a scan's first. The parameters of a run have their units under their stems too.
io::MsrDisplay display_for(io::hdf5::Node const& file, Json const& answer) {
  bool const has_files = file.has("files") && !file["files"].children().empty();
  auto display = report::display_of(has_files ? io::numbered(file["files"]).front() : file);
  for (auto const& run : list_at(answer, "files"))
    if (run.contains("own_names"))
      for (auto const& [name, stem] : run["own_names"].items())
        if (display.units.contains(name)) display.units[value_text(stem)] = display.units[name];
  return display;
}

Table parameters_table(Json const& parameters, std::map<std::string, std::string> const& units) {
  Table table = estimates_table("Parameters", parameters);
  constexpr int after_error = 3;
  table.header.insert(table.header.begin() + after_error, "unit");
  table.alignment.insert(after_error, "l");
  for (auto& row : table.rows)
    row.insert(row.begin() + after_error, units.contains(row.front()) ? units.at(row.front()) : "");
  table.drop_empty_columns();
  return table;
}

class FitPresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override {
    return answer.contains("statistic") || answer.contains("file") || answer.contains("files");
  }

  [[nodiscard]] std::string text(Json const& answer) const override {
    return is_scan(answer) ? scan_text(answer) : fit_text(answer);
  }

  [[nodiscard]] std::string csv(io::Results const& results, Json const& answer) const override {
    return answer.contains("file") || answer.contains("files") ? files_csv(answer) : Presenter::csv(results, answer);
  }

  [[nodiscard]] Finding finding(Json const& answer) const override {
    if (is_scan(answer)) return scan_finding(answer["files"]);
    bool const failed = answer.value("converged", Json()) == false;
    if (answer.contains("statuses"))
      return {fmt::format("{:.0f} of {:.0f} fits converged.", number_in(answer["statuses"], "converged"),
                          number_in(answer, "fits")),
              failed};
    bool const only_evaluated = failed && answer.contains("file") && !answer.contains("failure");
    char const* ending = failed ? "did not converge" : "converged";
    if (only_evaluated) ending = "was not minimised";
    double const statistic = number_in(answer, "statistic");
    double const ndf = number_in(answer, "ndf");
    return {fmt::format("The fit {}, with {} of {:.7g} for {:.0f} degrees of freedom, which is {:.4g} for each.",
                        ending, text_in(answer, "statistic_type") == "chi2" ? "a chi-square" : "a likelihood ratio",
                        statistic, ndf, statistic / ndf),
            (failed && !only_evaluated) || answer.contains("failure")};
  }

  void draw(report::Page& page, io::hdf5::Node const& file, Json const& answer) const override {
    auto const display = display_for(file, answer);
    if (answer.contains("files")) {
      report::add_scan(page, without_run_numbers(answer["files"]), display.units);
      if (file.has("files") && !page.full()) add_scan_spectra(page, file["files"]);
    }
    if (answer.contains("parameters")) page.add(parameters_table(answer["parameters"], display.units));
    auto theory = display.theory;
    if (theory.empty() && file.has("fit") && file["fit"].has_attribute("formula") &&
        !file["fit"].text("formula").empty())
      theory = {file["fit"].text("formula")};
    page.quote("Theory", theory);
    if (answer.contains("statistic") && file.has("fit"))
      report::add_fit(page, file, answer.contains("title") ? text_in(answer, "title") : "Data and model", most_sets,
                      page.room_for_bins());
    report::add_correlations(page, answer);
    Table values = values_table(answer);
    std::map<std::string, char const*> const units{{"temperature", " K"}, {"field", " G"}, {"energy", " keV"}};
    for (auto& row : values.rows)
      if (units.contains(row[0]) && answer[row[0]].is_number()) row[1] += units.at(row[0]);
    page.add(values);
  }

  /// The outputs of single .msr files make a scan too.
  void draw_across_files(report::Page& page, Study const& study) const override {
    Json answers = Json::array();
    std::string first_path;
    for (std::size_t file = 0; file < study.files.size(); ++file) {
      Json answer = stored_answer(study.files[file]);
      if (!answer.contains("file")) continue;
      if (answers.empty()) first_path = study.paths[file];
      answers.push_back(std::move(answer));
    }
    if (answers.size() < 2) return;
    Finding const scan = scan_finding(answers);
    page.conclude(scan.failed ? report::Page::Tone::bad : report::Page::Tone::main, scan.sentence);
    page.begin("Across the files", true);
    report::add_scan(page, answers, report::display_of(io::open_input(first_path)).units);
  }
};

}  // namespace

Presenter const& fit_presenter() {
  static FitPresenter const presenter;
  return presenter;
}

}  // namespace granary::app
