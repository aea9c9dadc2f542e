// The spectrum of a RUN block's asymmetry, and that of its model.
#pragma once

#include <complex>

#include "core/fit/host/problem.hpp"
#include "core/musr/host/fourier_request.hpp"

namespace granary::musr {

/// From 0 to half the rate of the bins. A lasting cosine gives its amplitude, and its phase at the time 0.
struct FourierSpectrum {
  double step = 0;  ///< MHz
  std::vector<std::complex<double>> data;
  std::vector<double> model;  ///< only its size
  /// Where each is largest within the request's range, in its unit; NaN if that range is empty.
  double peak = 0, model_peak = 0;
};

/// The sizes alone, for any signal of two or more evenly spaced points: half of `request.padded` and one more.
std::vector<double> fourier_amplitudes(std::vector<double> const& signal, FourierRequest const& request);

/// Of a set whose points are evenly spaced in time, and are at least two.
FourierSpectrum fourier_spectrum(fit::Curves const& curves, fit::DataSet const& points, std::size_t set,
                                 FourierRequest const& request);

}  // namespace granary::musr
