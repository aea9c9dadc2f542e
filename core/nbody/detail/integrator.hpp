#pragma once

#include <granary/nbody.hpp>

#include "core/nbody/detail/kernels.hpp"
#include "core/runtime/detail/context.hpp"

namespace granary::nbody::detail {

struct Shape {
  int group = 1;          ///< Simd vectors of targets per thread: 1, 2 or 4
  bool resident = false;  ///< all steps in one launch of one team

  [[nodiscard]] std::string name() const { return resident ? "resident" : "group" + std::to_string(group); }
};

/// The candidates for this many bodies, the default first.
std::vector<Shape> shapes_for(Index count);

/// The chunks that the sources are cut into.
Index chunks_for(Index count);

/// Holds the work space, so that steps allocate nothing.
template <class T>
class Integrator {
 public:
  Integrator(Exec const& exec, Bodies<T> bodies, double softening);

  /// Takes steps + 1 force evaluations.
  void advance(Shape shape, Index steps, double dt, Progress const& progress = {});
  Triples<T> accelerations(Shape shape);
  double energy();

  // Public because CUDA allows device lambdas in public members only.
  void pack_points();

 private:
  void sum_forces(Shape shape);
  template <int Group>
  void sum_forces_in_groups();

  Exec exec_;
  Bodies<T> bodies_;
  Index count_;
  T softening2_;
  Vector<Point<T>> points_;
  Vector<T> storage_;
  PartialSums<T> sums_;
};

}  // namespace granary::nbody::detail
