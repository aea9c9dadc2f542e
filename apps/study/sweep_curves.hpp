// What sweeps tell: where one machine overtakes another, and how near each comes to its own ceilings.
#pragma once

#include "apps/study/matched_rates.hpp"

namespace granary::app {

/// Of the base and another file, over the sizes that both have verified.
struct BreakEven {
  static constexpr double level_within = 1.05;

  enum class Kind {
    no_common_size,
    level,    ///< at the largest of them
    none,     ///< one is faster at all of them
    crossing  ///< one is faster from `count` on, and not just before
  };
  Kind kind = Kind::no_common_size;
  bool other_wins = false;  ///< at the largest size
  double speedup = 0;       ///< of the other file, there
  double count = 0;         ///< interpolated, with time and size on logarithmic scales
  std::string smallest, largest;
  std::string below = {}, above = {};  ///< the sizes on either side of the crossing
};

/// A file's ceilings for one rank, in GB/s and GFLOP/s; NaN for one that it lacks.
class Roofs {
 public:
  Roofs(std::vector<Comparison> const& rows, std::size_t file);

  [[nodiscard]] double memory() const { return find("ceiling.memory", "f64"); }
  [[nodiscard]] double launch_microseconds() const { return 1 / find("ceiling.launch", "f64"); }
  [[nodiscard]] double to_device(Copies copies) const {
    return find(copies == Copies::pinned ? "ceiling.to_device_pinned" : "ceiling.to_device_pageable", "bytes");
  }
  /// Products also run on the ordinary units, so theirs is at least that of those.
  [[nodiscard]] double arithmetic(std::string const& precision, bool matrix_product) const;

 private:
  [[nodiscard]] double find(std::string const& name, std::string const& precision) const;

  std::vector<Figure> ceilings_;
};

/// A kernel under its roofline, on the plateau of its sweep. Rates are for one rank.
struct RooflinePoint {
  std::string size;
  double intensity = 0;  ///< flops per byte
  double gflops = 0;
  double share = 0;  ///< of the roof; 0 if the result was wrong at any size
  bool memory_bound = false;
};

struct SweptRate {
  struct OfFile {
    std::vector<Figure> curve;  ///< by size
    /// The largest verified size or, if that is over 5% below the median of the last three, that median.
    std::optional<Figure> plateau;
    bool still_rises = false;  ///< by over a tenth at the last size, so that the real plateau is higher
    bool still_falls = false;  ///< by over a fifth from the plateau to the last size, so that the real one may be lower
    std::optional<RooflinePoint> roofline;
    BreakEven kernel_alone, with_pinned, with_pageable;  ///< against the base
  };

  std::string name, unit;
  std::string job, counted;
  int axes = 1;  ///< of equal length, in each size
  std::vector<OfFile> files;
  Comparison plateaus = {};

  /// Whether the base or this file has copies to make.
  [[nodiscard]] bool has_copies(std::size_t file) const;
  [[nodiscard]] std::string kernel() const { return name.substr(0, name.find('.')); }
  /// Pennycook's score: the harmonic mean of the files' shares. NaN unless there are several, and each has one.
  [[nodiscard]] double portability() const;
};

std::vector<SweptRate> swept_rates(std::vector<io::Results> const& files, std::vector<Comparison> const& rows);

}  // namespace granary::app
