#include "apps/kernels/fit/fourier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/runtime/host/host_threads.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

template <class Table>
Flag::Words lower_case_names(Table const& table) {
  Flag::Words names;
  for (auto const& entry : table) names.push_back(io::lower_case(entry.name));
  return names;
}

template <class Table>
auto entry_called(Table const& table, std::string const& name) {
  return *std::find_if(table.begin(), table.end(), [&](auto& entry) { return io::lower_case(entry.name) == name; });
}

}  // namespace

Flags FourierFlags::flags() {
  return {switch_flag("--fourier", "Give the spectrum of each RUN block's data and model", is_wanted_),
          choice_flag("--fourier-units", lower_case_names(musr::fourier_units),
                      "Of that spectrum (default: the FOURIER block's, else MHz)", unit_),
          choice_flag("--apodisation", lower_case_names(musr::apodisations), "Its window (likewise, else none)",
                      apodisation_),
          integer_flag("--fourier-power", "N", "Pad its points with zeros to 2^N", power_, 0,
                       musr::FourierRequest::highest_power)};
}

musr::FourierRequest FourierFlags::applied_to(std::optional<musr::FourierRequest> const& block) const {
  auto request = block.value_or(musr::FourierRequest());
  if (unit_) {
    auto const unit = entry_called(musr::fourier_units, *unit_);
    double const factor = unit.per_megahertz / request.unit.per_megahertz;
    if (request.range) request.range = {factor * request.range->first, factor * request.range->second};
    request.unit = unit;
  }
  if (apodisation_) request.apodisation = entry_called(musr::apodisations, *apodisation_);
  if (power_) request.power = static_cast<int>(*power_);
  return request;
}

FourierSpectra FourierSpectra::of_fit(runtime::Context const& context, musr::Setup const& setup, musr::Fit const& fit,
                                      musr::FourierRequest const& request) {
  FourierSpectra spectra{request};
  std::vector<std::size_t> sets;
  double points = 0;
  for (std::size_t k = 0; k < setup.runs.size(); ++k) {
    auto const count = fit.problem.sets[k].x.size();
    if (setup.runs[k].type == musr::FitType::xy || count < 2) continue;
    sets.push_back(k);
    spectra.of_sets[k];
    points += static_cast<double>(request.padded(count));
  }
  context.ranks.together([&] { context.budget.require("the Fourier spectra", {.host = 56 * points}); });
  fit::Curves const curves(fit.problem, fit.run.result.values);
  runtime::on_host_threads(sets.size(), [&](std::size_t k) {
    spectra.of_sets.at(sets[k]) = musr::fourier_spectrum(curves, fit.problem.sets[sets[k]], sets[k], request);
  });
  return spectra;
}

double FourierSpectra::bytes() const {
  double values = 0;
  for (auto const& entry : of_sets) values += 3 * static_cast<double>(entry.second.model.size());
  return values * sizeof(double);
}

Json FourierSpectra::answer() const {
  Json list = Json::array();
  for (auto const& [set, spectrum] : of_sets)
    list.push_back({{"block", set + 1},
                    {"peak", spectrum.peak},
                    {"model_peak", spectrum.model_peak},
                    {"step", spectrum.step * request.unit.per_megahertz},
                    {"units", request.unit.name}});
  return list;
}

std::map<std::string, std::vector<double>> FourierSpectra::columns(std::size_t set) const {
  auto const& spectrum = of_sets.at(set);
  auto const column = [&](auto const& value_at) {
    std::vector<double> values(spectrum.data.size());
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = value_at(k);
    return values;
  };
  auto const frequency = [&](std::size_t k) { return spectrum.step * static_cast<double>(k); };
  return {{"frequency", column(frequency)},
          {"axis", column([&](std::size_t k) { return frequency(k) * request.unit.per_megahertz; })},
          {"power", column([&](std::size_t k) { return std::abs(spectrum.data[k]); })},
          {"real", column([&](std::size_t k) { return spectrum.data[k].real(); })},
          {"imaginary", column([&](std::size_t k) { return spectrum.data[k].imag(); })},
          {"model_power", spectrum.model}};
}

void FourierSpectra::save(io::hdf5::Node const& group) const {
  for (auto const& entry : of_sets) {
    auto const node = group["sets"][std::to_string(entry.first)].add_group("fourier");
    for (auto const& [name, values] : columns(entry.first)) node.store(name, values);
    node.set_text("units", std::string(request.unit.name));
    node.set_text("apodisation", std::string(request.apodisation.name));
    if (!request.range) continue;
    node.set_number("from", request.range->first);
    node.set_number("to", request.range->second);
  }
}

std::string fourier_text(Json const& answer) {
  if (!answer.contains("fourier")) return "";
  Table table{"", {"RUN block", "Fourier peak", "of the model", "step", ""}, "lrrrl"};
  for (auto const& block : answer["fourier"]) {
    auto const cell = [&](char const* key) {
      double const value = number_in(block, key);
      return std::isnan(value) ? "-" : value_to_its_error(value, number_in(block, "step"));
    };
    table.rows.push_back({fmt::format("{:.0f}", number_in(block, "block")), cell("peak"), cell("model_peak"),
                          cell("step"), text_in(block, "units")});
  }
  table.rows.insert(table.rows.begin(), table.header);
  return '\n' + table_text(table.rows, table.alignment);
}

}  // namespace granary::app
