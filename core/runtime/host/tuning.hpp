// Choosing among a kernel's launch shapes by timing them once per device. io/ keeps the winners between runs.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/runtime/host/ranks.hpp"

namespace granary::runtime {

struct TuningKey {
  std::string kernel;
  std::string precision;
  double elements = 1;  ///< problems within a factor of four share a winner
};

template <class LaunchShape>
std::vector<std::string> names_of(std::vector<LaunchShape> const& shapes) {
  std::vector<std::string> names;
  names.reserve(shapes.size());
  for (auto const& shape : shapes) names.push_back(shape.name());
  return names;
}

class Tuner {
 public:
  /// From "kernel precision size-class" to the name of a shape.
  using Winners = std::map<std::string, std::string>;

  /// Shapes that are still untried after this many seconds are passed over.
  static constexpr double time_limit = 3;

  explicit Tuner(Winners known = {}) : known_(std::move(known)) {}

  /// Collective: all ranks get rank 0's winner or, if it knows none, the shape that is best on the slowest rank.
  std::size_t choose(Ranks const& ranks, TuningKey const& key, std::vector<std::string> const& shapes,
                     std::function<double(std::size_t)> const& seconds_with);

  /// The winners found since construction.
  [[nodiscard]] Winners const& found() const { return found_; }

 private:
  Winners known_;
  Winners found_;
};

}  // namespace granary::runtime
