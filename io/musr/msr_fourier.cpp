// The FOURIER block. It cannot change a fit, so what is wrong in it gets a warning.
#include <fmt/format.h>

#include <algorithm>

#include "io/musr/msr_lines.hpp"
#include "io/text/text.hpp"

namespace granary::io::msr {
namespace {

void read_fourier_line(Line const& line, musr::FourierRequest& request) {
  auto const key = line.key();
  if (key == "plot" || key == "phase" || key == "range_for_phase_correction") return;  // for musrfit's display
  auto const words = line.words();
  auto const value = [&](std::size_t count = 1) {
    if (words.size() != 1 + count) line.fail(fmt::format("{} takes {} value(s)", key, count));
    return lower_case(words[1]);
  };
  auto const named = [&](auto const& all, char const* wanted) {
    auto const found = std::find_if(all.begin(), all.end(), [&](auto& one) { return lower_case(one.name) == value(); });
    if (found == all.end()) line.unexpected(words[1], wanted);
    return *found;
  };
  if (key == "units") {
    request.unit = named(musr::fourier_units, "MHz, Mc/s, Gauss or Tesla");
  } else if (key == "apodization" || key == "apodisation") {
    request.apodisation = named(musr::apodisations, "NONE, WEAK, MEDIUM or STRONG");
  } else if (key == "fourier_power") {
    request.power = static_cast<int>(line.integer(value(), 0, musr::FourierRequest::highest_power));
  } else if (key == "dc-corrected") {
    request.removes_mean = value() == "true" || value() == "1";
    if (!request.removes_mean && value() != "false" && value() != "0") line.unexpected(words[1], "true or false");
  } else if (key == "range") {
    double const from = line.real(value(2));
    request.range = {from, line.real(words[2])};
  } else {
    line.fail(fmt::format("'{}' is not known in a FOURIER block", excerpt(key)));
  }
}

}  // namespace

void read_fourier(BlockLines const& block, MsrFile& file) {
  auto& request = file.setup.fourier.emplace(musr::FourierRequest{.removes_mean = false});
  for (auto const& line : block) {
    try {
      read_fourier_line(line, request);
    } catch (InputError const& error) {
      file.fourier_warnings.push_back(std::string(error.what()) + "; the line is ignored");
    }
  }
}

}  // namespace granary::io::msr
