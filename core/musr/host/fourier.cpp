#include "core/musr/host/fourier.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/musr/host/asymmetry.hpp"

namespace granary::musr {
namespace {

using Complex = std::complex<double>;

/// Of a power of two of values. It is done here since a build need not have an FFT library for the host.
void transform_in_place(std::vector<Complex>& values) {
  std::size_t const count = values.size();
  std::vector<Complex> roots(count / 2);
  for (std::size_t k = 0; k < roots.size(); ++k)
    roots[k] = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(count));
  std::vector<Complex> next(count);
  for (std::size_t stride = 1; stride < count; stride *= 2, values.swap(next))
    for (std::size_t first = 0; first < count / 2; first += stride)
      for (std::size_t k = first; k < first + stride; ++k) {
        next[first + k] = values[k] + values[k + count / 2];
        next[first + k + stride] = (values[k] - values[k + count / 2]) * roots[first];
      }
}

/// The half with frequencies from 0 up.
std::vector<Complex> spectrum_of(std::vector<double> const& signal, std::size_t padded, FourierRequest const& request) {
  std::vector<double> window(signal.size());
  for (std::size_t i = 0; i < window.size(); ++i) {
    double const square = std::pow(static_cast<double>(i) / static_cast<double>(window.size()), 2);
    auto const& coefficients = request.apodisation.coefficients;
    for (auto c = coefficients.rbegin(); c != coefficients.rend(); ++c) window[i] = window[i] * square + *c;
  }
  double const weight = std::accumulate(window.begin(), window.end(), 0.0);
  double const mean =
      request.removes_mean ? std::inner_product(window.begin(), window.end(), signal.begin(), 0.0) / weight : 0;
  std::vector<Complex> values(padded);
  for (std::size_t i = 0; i < signal.size(); ++i) values[i] = 2 / weight * window[i] * (signal[i] - mean);
  transform_in_place(values);
  values.resize(padded / 2 + 1);
  return values;
}

std::vector<double> sizes_of(std::vector<Complex> const& values) {
  std::vector<double> sizes(values.size());
  std::transform(values.begin(), values.end(), sizes.begin(),
                 [](Complex value) { return std::sqrt(std::norm(value)); });
  return sizes;
}

/// The top of a parabola through the largest value and its neighbours. `step` is in the request's unit.
double peak_of(std::vector<double> const& sizes, double step, FourierRequest const& request) {
  auto const last = static_cast<double>(sizes.size() - 1);
  double const from = request.range ? std::max(0.0, std::ceil(request.range->first / step)) : 0;
  double const to = request.range ? std::min(last, std::floor(request.range->second / step)) : last;
  if (!(from <= to)) return std::nan("");
  auto const first = sizes.begin() + static_cast<Index>(from);
  auto const final = sizes.begin() + static_cast<Index>(to);
  auto const top = std::max_element(first, final + 1);
  auto const place = static_cast<double>(top - sizes.begin());
  if (top == first || top == final) return step * place;
  return step * (place + (top[1] - top[-1]) / (2 * (2 * top[0] - top[1] - top[-1])));
}

}  // namespace

std::vector<double> fourier_amplitudes(std::vector<double> const& signal, FourierRequest const& request) {
  return sizes_of(spectrum_of(signal, request.padded(signal.size()), request));
}

FourierSpectrum fourier_spectrum(fit::Curves const& curves, fit::DataSet const& points, std::size_t set,
                                 FourierRequest const& request) {
  auto data = points.y;
  auto model = curves.at(set);
  std::vector<double> no_errors;
  auto const evaluate = [&](std::string const& formula) { return curves.of_other_formula(set, formula); };
  to_asymmetry(curves.model(set).formula, evaluate, data, model, no_errors);

  std::size_t const padded = request.padded(data.size());
  double const bin = (points.x.back() - points.x.front()) / static_cast<double>(data.size() - 1);
  FourierSpectrum spectrum{1 / (bin * static_cast<double>(padded)), spectrum_of(data, padded, request),
                           sizes_of(spectrum_of(model, padded, request))};
  for (std::size_t k = 0; k < spectrum.data.size(); ++k)
    spectrum.data[k] *=
        std::polar(1.0, -2 * std::numbers::pi * spectrum.step * static_cast<double>(k) * points.x.front());
  double const step = spectrum.step * request.unit.per_megahertz;
  spectrum.peak = peak_of(sizes_of(spectrum.data), step, request);
  spectrum.model_peak = peak_of(spectrum.model, step, request);
  return spectrum;
}

}  // namespace granary::musr
