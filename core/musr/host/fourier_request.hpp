#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>
#include <optional>
#include <string_view>

namespace granary::musr {

struct FourierUnit {
  std::string_view name;
  double per_megahertz;
};

/// The fields are those in which a muon precesses so fast. Mc/s is musrfit's name for radians in a microsecond.
inline constexpr std::array fourier_units{FourierUnit{"MHz", 1}, FourierUnit{"Mc/s", 2 * std::numbers::pi},
                                          FourierUnit{"Gauss", 1 / 0.01355388094},
                                          FourierUnit{"Tesla", 1 / 135.5388094}};

/// A window of Norton and Beer (1976): a polynomial in the square of the part of the time that has passed.
struct Apodisation {
  std::string_view name;
  std::array<double, 5> coefficients;
};

inline constexpr std::array apodisations{Apodisation{"none", {1}}, Apodisation{"weak", {1, -1.319391, 0.703484}},
                                         Apodisation{"medium", {1, -1.831292, 0.983734}},
                                         Apodisation{"strong", {1, -2.708894, 2.953575, -1.599128, 0.399782}}};

struct FourierRequest {
  static constexpr int highest_power = 24;

  FourierUnit unit = fourier_units.front();
  Apodisation apodisation = apodisations.front();
  std::optional<int> power = {};  ///< zeros pad the points to 2^power, unless they are more
  bool removes_mean = true;
  std::optional<std::pair<double, double>> range = {};  ///< in the unit; where the peak is looked for

  /// Without a power, few points are padded at least fourfold, so that the spectrum looks smooth.
  [[nodiscard]] std::size_t padded(std::size_t points) const {
    std::size_t const least = std::bit_ceil(points);
    return std::max(least, power ? std::size_t{1} << *power : std::min<std::size_t>(4 * least, 1 << 16));
  }
};

}  // namespace granary::musr
