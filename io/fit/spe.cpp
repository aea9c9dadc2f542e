#include "io/fit/spe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <granary/error.hpp>
#include <map>

#include "io/text/text.hpp"

namespace granary::io {
namespace {

struct SpeWord {
  std::string_view text;
  Index line;
};
using SpeSections = std::map<std::string, std::vector<SpeWord>>;

/// The words of the sections that matter.
SpeSections sections_of(std::string_view text) {
  SpeSections sections;
  std::vector<SpeWord>* open = nullptr;
  for (Lines lines(text); auto const line = lines.next();) {
    if (auto const head = trimmed(*line); head.starts_with('$')) {
      auto const name = upper_case(trimmed(head.substr(0, head.find(':'))));
      if (name == "$DATA" && sections.contains(name))
        throw InputError(
            fmt::format("line {}: a second spectrum begins; save each in a file of its own", lines.number()));
      open = name == "$DATA" || name == "$MCA_CAL" || name == "$ENER_FIT" ? &sections[name] : nullptr;
    } else if (open != nullptr) {
      for (auto const word : split(*line, " \t")) open->push_back({word, lines.number()});
      if (std::ssize(*open) > SpeSpectrum::most_channels + 2)
        throw InputError(fmt::format("a spectrum may have {} channels", SpeSpectrum::most_channels));
    }
  }
  return sections;
}

/// Up to a unit such as keV. Some programs write decimal commas.
std::vector<double> coefficients_in(std::vector<SpeWord> const& words, std::size_t first) {
  std::vector<double> found;
  for (std::size_t k = first; k < words.size() && found.size() < 8; ++k) {
    std::string word(words[k].text);
    std::replace(word.begin(), word.end(), ',', '.');
    auto const value = parse_number(word);
    if (!value) break;
    found.push_back(*value);
  }
  // An instrument that was never calibrated writes zeros.
  bool const has_slope =
      found.size() > 1 && std::any_of(found.begin() + 1, found.end(), [](double c) { return c != 0; });
  return has_slope ? found : std::vector<double>();
}

}  // namespace

std::vector<double> SpeSpectrum::energies(std::vector<double> channels) const {
  if (calibration.empty())
    throw InputError("it has no energy scale in $MCA_CAL or $ENER_FIT, so leave out --calibrated and fit channels");
  double below = -HUGE_VAL;
  for (double& place : channels) {
    double energy = 0;
    for (auto coefficient = calibration.rbegin(); coefficient != calibration.rend(); ++coefficient)
      energy = energy * place + *coefficient;
    if (!(energy > below) || !std::isfinite(energy))
      throw InputError(fmt::format("its energy scale does not rise at channel {:.0f}, so fit channels", place));
    place = below = energy;
  }
  return channels;
}

SpeSpectrum parse_spe(std::string_view text) {
  auto sections = sections_of(text);
  auto const& data = sections["$DATA"];
  if (data.size() < 2)
    throw InputError("it has no section $DATA with counts, so it is no spectrum in ORTEC's text format");
  auto const first = parse_integer(data[0].text);
  auto const last = parse_integer(data[1].text);
  if (!first || !last || *first < 0 || *last < *first || *last > SpeSpectrum::most_channels ||
      data[0].line != data[1].line)
    throw InputError(fmt::format("line {}: the first and the last channel are wanted after $DATA:", data[0].line));
  SpeSpectrum spectrum{*first, {}, {}, coefficients_in(sections["$MCA_CAL"], 1)};
  if (spectrum.calibration.empty()) spectrum.calibration = coefficients_in(sections["$ENER_FIT"], 0);
  for (auto word = data.begin() + 2; word != data.end(); ++word) {
    auto const count = parse_number(word->text);
    if (!count || !std::isfinite(*count))
      throw InputError(fmt::format("line {}: found '{}', but a count is wanted", word->line, excerpt(word->text)));
    spectrum.counts.push_back(*count);
    spectrum.lines.push_back(word->line);
  }
  if (std::ssize(spectrum.counts) != *last - *first + 1)
    throw InputError(fmt::format("line {}: the channels {} to {} are announced, but {} counts follow", data[0].line,
                                 *first, *last, spectrum.counts.size()));
  return spectrum;
}

}  // namespace granary::io
