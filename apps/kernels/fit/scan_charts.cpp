#include "apps/kernels/fit/scan_charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "apps/kernels/fit/answer.hpp"
#include "io/text/text.hpp"

namespace granary::app::report {
namespace {

constexpr std::size_t most_scanned_parameters = 48;

/// The key and the label of the condition that takes the most values; no key if none varies.
std::pair<char const*, char const*> varying_condition(Json const& answers) {
  std::pair<char const*, char const*> best{"", "file, in the order given"};
  std::size_t most = 1;
  for (auto const& condition :
       {std::pair{"temperature", "temperature (K)"}, {"field", "field (G)"}, {"energy", "energy (keV)"}}) {
    std::set<std::string> values;  // to three digits, since a steady one still wavers
    for (auto const& answer : answers)
      if (double const value = number_in(answer, condition.first); !std::isnan(value))
        values.insert(fmt::format("{:.3g}", value));
    if (values.size() > most) best = condition;
    most = std::max(most, values.size());
  }
  return best;
}

Table scan_table(Json const& answers) {
  Table table{
      "Files of the scan", {"file", "title", "temperature (K)", "field (G)", "reduced statistic", ""}, "llrrrl"};
  for (auto const& answer : answers) {
    if (!answer.is_object()) continue;
    auto const cell = [&](char const* key) {
      return std::isnan(number_in(answer, key)) ? "-" : fmt::format("{:.6g}", number_in(answer, key));
    };
    table.rows.push_back({text_in(answer, "file"), text_in(answer, "title"), cell("temperature"), cell("field"),
                          rate_text(number_in(answer, "reduced_statistic")), shortcoming(answer)});
  }
  return table;
}

/// Those that are free in any fit, in the order of their first appearance.
std::vector<std::string> scanned_parameters(Json const& answers) {
  std::vector<std::string> names;
  for (auto const& answer : answers) {
    if (!answer.contains("parameters")) continue;
    for (auto const& [name, parameter] : answer["parameters"].items())
      if (parameter.is_object() && parameter.value("fixed", Json()) != true && names.size() < most_scanned_parameters &&
          std::find(names.begin(), names.end(), name) == names.end())
        names.push_back(name);
  }
  return names;
}

/// The sound fits, and the failed ones. `key` is that of the condition; without one, the files count from 1.
std::vector<Series> scan_series(Json const& answers, std::string const& name, char const* key) {
  Series sound{"", Series::Look::marks};
  Series failed{"failed", Series::Look::crosses, 1};
  double place = 0;
  for (auto const& answer : answers) {
    double const x = *key != '\0' ? number_in(answer, key) : ++place;
    bool const has_it = answer.contains("parameters") && answer["parameters"].contains(name);
    Json const parameter = has_it ? answer["parameters"][name] : Json::object();
    auto const file = io::excerpt(text_in(answer, "file"), 200);
    if (auto const why = shortcoming(answer); !why.empty() && !std::isnan(x)) {
      failed.points.push_back({x, number_in(parameter, "value"), fmt::format("{}: {}", file, io::excerpt(why, 300))});
    } else if (why.empty() && has_it && parameter.is_object() && parameter.value("fixed", Json()) != true) {
      sound.points.push_back({x, number_in(parameter, "value"), file, number_in(parameter, "error")});
    }
  }
  return {sound, failed};
}

/// A file that was never fitted has no conditions. Its line stands between those of the files before and after it.
std::vector<Rule> rules_of_unfitted(Json const& answers, char const* key) {
  std::vector<Rule> rules;
  for (std::size_t k = 0; k < answers.size() && *key != '\0'; ++k) {
    if (!std::isnan(number_in(answers[k], key)) || shortcoming(answers[k]).empty()) continue;
    auto const nearest = [&](int step) {
      for (auto other = static_cast<Index>(k); other >= 0 && other < std::ssize(answers); other += step)
        if (double const value = number_in(answers[other], key); !std::isnan(value)) return value;
      return std::nan("");
    };
    double const before = nearest(-1);
    double const after = nearest(1);
    auto const file = text_in(answers[k], "file");
    rules.push_back({true, (std::fmin(before, after) + std::fmax(before, after)) / 2,
                     io::excerpt(file.substr(file.rfind('/') + 1), 30) + " failed", true});
  }
  return rules;
}

std::string failures_note(Json const& answers, bool has_rules) {
  auto const failed = std::ssize(answers) - ScanCounts(answers).converged;
  if (failed == 0) return "";
  return fmt::format("{} of the {} files gave no result; the table says why.{}", failed, answers.size(),
                     has_rules ? " A dashed line gives only a file's place among the others." : "");
}

}  // namespace

void add_scan(Page& page, Json const& answers, std::map<std::string, std::string> const& units) {
  auto const [key, label] = varying_condition(answers);
  auto const rules = rules_of_unfitted(answers, key);
  auto const note = failures_note(answers, !rules.empty());
  for (auto const& name : scanned_parameters(answers)) {
    auto const series = scan_series(answers, name, key);
    if (series.front().points.empty() || series.front().points.size() + series.back().points.size() < 2) continue;
    page.add(
        Chart{name + " across the scan",
              note,
              {.label = label, .whole_numbers = *key == '\0'},
              {{{units.contains(name) ? fmt::format("{} ({})", name, units.at(name)) : name}, series, rules, 170}}});
  }
  page.add(scan_table(answers), true);
}

}  // namespace granary::app::report
