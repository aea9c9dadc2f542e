#include "core/jacobi/host/accuracy.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace granary::jacobi {
namespace {

using runtime::Precision;
using ModeNumbers = std::array<int, halo::axes>;

constexpr double large_part = 0.01;

double epsilon_of(Precision precision) {
  return precision == Precision::f32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

/// The modes of the whole grid, and what they say of the error e = A^-1 r.
class GridModes {
 public:
  explicit GridModes(Domain const& domain) : axes_{AxisModes(domain, 0), AxisModes(domain, 1), AxisModes(domain, 2)} {}

  /// Calls visit(place in `Survey::components`, mode numbers, eigenvalue).
  template <class Visit>
  void for_smooth(Visit const& visit) const {
    for (int k = 0; k < axes_[2].smooth(); ++k)
      for (int j = 0; j < axes_[1].smooth(); ++j) {
        double const across = axes_[1].eigenvalue(j) + axes_[2].eigenvalue(k);
        for (int i = 0; i < axes_[0].smooth(); ++i)
          visit(i + smooth_modes * (j + smooth_modes * k), ModeNumbers{i, j, k}, axes_[0].eigenvalue(i) + across);
      }
  }

  [[nodiscard]] double amplitude() const { return axes_[0].amplitude() * axes_[1].amplitude() * axes_[2].amplitude(); }
  [[nodiscard]] double least_eigenvalue() const {
    return axes_[0].eigenvalue(0) + axes_[1].eigenvalue(0) + axes_[2].eigenvalue(0);
  }

  /// The largest |e| over the largest |r|, at most: the height of the parabola across the narrowest axis.
  [[nodiscard]] double largest_gain() const { return std::pow(narrowest(), 2) / 8; }

  /// Whether the smooth modes reach down to the width of the grid, and so hold most of a slowly fading error.
  [[nodiscard]] bool smooth_ones_matter() const {
    return axes_[0].smooth() > 0 && std::all_of(axes_.begin(), axes_.end(), [&](AxisModes const& axis) {
             return static_cast<double>(axis.intervals()) <= smooth_modes * narrowest();
           });
  }

  /// The largest |e| over the L2 norm of r, at most, if r has none of the smooth modes. By Cauchy and Schwarz, that is
  /// the root of the sum of (amplitude / eigenvalue)^2 over the other modes.
  [[nodiscard]] double rough_gain() const {
    std::array const bands{bands_of(axes_[0]), bands_of(axes_[1]), bands_of(axes_[2])};
    double sum = 0;
    for (Band const& x : bands[0])
      for (Band const& y : bands[1])
        for (Band const& z : bands[2]) {
          double const eigenvalue = x.least_eigenvalue + y.least_eigenvalue + z.least_eigenvalue;
          if (!(x.smooth && y.smooth && z.smooth)) sum += x.modes * y.modes * z.modes / (eigenvalue * eigenvalue);
        }
    return amplitude() * std::sqrt(sum);
  }

  /// The largest |e|, at most, that comes of these components of r. It is sampled, with an allowance for how far it
  /// can curve between the samples.
  [[nodiscard]] double smooth_error(std::vector<double> components) const {
    if (axes_[0].smooth() == 0) return 0;
    constexpr Index most_intervals = 4 * smooth_modes;
    double allowance = 0;
    for_smooth([&](int at, ModeNumbers const& mode, double eigenvalue) {
      components[at] /= eigenvalue;
      double turn = 0;  // of the mode's phase, from any point to the nearest sample
      for (int axis = 0; axis < halo::axes; ++axis)
        if (axes_[axis].intervals() > most_intervals)
          turn += std::numbers::pi * (mode[axis] + 1) / (2 * most_intervals);
      allowance += std::abs(components[at]) * amplitude() * turn * turn / 2;
    });
    for (AxisModes const& axis : axes_) {
      Index const intervals = std::clamp<Index>(axis.intervals(), 2, most_intervals);
      double const step = static_cast<double>(axis.intervals()) / static_cast<double>(intervals);
      components = sample_first_axis(components, axis.table(step, step, intervals - 1));
    }
    auto const [lowest, highest] = std::minmax_element(components.begin(), components.end());
    return std::max(*highest, -*lowest) + allowance;
  }

 private:
  /// Neighbouring modes along an axis.
  struct Band {
    double modes;
    double least_eigenvalue;
    bool smooth;
  };

  static std::vector<Band> bands_of(AxisModes const& axis) {
    std::vector<Band> bands;
    for (Index first = 0; first < axis.all();) {
      Index const modes = std::min(1 + first / smooth_modes, axis.all() - first);
      bands.push_back({static_cast<double>(modes), axis.eigenvalue(first), first < axis.smooth()});
      first += modes;
    }
    return bands;
  }

  /// Turns the fastest index from modes into samples, and makes it the slowest.
  static std::vector<double> sample_first_axis(std::vector<double> const& values, std::vector<double> const& table) {
    std::vector<double> samples;
    for (auto modes = table.begin(); modes != table.end(); modes += smooth_modes)
      for (auto row = values.begin(); row != values.end(); row += smooth_modes)
        samples.push_back(std::inner_product(row, row + smooth_modes, modes, 0.0));
    return samples;
  }

  [[nodiscard]] double narrowest() const {
    Index const across_y = axes_[1].intervals() > 0 ? axes_[1].intervals() : axes_[0].intervals();
    return static_cast<double>(std::min({axes_[0].intervals(), across_y, axes_[2].intervals()}));
  }

  std::array<AxisModes, halo::axes> axes_;
};

/// The L2 norm of what the smooth modes leave of the mean residual.
double rough_norm(Survey const& survey) {
  if (survey.mean_residual_norm == 0) return 0;
  double smooth_part = 0;
  for (double const component : survey.components) smooth_part += std::pow(component / survey.mean_residual_norm, 2);
  return survey.mean_residual_norm * std::sqrt(std::max(1 - smooth_part, 0.0));
}

/// Three digits say enough, and hide the order in which ranks and threads have added.
double rounded_up(double value) {
  if (!(value > 1e-300 && value < 1e300)) return value;
  double const places = 2 - std::floor(std::log10(value));
  double const power = std::pow(10, std::abs(places));
  return places > 0 ? std::ceil(value * power) / power : std::ceil(value / power) * power;
}

}  // namespace

InputSizes sizes_of(runtime::Ranks const& ranks, Input const& input, Precision precision) {
  auto const rounding = [&](double value) {
    return precision == Precision::f32 ? std::abs(value - static_cast<float>(value)) : 0;
  };
  constexpr double none = -std::numeric_limits<double>::infinity();
  std::array largest{none, none, 0.0, 0.0, 0.0};
  auto& [highest, negated_lowest, f_size, u_rounding, f_rounding] = largest;
  for (double const value : input.u) {
    highest = std::max(highest, value);
    negated_lowest = std::max(negated_lowest, -value);
    u_rounding = std::max(u_rounding, rounding(value));
  }
  for (double const value : input.f ? std::span(*input.f) : std::span<double const>()) {
    f_size = std::max(f_size, std::abs(value));
    f_rounding = std::max(f_rounding, rounding(value));
  }
  ranks.max(largest);
  return {std::max({highest, negated_lowest, f_size}), std::max(highest + negated_lowest, input.first_variation),
          u_rounding, f_rounding};
}

Accuracy accuracy_of(Domain const& domain, Survey const& survey, InputSizes const& input, double residual) {
  GridModes const modes(domain);
  double const gain = modes.largest_gain();
  // The solution lies within the range of the fixed values, widened by what the source can add.
  ValueRange const solution{survey.fixed.lowest + gain * std::min(survey.source.lowest, 0.0),
                            survey.fixed.highest + gain * std::max(survey.source.highest, 0.0)};
  double const by_range = std::max(solution.highest - survey.free.lowest, survey.free.highest - solution.lowest);
  // The field is half its last change away from the mean of the last two.
  double const smooth = modes.smooth_error(survey.components);
  double const by_modes = smooth + modes.rough_gain() * rough_norm(survey) + survey.largest_change / 2;
  double const by_largest =
      std::min(gain * survey.largest_residual, gain * survey.largest_mean_residual + survey.largest_change / 2);
  double const of_input = input.u_rounding + gain * input.f_rounding;
  double const bound = std::min({by_range, by_modes, by_largest});

  ValueRange const field{std::min(survey.free.lowest, survey.fixed.lowest),
                         std::max(survey.free.highest, survey.fixed.highest)};
  Accuracy accuracy{.error = rounded_up(bound + of_input),
                    .variation = field.width(),
                    .first_variation = input.variation,
                    .magnitude = field.magnitude()};
  if (!std::isfinite(accuracy.error) || !std::isfinite(residual)) {
    accuracy.verdict = Accuracy::Verdict::far;
    return accuracy;
  }
  // A field that tends to a constant loses its variation as fast as its error.
  bool const flat = solution.width() + gain * input.f_rounding <= 1e-6 * input.variation;
  double const scale = flat ? input.variation : field.width();
  if (accuracy.error <= large_part * scale || (flat && scale == 0)) return accuracy;

  // A bound may be too high, so a failure rests on the part of the error that is known.
  double const known = (modes.smooth_ones_matter() ? std::min(smooth, bound) : bound) + of_input;
  bool const frozen = survey.part_moved < 0.25 && known > large_part * scale;
  accuracy.verdict = frozen ? Accuracy::Verdict::frozen : Accuracy::Verdict::far;
  double const neighbours = 2.0 * domain.dimensions();
  double const wanted = 0.1 * large_part * std::max(scale, known);
  double const of_smoothest_mode = wanted / modes.amplitude() * modes.least_eigenvalue() / neighbours;
  accuracy.better_tolerance = std::min(of_smoothest_mode, residual * (wanted / accuracy.error));
  return accuracy;
}

double least_sweeps(Domain const& domain, Survey const& start, Precision precision, double tolerance) {
  // Below the level of rounding, the residual does not follow the modes.
  double const noise = 2 * epsilon_of(precision) * std::max(start.free.magnitude(), start.fixed.magnitude()) *
                       std::sqrt(static_cast<double>(domain.interior().cells()));
  double const neighbours = 2.0 * domain.dimensions();
  double const target = std::max({tolerance, noise, epsilon_of(precision) * start.mean_residual_norm});
  double sweeps = 1;
  // Each sweep's change is the one before, with each mode scaled by 1 - eigenvalue / 2d.
  GridModes(domain).for_smooth([&](int at, ModeNumbers const& /*mode*/, double eigenvalue) {
    double const change = std::abs(start.components[at]) / neighbours;
    if (change > target && eigenvalue < neighbours)
      sweeps = std::max(sweeps, 1 + std::log(target / change) / std::log1p(-eigenvalue / neighbours));
  });
  return std::floor(sweeps);
}

}  // namespace granary::jacobi
