// Where a gauge field comes from, and what is done to it before it is used.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <granary/index.hpp>
#include <span>
#include <variant>
#include <vector>

namespace granary::wilson {

/// A gauge field that is drawn instead of read.
struct Start {
  /// `weak` and `disordered` are Chroma's. A `rough` link is 1 + roughness x (normal random numbers), made unitary.
  enum Kind { unit, weak, disordered, rough };

  Kind kind = unit;
  std::uint64_t seed = 11;
  double roughness = 0;
};

/// Takes the numbers of some of this rank's sites, from `first` on, in the order of the files.
using SiteSink = std::function<void(Index first, std::span<double const> numbers)>;
/// Hands all of this rank's sites to a sink, a part at a time.
using SiteFeed = std::function<void(SiteSink const&)>;

/// Only the links along `smeared` directions change, and only those directions give staples.
struct LinkSmearing {
  enum Kind { ape, stout };

  Kind kind = stout;
  double factor = 0;  ///< APE: the weight of the link beside its staples. Stout: rho.
  Index steps = 0;
  std::array<bool, 4> smeared{true, true, true, true};
  /// APE's projection on SU(3) ends when a sweep changes the mean trace by less than this part, or after so many.
  double accuracy = 1e-5;
  Index most_sweeps = 100;

  bool operator==(LinkSmearing const&) const = default;
};

/// Multiplies each link along mu by exp(i pi phase_mu / L_mu).
struct Twist {
  std::array<double, 4> phases{};

  bool operator==(Twist const&) const = default;
};

/// What is done, in turn, to the gauge field as it was given.
using LinkRecipe = std::vector<std::variant<LinkSmearing, Twist>>;

}  // namespace granary::wilson
