#include "io/musr/data_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text/text.hpp"

namespace granary::io {

using musr::Format;

void require_bins(double bins) {
  if (bins > most_bins)
    throw InputError(fmt::format("the file claims {:.0f} bins; the limit is {:.0f}", bins, most_bins));
}

void require_sensible(RunData const& data) {
  if (!data.columns.empty()) return;
  if (data.histograms.empty()) throw InputError("the file holds no histogram");
  if (!(data.bin_nanoseconds > 1e-6 && data.bin_nanoseconds < 1e12))
    throw InputError(fmt::format("the file gives a bin width of {} ns", data.bin_nanoseconds));
  for (auto const& [number, histogram] : data.histograms) {
    auto const& counts = histogram.counts;
    if (counts.empty()) throw InputError(fmt::format("histogram {} has no bins", number));
    auto const bad = std::find_if(counts.begin(), counts.end(), [](double n) { return !(n >= 0 && n < 1e18); });
    if (bad != counts.end())
      throw InputError(fmt::format("histogram {} has the count {} in bin {}", number, *bad, bad - counts.begin()));
  }
}

RunData read_run_data(std::string const& path, Format format) {
  bool const is_text = format == Format::wkm || format == Format::ascii || format == Format::dat;
  RunData data = format == Format::nexus ? read_nexus(path) : RunData();
  std::string const content = format == Format::nexus ? ""
                              : is_text               ? with_plain_spaces(read_text(path))
                                                      : read_bytes(path);
  try {
    switch (format) {
      case Format::psi: data = parse_psi(content); break;
      case Format::mud: data = parse_mud(content); break;
      case Format::musr_root: data = parse_musr_root(content); break;
      case Format::wkm: data = parse_wkm(content); break;
      case Format::ascii: data = parse_ascii(content); break;
      case Format::dat: data = parse_dat(content); break;
      case Format::nexus: break;
    }
    require_sensible(data);
  } catch (InputError const& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
  return data;
}

Quantity::Quantity(std::string_view text) {
  text = trimmed(text);
  std::size_t length = std::min(text.find_first_not_of("+-.0123456789eE"), text.size());
  for (length = std::min<std::size_t>(length, 40); length > 0 && !value;)
    value = parse_number(text.substr(0, length--));
  if (value && !std::isfinite(*value)) value.reset();
  auto const is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c == '.' || c > 127; };
  auto const* const first = std::find_if(text.begin() + (value ? length + 1 : 0), text.end(),
                                         [&](char c) { return is_letter(c) && c != '.'; });
  unit = lower_case({first, std::find_if_not(first, text.end(), is_letter)});
}

std::optional<double> Quantity::gauss() const {
  static std::map<std::string, double> const factors{{"", 1},     {"g", 1},   {"gauss", 1}, {"oe", 1},
                                                     {"kg", 1e3}, {"mt", 10}, {"t", 1e4},   {"tesla", 1e4}};
  return value && factors.contains(unit) ? std::optional(*value * factors.at(unit)) : std::nullopt;
}

double Quantity::nanoseconds(std::string_view usual) const {
  std::string_view const name = unit.empty() ? usual : unit;
  auto const is = [&](std::string_view symbol, std::string_view prefix) {
    return name == symbol || name.starts_with(prefix);
  };
  if (value && is("fs", "femto")) return *value / 1e6;
  if (value && is("ps", "pico")) return *value / 1e3;
  if (value && is("ns", "nano")) return *value;
  if (value && (is("us", "micro") || name == "µs")) return *value * 1e3;
  if (value && is("ms", "milli")) return *value * 1e6;
  throw InputError(value ? fmt::format("a time has the unknown unit '{}'", excerpt(name)) : "the bin width is missing");
}

}  // namespace granary::io
