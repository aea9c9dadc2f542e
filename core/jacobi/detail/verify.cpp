#include "core/jacobi/detail/verify.hpp"

#include <numbers>

namespace granary::jacobi::detail {

namespace {

/// Rounding errors add up sweep by sweep, for as many sweeps as the smoothest mode remembers them.
template <class T>
double rounding_after(Index sweeps, Box const& whole) {
  auto const longest = static_cast<double>(larger(whole.hi[0], larger(whole.hi[1], whole.hi[2])));
  return std::numeric_limits<T>::epsilon() * (16 + 2 * smaller(static_cast<double>(sweeps), longest * longest));
}

}  // namespace

Mode::Mode(Exec const& exec, Domain const& domain, double wanted_decay) {
  for (int axis = 0; axis < halo::axes; ++axis) {
    Index const intervals = domain.decomposition().whole().hi[axis] - 1;
    std::vector<double> sines(intervals + 1, intervals == 0 ? 1 : 0);
    if (intervals > 0) {
      double const step = std::numbers::pi / static_cast<double>(intervals);
      Index const waves = std::clamp<Index>(std::llround(std::acos(1 - wanted_decay) / step), 1, intervals - 1);
      for (Index i = 1; i < intervals; ++i)
        sines[i] = std::sin(step * static_cast<double>(waves * i % (2 * intervals)));
      decay += 2 * std::pow(std::sin(step * static_cast<double>(waves) / 2), 2) / domain.dimensions();
    }
    along[axis] = to_device(exec, "granary::jacobi::mode", sines);
  }
  eigenvalue = 1 - decay;
}

double Mode::loss(Index sweeps) const {
  auto const k = static_cast<double>(sweeps);
  return decay < 0.5 ? -std::expm1(k * std::log1p(-decay)) : 1 - std::pow(eigenvalue, k);
}

/// Between 0 and 2.
struct Known {
  Mode mode;
  double amplitude;
  double slope[halo::axes];

