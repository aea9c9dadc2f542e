// PSI-BIN and MDU.
#include <fmt/format.h>

#include <cmath>

#include "io/musr/data_formats.hpp"
#include "io/text/bytes.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

using PsiBytes = Bytes<std::endian::little>;

RunData parse_bin(PsiBytes const& file) {
  constexpr Index header = 1024;
  auto const field = [&](Index offset) { return Index{file.at<std::uint16_t>(offset)}; };
  Index const bins = field(28);
  Index const histograms = field(30);
  Index const stored_bins = field(130) * field(132);
  if (histograms > 16 || field(134) != 1 || bins > stored_bins)
    throw InputError(
        fmt::format("the header is damaged: it gives {} histograms of {} bins, each in {} records of {}, "
                    "and {} of them to a record",
                    histograms, bins, field(132), field(130), field(134)));
  RunData data;
  auto const width = file.at<float>(1012);
  data.bin_nanoseconds = width != 0 ? 1e3 * width : std::ldexp(0.078125, file.at<std::int16_t>(2));
  data.field = Quantity(file.text(158, 10)).gauss();
  file.append_to<float>(data.temperatures, 716, 4);
  for (Index k = 0; k < histograms; ++k) {
    auto& histogram = data.histograms[k + 1];
    histogram.t0 = file.at<std::int16_t>(458 + 2 * k);
    histogram.first_good = file.at<std::int16_t>(490 + 2 * k);
    histogram.last_good = file.at<std::int16_t>(522 + 2 * k);
    file.append_to<std::int32_t>(histogram.counts, header + 4 * k * stored_bins, bins);
  }
  return data;
}

double mdu_nanoseconds(bool is_m3, Index code) {
  if (is_m3 && code >= 6 && code <= 11) return std::ldexp(0.625, static_cast<int>(code) - 11);
  if (!is_m3 && (code == 25 || code == 100 || code == 200 || code == 800)) return static_cast<double>(code) / 1024;
  throw InputError(fmt::format("the resolution code {} is unknown", code));
}

RunData parse_mdu(PsiBytes const& file) {
  constexpr Index tag_size = 60;
  auto const field = [&](Index offset) { return Index{file.at<std::int32_t>(offset)}; };
  bool const is_m3 = file.view().starts_with("M3");
  if (field(496) != 512 || field(500) < 40 || field(504) != tag_size || field(508) < 0)
    throw InputError(fmt::format("the header is damaged: it gives its parts as {}, {}, {} and {} bytes", field(496),
                                 field(500), field(504), field(508)));
  RunData data;
  Index const code = field(field(496) + 36);
  data.bin_nanoseconds = mdu_nanoseconds(is_m3, code);
  auto const factor = static_cast<double>(field(176));
  double const t0_factor = is_m3 ? std::exp2(factor + 8 - static_cast<double>(code)) : factor;
  data.field = Quantity(file.text(72, 10)).gauss();
  for (auto const word : split(file.text(392, 50), " "))
    data.temperatures.push_back(parse_number(word).value_or(std::nan("")));
  auto const selected = split(file.text(192, 200), " ");

  Index place = field(496) + field(500) + field(508);
  double total = 0;
  for (int number = 0; number < (file.view().starts_with("T5") ? 32 : 16); ++number) {
    PsiBytes const tag = file.part(place, tag_size);
    place += tag_size;
    Index const first = tag.at<std::int32_t>(40);
    Index const stored = tag.at<std::int32_t>(44) - first + 1;
    if (tag.at<char>(12) != 'P' || stored <= 1) continue;
    PsiBytes const counts = file.part(place, 4 * stored);
    place += counts.size();
    if (is_m3 &&
        std::none_of(selected.begin(), selected.end(), [&](auto word) { return parse_integer(word) == number; }))
      continue;
    if (first < 0 || first > Index{1} << 22) throw InputError(fmt::format("a histogram begins at bin {}", first));
    total += static_cast<double>(first + stored);
    require_bins(total);
    auto& histogram = data.histograms[std::ssize(data.histograms) + 1];
    histogram.t0 = (tag.at<std::int32_t>(48) + 1.0) * t0_factor - 1;
    histogram.counts.resize(first);
    counts.append_to<std::int32_t>(histogram.counts, 0, is_m3 ? stored - 1 : stored);
  }
  return data;
}

}  // namespace

RunData parse_psi(std::string_view bytes) {
  if (bytes.starts_with('1')) return parse_bin(PsiBytes(bytes));
  if (bytes.starts_with("M3") || bytes.starts_with("T4") || bytes.starts_with("T5")) return parse_mdu(PsiBytes(bytes));
  throw InputError("this is neither PSI-BIN nor MDU, which begin with 1N, M3, T4 or T5");
}

}  // namespace granary::io
