#include "core/fit/host/device_points.hpp"

#include "core/runtime/device/launch.hpp"
#include "core/runtime/device/pinned_block.hpp"

namespace granary::fit {

using namespace runtime;

namespace detail {

/// What is known of a point, as bits.
enum Mark : int { outside = 1, has_gap = 2, lacks_x = 4 };

void mark_outside(Exec const& exec, SharedArray const& variable, Ranges::mapped_type const& ranges,
                  Vector<int> const& marks) {
  std::vector<double> flat;
  for (auto const& range : ranges) flat.insert(flat.end(), {range.first, range.second});
  auto const ends = to_device(exec, "granary::fit::ranges", flat);
  double const* const values = variable.data();
  Kokkos::parallel_for(
      "granary::fit::mark_outside", Range(exec, 0, variable.size()), KOKKOS_LAMBDA(Index i) {
        bool is_inside = false;
        for (std::size_t k = 0; k < ends.size(); k += 2)
          is_inside = is_inside || lies_in(values[i], ends(k), ends(k + 1));
        if (!is_inside) marks(i) |= outside;
      });
  exec.fence();
}

void mark_gaps(Exec const& exec, SharedArray const& column, int mark, Vector<int> const& marks) {
  double const* const values = column.data();
  Kokkos::parallel_for(
      "granary::fit::mark_gaps", Range(exec, 0, column.size()), KOKKOS_LAMBDA(Index i) {
        if (!(::fabs(values[i]) < infinity)) marks(i) |= mark;
      });
}

/// Of each row of `points` values.
SharedArray gathered(Exec const& exec, SharedArray const& all, Index points, Vector<Index> const& chosen, Index count) {
  SharedArray some(all.size() / points * count, Place::device);
  double const* const from = all.data();
  double* const to = some.data();
  Kokkos::parallel_for(
      "granary::fit::gather", Range(exec, 0, some.size()),
      KOKKOS_LAMBDA(Index i) { to[i] = from[i / count * points + chosen(i % count)]; });
  exec.fence();
  return some;
}

}  // namespace detail

SharedArray for_each_bin(SharedArray const& edges, OfBin wanted, Index repeats, Index bins) {
  Exec const exec;
  SharedArray values(bins, Place::device);
  double const* const from = edges.data();
  double* const to = values.data();
  Index const along = edges.size() - 1;
  Kokkos::parallel_for(
      "granary::fit::bins", Range(exec, 0, bins), KOKKOS_LAMBDA(Index bin) {
        Index const i = along == bins ? bin : bin / repeats % along;
        to[bin] = wanted == OfBin::centre ? (from[i] + from[i + 1]) / 2 : from[i + 1] - from[i];
      });
  exec.fence();
  return values;
}

Index keep_points(DevicePoints& points, Ranges const& ranges, bool skips_missing) {
  using namespace detail;
  if (ranges.empty() && !skips_missing) return 0;
  Exec const exec;
  Index const count = points.x.size();
  std::vector<SharedArray*> columns{&points.x, &points.y, &points.sigma};
  for (auto& entry : points.variables) columns.push_back(&entry.second);
  auto const marks = zeros<int>(exec, "granary::fit::marks", count);
  for (auto const& entry : ranges)
    mark_outside(exec, entry.first == "x" ? points.x : points.variables.at(entry.first), entry.second, marks);
  for (auto const* column : columns)
    if (skips_missing) mark_gaps(exec, *column, column == &points.x ? lacks_x : has_gap, marks);

  Index missing = 0;
  Kokkos::parallel_reduce(
      "granary::fit::count_missing", Range(exec, 0, count),
      KOKKOS_LAMBDA(Index i, Index & sum) { sum += marks(i) == has_gap || (marks(i) & lacks_x) != 0 ? 1 : 0; },
      missing);
  auto const chosen = allocate<Vector<Index>>("granary::fit::chosen", count);
  Index kept = 0;
  Kokkos::parallel_scan(
      "granary::fit::choose", Range(exec, 0, count),
      KOKKOS_LAMBDA(Index i, Index & before, bool is_final) {
        if (marks(i) != 0) return;
        if (is_final) chosen(before) = i;
        ++before;
      },
      kept);
  exec.fence();
  for (auto* column : columns) *column = gathered(exec, *column, count, chosen, kept);
  return missing;
}

SharedArray errors_of_counts(SharedArray const& counts) {
  Exec const exec;
  SharedArray errors(counts.size(), Place::device);
  double const* const from = counts.data();
  double* const to = errors.data();
  Kokkos::parallel_for(
      "granary::fit::errors_of_counts", Range(exec, 0, counts.size()),
      KOKKOS_LAMBDA(Index i) { to[i] = ::sqrt(larger(from[i], 1.0)); });
  exec.fence();
  return errors;
}

std::vector<double> sample_of(SharedArray const& values, Index among, Index count) {
  if (values.empty()) return {};
  if (count == among) return values.fetch(0, count);
  Exec const exec;
  auto const block = pinned_block(count * sizeof(double));
  auto* const sample = reinterpret_cast<double*>(block.data());
  double const* const from = values.data();
  Kokkos::parallel_for(
      "granary::fit::sample", Range(exec, 0, count),
      KOKKOS_LAMBDA(Index i) { sample[i] = from[i * (among - 1) / (count - 1)]; });
  exec.fence();
  return {sample, sample + count};
}

}  // namespace granary::fit
