// The sums over data for amplitudes without floating shapes, of all reactions in one launch. The intensity then is a
// quadratic form in the coefficients, so the exact Hessian costs little more than the gradient. Free of Kokkos headers.
#pragma once

#include "core/amplitude/detail/dense.hpp"
#include "core/amplitude/detail/events.hpp"
#include "core/amplitude/detail/plan.hpp"

namespace granary::amplitude::detail {

/// A reaction's different products of a scale and a V. Their real and imaginary parts, in turn, are its variables.
struct Couplings {
  explicit Couplings(Plan const& plan);

  std::vector<int> first_wave;  ///< that has each
  std::vector<int> of_wave;

  [[nodiscard]] std::size_t variables() const { return 2 * first_wave.size(); }
};

/// Over the weighted events of a sample, where g is the gradient of ln I by the variables.
struct LinearSums {
  explicit LinearSums(std::size_t variables) : gradient(variables), products(variables), bends(variables) {}

  double logarithms = 0;
  std::vector<double> gradient;
  Dense products;  ///< of g g
  Dense bends;     ///< of the Hessian of I, over I
};

class LinearPass {
 public:
  /// All must outlive the pass. A sample's weights may be exchanged between runs.
  struct Input {
    Plan const* plan;
    Couplings const* couplings;
    Sample const* sample;
  };

  /// Computes the amplitudes, and keeps them. It does not communicate.
  LinearPass(Device& device, std::vector<Input> const& inputs);
  ~LinearPass();
  LinearPass(LinearPass const&) = delete;
  LinearPass& operator=(LinearPass const&) = delete;

  /// Over this rank's events, and waits.
  void run(std::span<double const> parameters);
  /// Adds an input's sums of the latest run, times a sign.
  void add(std::size_t input, double sign, LinearSums& sums) const;
  /// For each event of an input.
  [[nodiscard]] runtime::Work work(std::size_t input) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace granary::amplitude::detail
