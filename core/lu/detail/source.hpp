// Where a run's matrix comes from, and what is concluded of its solution: the user's system, scaled, or the generator.
#pragma once

#include <granary/lu.hpp>

#include "core/lu/detail/accuracy.hpp"
#include "core/lu/detail/generated.hpp"
#include "core/lu/host/driver.hpp"

namespace granary::lu::detail {

template <class T>
class GridFactors;

/// It keeps the factors' Views.
template <class T>
Inverse inverse_of(Exec const& exec, Factors<T> const& factors);
/// The same through BlockInverses, which a GPU applies several times as fast.
template <class T>
Inverse quick_inverse_of(Exec const& exec, Factors<T> const& factors);
/// The factors must outlive it.
template <class T>
Inverse inverse_of(GridFactors<T> const& factors);

/// Whether another scaling could do better for a user's system.
inline bool may_have_poor_pivots(Run const& run) {
  return (!run.refined_fully || run.singular) && !(run.error_bound < 1e-6);
}

/// If the matrix is divided, all its functions are collective, and their blocks are this rank's part.
class Source {
 public:
  Source(Exec const& exec, runtime::Ranks const& ranks, std::optional<System> const& system, Settings const& settings);

  [[nodiscard]] Index order() const { return n_; }
  [[nodiscard]] bool is_generated() const { return !scaling_; }

  template <class T>
  void load_matrix(runtime::MatrixBlock<T> a) const;
  /// Column-major.
  [[nodiscard]] std::vector<double> right_hand_sides() const;

  /// Partial pivoting can double the entries with each column, but hardly in two orders of the columns. If those of a
  /// user's matrix have grown so, this puts its columns in another order, and returns true to have it factored again.
  template <class T>
  bool reorders_after(runtime::MatrixBlock<T> factors);

  /// A sparse matrix in ill-matched units can get poor pivots from the usual scaling. If `run` may have suffered so,
  /// and the entries can be balanced in another way, this does that and returns true to have the system solved again.
  bool rescales_after(Run const& run);

  /// All of a run but its rates. It refines the solution `x` of a user's system, and takes it back to the user's scale.
  [[nodiscard]] Run conclude(Determinant determinant, Inverse const& inverse, std::vector<double> x,
                             runtime::Precision precision);
  /// The same with the same factors, once the system has other right-hand sides.
  [[nodiscard]] Run conclude_again(Determinant determinant, Inverse const& inverse, std::vector<double> x,
                                   runtime::Precision precision);

  /// Of the generated matrix, in the 1-norm. It is generated into `room`, which may be where the factors were.
  template <class T>
  [[nodiscard]] double generated_condition(Inverse const& inverse, runtime::MatrixBlock<T> room) const;

 private:
  [[nodiscard]] Fault judge(Run& run, Inverse const& inverse, std::vector<double> x, runtime::Precision precision);
  [[nodiscard]] bool has_grown() const;

  Exec exec_;
  runtime::Ranks ranks_;
  Index n_;
  BlockCyclic part_;
  std::optional<Scaling> scaling_;
  std::optional<Conditioning> conditioning_;  ///< of the latest factors
  Generated generated_;
  std::optional<double> condition_;  ///< that the generated matrix was given
  double growth_ = 1;
  int reorderings_ = 0;
};

}  // namespace granary::lu::detail
