// A check of a transform that uses no transform.
//
// Weights that turn evenly along each axis have a transform in closed form. So the weighted sum of the output must
// equal a weighted sum of the input, and every element of the output has the same part in it.
#pragma once

#include <granary/fft.hpp>
#include <numbers>

#include "core/halo/device/layout.hpp"
#include "core/runtime/host/context.hpp"

namespace granary::fft::detail {

using namespace runtime;
using Weight = Kokkos::complex<double>;

/// exp(2 pi i k f / n) for each k, with the frequency f a third beyond the whole number nearest `part` n; and the sum
/// of those times exp(`sign` 2 pi i k j / n), for each j.
inline std::pair<Vector<Weight>, Vector<Weight>> weights_along(Exec const& exec, Index n, double part, int sign) {
  Index const thirds = 3 * static_cast<Index>(part * static_cast<double>(n)) + 1;
  // Half of the angle of so many thirds of a step, within a quarter turn of 0 so that its sine is accurate.
  auto const half_angle = [n](Index count) {
    Index const turn = (count % (3 * n) + 3 * n) % (3 * n);
    return std::numbers::pi * static_cast<double>(2 * turn > 3 * n ? turn - 3 * n : turn) / static_cast<double>(3 * n);
  };
  std::vector<Weight> direct(n);
  std::vector<Weight> transformed(n);
  for (Index k = 0, turned = 0; k < n; ++k, turned = (turned + thirds) % (3 * n)) {
    direct[k] = Weight(std::cos(2 * half_angle(turned)), std::sin(2 * half_angle(turned)));
    double const step = half_angle(thirds + 3 * sign * k);
    double const size = std::sin(std::numbers::pi / 3) / std::sin(step);
    transformed[k] = size * Weight(std::cos(std::numbers::pi / 3 - step), std::sin(std::numbers::pi / 3 - step));
  }
  return {to_device(exec, "granary::fft::weights", direct), to_device(exec, "granary::fft::weights", transformed)};
}

template <class T>
struct LargestPart {
  T const* values;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, Index /*y*/, Index /*z*/, double& worst) const {
    note_error(worst, values[i]);
  }
};

/// Collective. The largest real or imaginary part of any rank's `points`; infinite if one is not finite.
template <class T>
double largest_part(Exec const& exec, Ranks const& ranks, T const* values, Index points) {
  return ranks.max(halo::max_cells("granary::fft::largest", exec, {{}, {2 * points, 1, 1}}, LargestPart<T>{values}));
}

template <class T>
struct WeightedSums {
  halo::Layout layout;
  T const *in, *out;
  double in_unit, unit;
  Weight const *x_in, *y_in, *z_in;
  Weight const *x_out, *y_out, *z_out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index x, Index y, Index z, Sums<5>& total) const {
    Index const at = 2 * layout(x, y, z);
    Weight const after(unit * out[at], unit * out[at + 1]);
    Weight const found = after * x_out[x] * (y_out[y] * z_out[z]);
    Weight const expected = Weight(in_unit * in[at], in_unit * in[at + 1]) * x_in[x] * (y_in[y] * z_in[z]);
    total += Sums<5>{{found.real(), found.imag(), expected.real(), expected.imag(),
                      after.real() * after.real() + after.imag() * after.imag()}};
  }
};

/// Collective. The arrays hold this rank's planes.
template <class T>
Check check_transform(Exec const& exec, Ranks const& ranks, Grid const& grid, T const* in, T const* out,
                      Direction direction) {
  Share const planes = ranks.share(grid.nz);
  halo::Box const box{{0, 0, planes.first}, {grid.nx, grid.ny, planes.first + planes.count}};
  halo::Layout const layout = halo::packed(box);
  double const largest = largest_part(exec, ranks, out, box.cells());
  double const points = static_cast<double>(grid.nx * grid.ny * grid.nz);
  double const unit = largest >= std::numeric_limits<double>::min() ? 1 / largest : 1;  // so that no square overflows
  double const in_unit = direction == Direction::inverse ? unit / points : unit;
  int const sign = direction == Direction::inverse ? 1 : -1;
  Check worst;
  for (double const part : {0.137, 0.618}) {
    auto const wx = weights_along(exec, grid.nx, part, sign);
    auto const wy = weights_along(exec, grid.ny, 1 - part, sign);
    auto const wz = weights_along(exec, grid.nz, part / 2, sign);
    auto sums =
        halo::sum_cells<5>("granary::fft::check", exec, box,
                           WeightedSums<T>{layout, in, out, in_unit, unit, wx.second.data(), wy.second.data(),
                                           wz.second.data(), wx.first.data(), wy.first.data(), wz.first.data()});
    ranks.sum(sums.term);
    double const difference = std::hypot(sums.term[0] - sums.term[2], sums.term[1] - sums.term[3]);
    double const size = std::sqrt(sums.term[4]) + std::hypot(sums.term[2], sums.term[3]);
    // The transform's rounding, and that of these sums.
    double const tolerance = 4 * std::numeric_limits<T>::epsilon() * (2 + std::log2(points)) +
                             std::numeric_limits<double>::epsilon() * (1000 + 8 * std::sqrt(points));
    worst = worse(worst, {difference == 0 ? 0 : difference / size, tolerance});
  }
  return worst;
}

}  // namespace granary::fft::detail
