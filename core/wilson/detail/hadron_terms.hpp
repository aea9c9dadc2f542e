// What the correlators of a spectrum are made of, as tables for one kernel.
//
// At a site, a propagator is 16 colour matrices, one for each pair of spins. Every correlator is a weighted sum of a
// few products of two or three such matrices. The spins are those of the Dirac basis, in which g3 is diagonal: there
// the baryons' projectors have one or two entries, and different baryons share most of their products.
#pragma once

#include <complex>
#include <vector>

#include "core/wilson/host/spectrum.hpp"

namespace granary::wilson {

/// A propagator S at the site x, or U_mu(x) S(x + mu).
struct Operand {
  static constexpr int here = -1;

  bool second = false;  ///< of the pair
  int mu = here;

  bool operator==(Operand const&) const = default;
};

/// Colour matrices are numbered 16 x operand + 4 x sink spin + source spin.
struct ColourProduct {
  static constexpr int none = -1;

  /// Two give tr(A^+ B). Three give the sum of eps_abc eps_a'b'c' A_aa' B_bb' C_cc', in which their order is free.
  int a = 0, b = 0, c = none;

  auto operator<=>(ColourProduct const&) const = default;  // NOLINT(modernize-use-nullptr): the check misreads this
};

struct WeightedProduct {
  int product = 0;
  double re = 0, im = 0;  ///< of the weight
};

/// The correlators come in this order, as far as they are asked for: mesons, baryons, baryons reversed in time, vector
/// currents, axial currents.
struct HadronTerms {
  std::vector<Operand> operands;
  std::vector<ColourProduct> products;
  std::vector<WeightedProduct> terms;
  std::vector<int> first_term{0};  ///< of each correlator, and then the end

  [[nodiscard]] int correlators() const { return static_cast<int>(first_term.size()) - 1; }
};

/// `decay` is the direction of time. With `one_quark`, the two propagators are the same.
HadronTerms hadron_terms(SpectrumRequest const& request, int decay, bool one_quark);

}  // namespace granary::wilson
