#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "core/musr/host/commands.hpp"
#include "io/musr/msr_file.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

/// A step of 0 would fix a parameter, so one that ended on its limit keeps the step that it had. Where MINOS
/// failed on either side, the line has the parabolic error.
std::string parameter_line(std::string_view old, musr::Fit const& fit, std::size_t i) {
  auto const comment = old.substr(std::min(old.find('#'), old.size()));
  auto const fields = with_plain_spaces(old.substr(0, old.size() - comment.size()));
  auto const words = split(fields, " \t");
  auto const& parameter = fit.problem.parameters[i];
  double const value = fit.run.result.values[i];
  double const error = fit.run.result.errors[i];
  if (std::isnan(error) || (parameter.fixed && value == parse_number(words[2]))) return std::string(old);

  bool const has_minos = !fit.run.minos.empty() && fit.run.minos[i].lower < 0 && !std::isnan(fit.run.minos[i].upper);
  double const step = has_minos ? fit.run.minos[i].lower : error;
  int const decimals = step == 0 ? 0 : std::max(0, 2 - static_cast<int>(std::floor(std::log10(std::abs(step)))));
  auto const rounded = [&](double number) {
    return decimals > 30 ? fmt::format("{}", number) : fmt::format("{:.{}f}", number, decimals);
  };
  double const shown = parse_number(rounded(value)).value_or(value);
  bool const exact = step == 0 || shown < parameter.lower || shown > parameter.upper;
  auto line = fmt::format(
      "{:>9} {:<11} {:<9} {:<9} {:<11}", words[0], words[1], exact ? fmt::format("{}", value) : rounded(value),
      step == 0 ? std::string(words[3]) : rounded(step), has_minos ? rounded(fit.run.minos[i].upper) : "none");
  for (std::size_t k = 5; k < words.size(); ++k) line += fmt::format(" {:<7}", words[k]);
  line.resize(line.find_last_not_of(' ') + 1);
  return comment.empty() ? line : fmt::format("{}  {}", line, comment);
}

}  // namespace

std::string updated_msr(MsrFile const& file, musr::Fit const& fit) {
  std::string const end = file.text.find("\r\n") != std::string::npos ? "\r\n" : "\n";
  auto const& sets = fit.problem.sets;
  bool const likelihood = std::any_of(sets.begin(), sets.end(),
                                      [](auto const& set) { return set.model->statistic == fit::Statistic::poisson; });
  double const value = fit.run.result.minimum;
  std::time_t const now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  auto const statistic = fmt::format(
      "STATISTIC --- {0:%Y-%m-%d %H:%M:%S}{1}  {2} = {3:.1f}, NDF = {4}, {2}/NDF = {5:.6f}{1}", local, end,
      likelihood ? "maxLH" : "chisq", value, fit.run.ndf, value / static_cast<double>(std::max<Index>(fit.run.ndf, 1)));
  std::string text;
  std::size_t parameter = 0;
  auto const& old = file.statistic_lines;
  for (Lines lines(file.text); auto const line = lines.next();) {
    if (std::binary_search(old.begin(), old.end(), lines.number())) {
      text += lines.number() == old.front() ? statistic : "";
    } else if (parameter < file.parameter_lines.size() && lines.number() == file.parameter_lines[parameter]) {
      text += parameter_line(*line, fit, parameter++) + end;
    } else {
      text += std::string(*line) + end;
    }
  }
  return old.empty() ? text + end + std::string(63, '#') + end + statistic : text;
}

}  // namespace granary::io