  Known(Mode of, double height, Box const& whole) : mode(std::move(of)), amplitude(height), slope() {
    for (int axis = 0; axis < halo::axes; ++axis) slope[axis] = (axis + 1) / (6 * static_cast<double>(whole.hi[axis]));
  }
  KOKKOS_FORCEINLINE_FUNCTION double operator()(Index x, Index y, Index z) const {
    return 0.5 + slope[0] * static_cast<double>(x) +
           (slope[1] * static_cast<double>(y) + slope[2] * static_cast<double>(z)) + amplitude * mode(x, y, z);
  }
};

template <class T>
KnownSolution<T>::KnownSolution(Exec const& exec, Domain const& domain, Index sweeps)
    : exec_(exec), whole_(domain.decomposition().whole()), mode_(exec, domain, 0.5 / static_cast<double>(sweeps + 1)) {}

template <class T>
void KnownSolution<T>::fill(Relaxation<T> const& relaxation) const {
  auto const field = relaxation.field();
  Known const known(mode_, 0.5, whole_);
  halo::for_cells(
      "granary::jacobi::generate", exec_, relaxation.block(),
      KOKKOS_LAMBDA(Index x, Index y, Index z) { field.u[field.layout(x, y, z)] = static_cast<T>(known(x, y, z)); });
}

template <class T>
Check KnownSolution<T>::check(Ranks const& ranks, Relaxation<T> const& relaxation, Index sweeps) const {
  auto const field = relaxation.field();
  Known const known(mode_, 0.5 * (1 - mode_.loss(sweeps)), whole_);
  double const error = halo::max_cells(
      "granary::jacobi::check_known", exec_, relaxation.block(),
      KOKKOS_LAMBDA(Index x, Index y, Index z, double& worst) {
        note_error(worst, field.u[field.layout(x, y, z)] - known(x, y, z));
      });
  return {ranks.max(error), 2 * rounding_after<T>(sweeps, whole_)};
}

template <class T>
Checksum<T>::Checksum(Exec const& exec, Ranks const& ranks, Domain const& domain, Relaxation<T>& relaxation)
    : exec_(exec),
      ranks_(ranks),
      dimensions_(domain.dimensions()),
      interior_(domain.interior()),
      mode_(exec, domain, 0),
      start_(project(relaxation)),
      largest_(relaxation.largest_value()) {}

template <class T>
Sums<3> Checksum<T>::project(Relaxation<T> const& relaxation) const {
  auto const field = relaxation.field();
  auto const mode = mode_;
  auto const interior = interior_;
  double const share = 1.0 / (2 * dimensions_);
  double const scale = 1 / static_cast<double>(interior_.cells());  // so that no sum overflows
  auto sums = halo::sum_cells<3>(
      "granary::jacobi::checksum", exec_, relaxation.block(),
      KOKKOS_LAMBDA(Index x, Index y, Index z, Sums<3> & total) {
        Index const place[] = {x, y, z};
        Index inside[halo::axes];
        int outside = 0;
        for (int axis = 0; axis < halo::axes; ++axis) {
          inside[axis] = smaller(larger(place[axis], interior.lo[axis]), interior.hi[axis] - 1);
          outside += inside[axis] != place[axis] ? 1 : 0;
        }
        double const weight = scale * mode(inside[0], inside[1], inside[2]);
        Index const at = field.layout(x, y, z);
        if (outside == 1) total.term[1] += weight * share * field.u[at];  // a fixed neighbour of the point inside
        if (outside != 0) return;
        total.term[0] += weight * field.u[at];
        if (field.f != nullptr) total.term[1] += weight * share * field.f[at];
        total.term[2] += weight;
      });
  ranks_.sum(sums.term);
  return sums;
}

template <class T>
Check Checksum<T>::check(Relaxation<T>& relaxation, Index sweeps) const {
  double const loss = mode_.loss(sweeps);
  double const predicted = start_.term[0] * (1 - loss) + start_.term[1] * (loss / mode_.decay);
  double const difference = std::abs(project(relaxation).term[0] - predicted);
  double const size = larger(largest_, relaxation.largest_value()) * start_.term[2];
  // The projections are plain sums in double, whose error is at worst in proportion to their length.
  double const summing = std::numeric_limits<double>::epsilon() * static_cast<double>(interior_.cells());
  return {difference == 0 ? 0 : difference / size, 2 * rounding_after<T>(sweeps, interior_) + summing};
}

template <class T>
Check check_last_sweep(Exec const& exec, Ranks const& ranks, int dimensions, Relaxation<T>& relaxation) {
  auto const field = relaxation.field();
  double const tiny = std::numeric_limits<T>::min();
  double const error = halo::max_cells(
      "granary::jacobi::check_last_sweep", exec, relaxation.changing(),
      KOKKOS_LAMBDA(Index x, Index y, Index z, double& worst) {
        Index const at = field.layout(x, y, z);
        Index const strides[] = {1, field.layout.plane, field.layout.pitch};
        double sum = field.f != nullptr ? field.f[at] : 0;
        double sizes = ::fabs(sum) + 8 * tiny;
        for (int side = 0; side < 2 * dimensions; ++side) {
          double const neighbour = field.previous[side % 2 == 0 ? at - strides[side / 2] : at + strides[side / 2]];
          sum += neighbour;
          sizes += ::fabs(neighbour);
        }
        note_error(worst, (2 * dimensions * double{field.u[at]} - sum) / sizes);
      });
  return {ranks.max(error), 8 * std::numeric_limits<T>::epsilon()};
}

template class KnownSolution<float>;
template class KnownSolution<double>;
template class Checksum<float>;
template class Checksum<double>;
template Check check_last_sweep(Exec const&, Ranks const&, int, Relaxation<float>&);
template Check check_last_sweep(Exec const&, Ranks const&, int, Relaxation<double>&);

}  // namespace granary::jacobi::detail
