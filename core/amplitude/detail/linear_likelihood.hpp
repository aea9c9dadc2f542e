// -2 ln L of a model without floating shapes, with its exact Hessian.
#pragma once

#include "core/amplitude/detail/linear_pass.hpp"

namespace granary::amplitude::detail {

struct Channel;

class LinearLikelihood {
 public:
  /// Whether the shapes are fixed, and the model so small that dense matrices serve.
  static bool suits(Model const& model, std::span<Plan const> plans);

  /// The device and the channels must outlive it. It does not communicate.
  LinearLikelihood(Device& device, std::vector<Channel const*> const& channels);

  /// Over all parameters.
  struct Derivatives {
    std::vector<double> by_reaction;
    double yield = 0;
    std::vector<double> gradient;
    Dense fisher, hessian;
  };
  /// Collective. `integrals` are those of each reaction's accepted events.
  Derivatives evaluate(runtime::Ranks const& ranks, std::span<double const> values,
                       std::span<std::span<std::complex<double> const> const> integrals);

  /// Of one call, on all ranks.
  [[nodiscard]] runtime::Work work(runtime::Ranks const& ranks) const;

 private:
  std::vector<LinearPass::Input> inputs();

  std::vector<Channel const*> channels_;
  std::vector<Couplings> couplings_;
  std::vector<LinearPass::Input> inputs_;
  LinearPass pass_;
};

/// The Hessian if it is positive for the parameters that are free, and else as much of it as leaves a mixture with
/// Fisher's information so. Newton's steps need far fewer calls than Fisher's.
Dense curvature_for_steps(Dense const& fisher, Dense const& hessian, std::span<minimize::Parameter const> parameters);

}  // namespace granary::amplitude::detail
