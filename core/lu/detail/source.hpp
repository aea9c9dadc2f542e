// Where a run's matrix comes from: the user's system, scaled, or the generator.
#pragma once

#include "core/lu/detail/generated.hpp"
#include "core/lu/host/driver.hpp"
#include "core/runtime/device/launch.hpp"

namespace granary::lu::detail {

class Source {
 public:
  Source(Exec const& exec, std::optional<System> const& system, Settings const& settings)
      : exec_(exec), system_(system), generated_(exec, settings.n, settings.condition) {
    if (system) scaling_.emplace(*system);
  }

  [[nodiscard]] Index right_hand_sides() const { return system_ ? system_->right_hand_sides() : 1; }
  [[nodiscard]] Generated const& generated() const { return generated_; }

  template <class T>
  void load_matrix(runtime::MatrixBlock<T> a) const {
    if (!system_) return generated_.fill(exec_, a);
    load(a, [&](Index i, Index j) { return scaling_->entry(i, j); });
  }

  template <class T>
  void load_right_hand_sides(runtime::MatrixBlock<T> b) const {
    if (!system_) return generated_.fill(exec_, b, 0, b.rows);
    load(b, [&](Index i, Index k) { return scaling_->right_hand_side(i, k); });
  }

  /// The generated matrices are not singular, though f32 cannot tell for a large one.
  [[nodiscard]] bool is_singular(std::function<void(std::vector<double>&)> const& solve) const {
    return system_ && lu::is_singular(*scaling_, solve);
  }

  /// Takes `x` and the determinant back to the user's scale, and finds the residual there.
  void conclude(Run& run, Index n, runtime::Precision precision) const {
    if (!system_) {
      run.scaled_residual = generated_.scaled_residual(exec_, run.x, precision);
      return;
    }
    for (Index i = 0; i < std::ssize(run.x); ++i) run.x[i] = scaling_->unknown(run.x[i], i % n, i / n);
    run.log10_abs_det += scaling_->log10_determinant();
    run.scaled_residual = scaled_residual(*system_, run.x, precision);
  }

 private:
  /// By slabs of columns, so that the host needs no second matrix.
  template <class T, class Entry>
  void load(runtime::MatrixBlock<T> to, Entry const& entry) const {
    Index const width = runtime::smaller(runtime::divide_up(Index{1} << 21, to.stride), to.columns);
    std::vector<T> slab(width * to.stride);
    for (Index first = 0; first < to.columns; first += width) {
      Index const count = runtime::smaller(width, to.columns - first);
      for (Index j = 0; j < count; ++j)
        for (Index i = 0; i < to.rows; ++i) slab[i + j * to.stride] = static_cast<T>(entry(i, first + j));
      runtime::upload<T>(exec_, std::span(slab).first(count * to.stride), &to(0, first));
    }
  }

  Exec exec_;
  std::optional<System> const& system_;
  std::optional<Scaling> scaling_;
  Generated generated_;
};

}  // namespace granary::lu::detail
