// From values to places along an axis, and the ticks that a reader expects there.
#pragma once

#include <limits>
#include <string>
#include <vector>

namespace granary::app::report {

struct Axis {
  std::string label;  ///< with its unit
  bool logarithmic = false;
  /// If given, value k is the middle of the k-th of these, from the top.
  std::vector<std::string> categories = {};
  bool whole_numbers = false;
  double padding = 0.04;  ///< of the range, at each end
};

struct Tick {
  double value;
  std::string text;
};

class Scale {
 public:
  explicit Scale(Axis const& axis) : axis_(axis) {}

  /// Not NaN, not huge, and positive if the axis is logarithmic.
  [[nodiscard]] bool can_show(double value) const;
  /// Widens the range to a value, if that can be shown.
  void include(double value);
  /// Once all values are in: the range's low end goes to the place `from`, and its high end to `to`.
  void lay(double from, double to);
  /// Widens the range about its middle, until a unit is no longer than on the other scale.
  void match(Scale const& other);

  [[nodiscard]] double place(double value) const;
  [[nodiscard]] std::vector<Tick> ticks(int wanted) const;

 private:
  [[nodiscard]] std::vector<Tick> decade_ticks(int wanted) const;

  Axis axis_;
  /// Of the values, or of their logarithms.
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
  double from_ = 0, to_ = 1;
};

}  // namespace granary::app::report
