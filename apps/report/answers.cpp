#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/answer_text.hpp"
#include "apps/output.hpp"
#include "apps/report/sections.hpp"
#include "io/detail/results.hpp"

namespace granary::app::report {
namespace {

using io::hdf5::Node;
using Tone = Page::Tone;

constexpr std::size_t most_sets = 16, most_scan_spectra = 6;

/// What a solver found, in a sentence; empty for any other answer.
std::pair<Tone, std::string> finding(Json const& answer) {
  auto const number = [&](char const* key) { return number_in(answer, key); };
  bool const failed = answer.value("converged", Json()) == false;
  auto const ended = [&](char const* who) {
    return fmt::format("{} {}", who, failed ? "did not converge" : "converged");
  };
  std::string text;
  if (answer.contains("statuses")) {
    text = fmt::format("{:.0f} of {:.0f} fits converged.", number_in(answer["statuses"], "converged"), number("fits"));
  } else if (answer.contains("statistic")) {
    text =
        fmt::format("{}, with {} of {:.7g} for {:.0f} degrees of freedom, which is {:.4g} for each.", ended("The fit"),
                    text_in(answer, "statistic_type") == "chi2" ? "a chi-square" : "a likelihood ratio",
                    number("statistic"), number("ndf"), number("statistic") / number("ndf"));
  } else if (answer.contains("neg2lnL")) {
    text = fmt::format("{}, at -2 ln L = {:.10g}.",
                       answer.contains("converged") ? ended("The amplitude fit") : "The amplitudes were evaluated",
                       number("neg2lnL"));
  } else if (!std::isnan(number("residual")) && answer.contains("total_iterations")) {
    text = fmt::format("{}: after {:.0f} sweeps the residual is {:.3g}.",
                       answer.contains("converged") ? ended("Jacobi") : "Jacobi ran without a tolerance",
                       number("total_iterations"), number("residual"));
  } else if (!std::isnan(number("energy_end"))) {
    text = fmt::format("In {:.0f} steps the bodies' energy went from {:.6g} to {:.6g}, a change of {:.2g}.",
                       number("steps"), number("energy_start"), number("energy_end"),
                       number("energy_end") - number("energy_start"));
  } else if (answer.value("singular", Json()) == true) {
    return {Tone::bad, "The matrix is singular, so there is no solution to trust."};
  } else if (answer.contains("scaled_residual")) {
    text = fmt::format("The system was solved, with a scaled residual of {:.3g}.", number("scaled_residual"));
  } else if (answer.contains("plaquette")) {
    text = fmt::format("The gauge field's plaquette is {:.8g}.{}", number("plaquette"),
                       failed ? " A solve did not converge." : "");
  }
  return {failed ? Tone::bad : Tone::main, text};
}

/// Names with a value and an error each.
Table estimates_table(std::string const& title, Json const& estimates) {
  auto const rows = parameter_rows(estimates);
  Table table{title, rows.front(), "lrrrrl", {rows.begin() + 1, rows.end()}};
  table.header.front() = "";
  return table;
}

void add_tables(Page& page, Json const& answer, Node const& file) {
  if (answer.contains("fit_fractions")) page.add(estimates_table("Fit fractions", answer["fit_fractions"]));
  if (answer.contains("parameters")) page.add(estimates_table("Parameters", answer["parameters"]));
  Table values{"Values", {"", ""}, "ll"};
  if (file.has("fit") && file["fit"].has_attribute("formula") && !file["fit"].text("formula").empty())
    values.rows.push_back({"formula", file["fit"].text("formula")});
  for (auto const& [key, value] : answer.items())
    if (value.is_primitive()) values.rows.push_back({key, value_text(value)});
  page.add(values);
}

void add_files(Page& page, Json const& answers, std::string const& whose) {
  Table table{
      "Files of the scan", {"file", "title", "temperature (K)", "field (G)", "reduced statistic", ""}, "llrrrl"};
  std::size_t converged = 0;
  for (auto const& answer : answers) {
    if (!answer.is_object()) continue;
    bool const good = answer.value("converged", Json()) == true;
    converged += good ? 1 : 0;
    auto const cell = [&](char const* key) { return value_text(answer.value(key, Json())); };
    table.rows.push_back({text_in(answer, "file"), text_in(answer, "title"), cell("temperature"), cell("field"),
                          rate_text(number_in(answer, "reduced_statistic")),
                          good                         ? ""
                          : answer.contains("failure") ? cell("failure")
                                                       : "did not converge"});
  }
  page.conclude(converged == answers.size() ? Tone::main : Tone::bad,
                fmt::format("{}{} of the scan's {} fits converged.", whose, converged, answers.size()));
  add_scan(page, answers);
  page.add(table);
}

void add_answer(Page& page, std::string const& path, Json const& answer, std::string const& whose) {
  Node const file = io::open_input(path);
  if (auto const [tone, text] = finding(answer); !text.empty()) page.conclude(tone, whose + text);
  if (file.has("checkpoint") && file["checkpoint"].number_or("remaining", 0) > 0)
    page.conclude(Tone::main, fmt::format("{}This is a checkpoint of an unfinished run, after {:.0f} steps.", whose,
                                          file["checkpoint"].number_or("done", 0)));
  if (answer.contains("files")) add_files(page, answer["files"], whose);
  if (page.full()) return;
  // The answer says whose output this is. An output that replaced its input may also hold what other commands wrote.
  if (answer.contains("files") && file.has("files")) {
    auto const groups = io::numbered(file["files"]);
    for (std::size_t k = 0; k < groups.size(); k += (groups.size() + most_scan_spectra - 1) / most_scan_spectra)
      add_fit(page, groups[k], groups[k]["fit"].text("file"), 1);
  }
  if (answer.contains("statistic") && file.has("fit"))
    add_fit(page, file, answer.contains("title") ? text_in(answer, "title") : "Data and model", most_sets);
  if (answer.contains("neg2lnL") && file.has("projections")) add_projections(page, file["projections"]);
  if (answer.contains("total_iterations") && file.has("u")) add_field(page, file);
  if (answer.contains("energy_start") && file.has("position")) add_bodies(page, file, answer);
  if (answer.contains("pion_correlator")) add_correlators(page, answer);
  add_tables(page, answer, file);
}

}  // namespace

double number_in(Json const& object, char const* key) {
  return object.contains(key) && object[key].is_number() ? object[key].get<double>() : std::nan("");
}

std::string text_in(Json const& object, char const* key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

void add_answers(Page& page, Study const& study) {
  bool const several = study.files.size() > 1;
  std::vector<Json> answers(study.files.size());
  std::transform(study.files.begin(), study.files.end(), answers.begin(), stored_answer);
  // The outputs of single .msr files make a scan too.
  Json runs = Json::array();
  std::copy_if(answers.begin(), answers.end(), std::back_inserter(runs),
               [](Json const& answer) { return answer.contains("file"); });
  page.begin("Across the files", true);
  if (runs.size() > 1) add_files(page, runs, "");

  for (std::size_t file = 0; file < answers.size(); ++file) {
    auto const& answer = answers[file];
    std::string const whose = several ? study.paths[file] + ": " : "";
    for (char const* kind : {"failed", "skipped"})
      if (answer.contains(kind) && answer[kind].is_object())
        for (auto const& [kernel, why] : answer[kind].items())
          page.conclude(*kind == 'f' ? Tone::bad : Tone::plain,
                        fmt::format("{}{} {}: {}.", whose, kernel, kind, value_text(why)));
    if (answer.contains("kernels") || answer.contains("ended_by") || answer.contains("microseconds")) continue;
    page.begin(several ? "The answer in " + study.paths[file] : "The answer", true);
    add_answer(page, study.paths[file], answer, whose);
  }
}

}  // namespace granary::app::report
