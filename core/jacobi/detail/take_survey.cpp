#include "core/jacobi/detail/take_survey.hpp"

#include <array>

namespace granary::jacobi::detail {

/// The largest values that a survey looks for. A lowest value is kept as the largest of the negatives.
enum Extreme {
  free_high,
  free_low,
  fixed_high,
  fixed_low,
  source_high,
  source_low,
  change_size,
  residual_size,
  mean_residual_size,
  extremes
};

struct LineSurvey {
  double component[smooth_modes];
  double squares;
  double squares_kept;  ///< what rounding leaves of those
  double extreme[extremes];
};

/// A block as lines along one axis, which are cut into pieces if they are very long.
struct Lines {
  static constexpr Index piece = 4096;
  Box block;
  int along, fast, slow;  ///< axes
  Index per_slow, count;

  explicit Lines(Box const& box) : block(box), along(0) {
    // Rows are the fastest to read, but short ones would leave too many sums.
    for (int axis = 1; axis < halo::axes && box.extent(0) < 256; ++axis)
      if (box.extent(axis) > box.extent(along)) along = axis;
    fast = along == 0 ? 1 : 0;
    slow = along == 2 ? 1 : 2;
    per_slow = box.extent(fast) * divide_up(box.extent(along), piece);
    count = per_slow * box.extent(slow);
  }
};

template <class T>
struct SurveyLines {
  Field<T> field;
  Lines lines;
  Box interior;
  int dimensions;
  double unit;
  double const* modes;  ///< along the lines; null for none
  LineSurvey* found;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double residual(T const* u, Index at, double source) const {
    double const centre = u[at];
    auto const along = [&](Index stride) { return (u[at - stride] - centre) + (u[at + stride] - centre); };
    return along(1) + along(field.layout.plane) + (dimensions == 3 ? along(field.layout.pitch) : 0) + source;
  }

  /// What the next sweep would make of a point, rounded as in stencil.hpp.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double next_value(Index at, T source) const {
    T const* const u = field.u + at;
    T lateral = u[-1] + u[1];
    if (dimensions == 3) lateral += u[-field.layout.pitch] + u[field.layout.pitch];
    T const sum = lateral + u[-field.layout.plane] + source + u[field.layout.plane];
    return dimensions == 3 ? sum / 6 : sum / 4;
  }

  KOKKOS_INLINE_FUNCTION void operator()(Index item) const {
    Box const& block = lines.block;
    Index const across = block.hi[lines.fast] - block.lo[lines.fast];
    Index place[halo::axes];
    place[lines.slow] = block.lo[lines.slow] + item / lines.per_slow;
    place[lines.fast] = block.lo[lines.fast] + item % across;
    place[lines.along] = block.lo[lines.along] + item % lines.per_slow / across * Lines::piece;
    auto const outside = [&](int axis, Index i) { return i < interior.lo[axis] || i >= interior.hi[axis] ? 1 : 0; };
    int const line_outside = outside(lines.fast, place[lines.fast]) + outside(lines.slow, place[lines.slow]);
    Index const strides[] = {1, field.layout.pitch, field.layout.plane};
    Index const stride = strides[lines.along];
    Index const end = smaller(place[lines.along] + Lines::piece, block.hi[lines.along]);

    LineSurvey line{};
    for (double& extreme : line.extreme) extreme = -infinity;
    auto const note_range = [&](int high, double value) {
      line.extreme[high] = larger(line.extreme[high], value);
      line.extreme[high + 1] = larger(line.extreme[high + 1], -value);
    };
    Index at = field.layout(place[0], place[1], place[2]);
    for (Index i = place[lines.along]; i < end; ++i, at += stride) {
      int const sides_outside = line_outside + outside(lines.along, i);
      if (sides_outside == 1) note_range(fixed_high, field.u[at]);  // edges and corners are nobody's neighbours
      if (sides_outside != 0) continue;
      T const source = field.f != nullptr ? field.f[at] : 0;
      double const latest = residual(field.u, at, source);
      double const mean = (latest + residual(field.previous, at, source)) / 2;
      note_range(free_high, field.u[at]);
      note_range(source_high, source);
      note_error(line.extreme[change_size], double{field.u[at]} - field.previous[at]);
      note_error(line.extreme[residual_size], latest);
      note_error(line.extreme[mean_residual_size], mean);
      double const scaled = unit * mean;
      line.squares += scaled * scaled;
      // Without rounding, two sweeps would move the point by its mean residual over the number of dimensions.
      line.squares_kept += scaled * (unit * dimensions * (next_value(at, source) - field.previous[at]));
      if (modes == nullptr) continue;
      double const* const mode = modes + (i - block.lo[lines.along]) * smooth_modes;
      GRANARY_UNROLL
      for (int k = 0; k < smooth_modes; ++k) line.component[k] += scaled * mode[k];
    }
    found[item] = line;
  }
};

