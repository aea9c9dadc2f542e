// What describes a Wilson solve, in Chroma's conventions. Directions 0 to 3 are x, y, z and t.
#pragma once

#include <array>
#include <granary/index.hpp>
#include <optional>

namespace granary::wilson {

using Coordinates = std::array<Index, 4>;

struct Lattice {
  Coordinates extents{};
  /// Ranks along each direction; chosen for you if absent. Each rank's extents must be even.
  std::optional<Coordinates> geometry = std::nullopt;
};

/// M = (mass + 1 + 3c) - D / 2, where hops along the three directions other than `time` carry the factor c.
struct Action {
  double mass = 0.1;                         ///< 1 / (2 kappa) - 4
  std::array<int, 4> boundary{1, 1, 1, -1};  ///< 1 is periodic, -1 antiperiodic and 0 open
  double anisotropy = 1;                     ///< c = nu / xi_0
  int time = 3;
  /// The clover term adds -(coefficient / 2) g_mu g_nu F_mu,nu to M for each mu < nu. The first is for the planes
  /// without `time`. Isotropic actions have c_SW for both; others have Chroma's clovCoeffR / xi_0 and clovCoeffT.
  double clover_spatial = 0;
  double clover_temporal = 0;
};

enum class Method { bicgstab, cg };

struct Inverter {
  Method method = Method::bicgstab;
  double tolerance = 1e-10;  ///< of |b - M x| / |b|
  Index max_iterations = 10'000;
  bool mixed = false;    ///< iterate in f32, with reliable updates in f64
  double delta = 1e-3;   ///< a reliable update is due when the residual has fallen by this factor
  bool compress = true;  ///< keep two rows of each link, wherever the third follows from them

  bool operator==(Inverter const&) const = default;
};

/// Why the iteration stopped.
enum class Ending {
  reached,            ///< the tolerance
  out_of_iterations,  ///< while it was still gaining
  diverged,           ///< the residual grew far beyond that of the start
  stalled,            ///< the residual has long ceased to fall
  rounding,           ///< the iteration's own residual falls, but the true one no longer follows
  singular,           ///< what is left of the residual is a zero mode of M's adjoint, in the iteration's precision
};

/// How one right-hand side fared.
struct Solved {
  Index iterations = 0;
  double residual = 0;  ///< |b - M x| / |b| on the whole lattice, in f64, by a second implementation of M
  bool converged = false;
  Index restarts = 0;  ///< after a breakdown, or when rounding had led the iteration astray
  Ending ending = Ending::reached;
};

/// Means of Re tr / 3.
struct Observables {
  double plaquette = 0;
  double spatial = 0;
  double temporal = 0;
  double link_trace = 0;
  std::array<double, 6> planes{};  ///< the plaquettes of xy, xz, yz, xt, yt and zt
};

}  // namespace granary::wilson