namespace {

std::vector<double> modes_in(Box const& block, Domain const& domain, int axis) {
  return AxisModes(domain, axis).table(static_cast<double>(block.lo[axis]), 1, block.extent(axis));
}

/// Resolves the lines' components along the other two axes.
std::vector<double> components_of(std::vector<LineSurvey> const& found, Lines const& lines, Domain const& domain) {
  constexpr Index strides[] = {1, smooth_modes, smooth_modes * smooth_modes};
  std::vector<double> components(smooth_modes * strides[2]);
  auto const fast_table = modes_in(lines.block, domain, lines.fast);
  auto const slow_table = modes_in(lines.block, domain, lines.slow);
  int const fast_modes = AxisModes(domain, lines.fast).smooth();
  int const slow_modes = AxisModes(domain, lines.slow).smooth();
  for (Index first = 0, slow = 0; first < lines.count; first += lines.per_slow, ++slow) {
    double sheet[smooth_modes][smooth_modes] = {};
    for (Index item = 0; item < lines.per_slow; ++item)
      for (int j = 0; j < fast_modes; ++j) {
        double const weight = fast_table[item % lines.block.extent(lines.fast) * smooth_modes + j];
        for (int i = 0; i < smooth_modes; ++i) sheet[j][i] += weight * found[first + item].component[i];
      }
    for (int k = 0; k < slow_modes; ++k)
      for (int j = 0; j < fast_modes; ++j)
        for (int i = 0; i < smooth_modes; ++i)
          components[i * strides[lines.along] + j * strides[lines.fast] + k * strides[lines.slow]] +=
              slow_table[slow * smooth_modes + k] * sheet[j][i];
  }
  return components;
}

}  // namespace

template <class T>
Survey take_survey(Exec const& exec, Ranks const& ranks, Domain const& domain, Relaxation<T>& relaxation,
                   double magnitude) {
  relaxation.fill_halos();
  double const unit = std::ldexp(1.0, -std::clamp(std::ilogb(magnitude), -1000, 1000));
  Lines const lines(relaxation.block());
  std::vector<LineSurvey> found;
  ranks.together([&] {
    auto const modes = to_device(exec, "granary::jacobi::modes", modes_in(lines.block, domain, lines.along));
    auto const results = allocate<Vector<LineSurvey>>("granary::jacobi::lines", lines.count);
    Kokkos::parallel_for("granary::jacobi::survey", Range(exec, 0, lines.count),
                         SurveyLines<T>{relaxation.field(), lines, domain.interior(), domain.dimensions(), unit,
                                        modes.size() > 0 ? modes.data() : nullptr, results.data()});
    found = to_host(exec, results);
  });

  std::vector<double> extreme(extremes, -infinity);
  std::array sums{0.0, 0.0};
  auto& [squares, squares_kept] = sums;
  for (auto const& line : found) {
    for (int k = 0; k < extremes; ++k) extreme[k] = larger(extreme[k], line.extreme[k]);
    squares += line.squares;
    squares_kept += line.squares_kept;
  }
  auto components = components_of(found, lines, domain);
  ranks.max(extreme);
  ranks.sum(sums);
  ranks.sum(components);
  for (double& component : components) component /= unit;
  return {.free = {-extreme[free_low], extreme[free_high]},
          .fixed = {-extreme[fixed_low], extreme[fixed_high]},
          .source = {-extreme[source_low], extreme[source_high]},
          .largest_change = extreme[change_size],
          .largest_residual = extreme[residual_size],
          .largest_mean_residual = extreme[mean_residual_size],
          .mean_residual_norm = std::sqrt(squares) / unit,
          .part_moved = squares > 0 ? squares_kept / squares : 0,
          .components = std::move(components)};
}

template Survey take_survey(Exec const&, Ranks const&, Domain const&, Relaxation<float>&, double);
template Survey take_survey(Exec const&, Ranks const&, Domain const&, Relaxation<double>&, double);

}  // namespace granary::jacobi::detail
