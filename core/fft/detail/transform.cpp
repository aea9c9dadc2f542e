#include "core/fft/detail/transform.hpp"

#include "core/halo/device/layout.hpp"

namespace granary::fft {
namespace detail {

using namespace runtime;

/// Vendors differ on axes of one point, which need no transform anyway.
template <class T>
void plan(std::optional<LocalFft<T>>& fft, FftBatch batch, T const* in, T* out) {
  std::erase(batch.extents, 1);
  if (batch.extents.empty()) batch.extents = {1};
  if (batch.count > 0) fft.emplace(batch, in, out);
}

template <class T>
Transform<T>::Transform(Exec const& exec, Ranks const& ranks, Grid const& grid, T const* in, T* out,
                        Direction direction, bool direct_mpi, bool tuned)
    : exec_(exec),
      ranks_(ranks),
      grid_(grid),
      out_(out),
      factor_(direction == Direction::inverse ? static_cast<T>(1 / static_cast<double>(grid.nx * grid.ny * grid.nz))
                                              : 1),
      direct_mpi_(direct_mpi),
      planes_(ranks.share(grid.nz).count),
      rows_(ranks.share(grid.ny).count) {
  bool const inverse = direction == Direction::inverse;
  if (ranks.size() == 1) {
    plan(of_planes_, {{grid.nz, grid.ny, grid.nx}, 1, 1, grid.nz * grid.ny * grid.nx, inverse, tuned}, in, out);
    return;
  }
  packed_ = allocate<Vector<T>>("granary::fft::packed", 2 * planes_ * grid.ny * grid.nx);
  columns_ = allocate<Vector<T>>("granary::fft::columns", 2 * grid.nz * rows_ * grid.nx);
  if (!direct_mpi) {
    staged_packed_ = allocate<decltype(staged_packed_)>("granary::fft::staged", packed_.size());
    staged_columns_ = allocate<decltype(staged_columns_)>("granary::fft::staged", columns_.size());
  }
  plan(of_planes_, {{grid.ny, grid.nx}, planes_, 1, grid.ny * grid.nx, inverse, tuned}, in, out);
  plan(of_columns_, {{grid.nz}, rows_ * grid.nx, rows_ * grid.nx, 1, inverse, tuned}, columns_.data(), columns_.data());
}

template <class T>
void Transform<T>::scale() const {
  T* const values = out_;
  T const factor = factor_;
  Kokkos::parallel_for(
      "granary::fft::scale", Range(exec_, 0, 2 * planes_ * grid_.ny * grid_.nx),
      KOKKOS_LAMBDA(Index i) { values[i] *= factor; });
}

// Packed, the rows that go to each rank lie together, plane by plane. So what arrives needs no unpacking.
template <class T>
void Transform<T>::rearrange(bool packing) const {
  using Complex = Kokkos::complex<T>;
  auto* const planes = reinterpret_cast<Complex*>(out_);
  auto* const packed = reinterpret_cast<Complex*>(packed_.data());
  Index const nx = grid_.nx, ny = grid_.ny, count = planes_;
  Index const fewer = ny / ranks_.size();
  Index const in_larger_shares = ny % ranks_.size() * (fewer + 1);
  T const factor = factor_;
  halo::for_cells(
      packing ? "granary::fft::pack" : "granary::fft::unpack", exec_, {{}, {nx, ny, count}},
      KOKKOS_LAMBDA(Index x, Index y, Index z) {
        Index const rows = y < in_larger_shares ? fewer + 1 : fewer;
        Index const row = (y < in_larger_shares ? y : y - in_larger_shares) % rows;
        Complex& natural = planes[(z * ny + y) * nx + x];
        Complex& grouped = packed[((y - row) * count + z * rows + row) * nx + x];
        packing ? grouped = natural : natural = factor * grouped;
      });
}

template <class T>
void Transform<T>::trade(bool to_columns) {
  if (!direct_mpi_)
    Kokkos::deep_copy(exec_, to_columns ? staged_packed_ : staged_columns_, to_columns ? packed_ : columns_);
  exec_.fence();
  T* const packed = direct_mpi_ ? packed_.data() : staged_packed_.data();
  T* const columns = direct_mpi_ ? columns_.data() : staged_columns_.data();
  std::vector<std::span<std::byte>> for_rows, for_planes;
  for (int rank = 0; rank < ranks_.size(); ++rank) {
    auto const part = [&](T* all, Share share, Index size) {
      return std::as_writable_bytes(std::span(all + share.first * size, share.count * size));
    };
    for_rows.push_back(part(packed, ranks_.share(grid_.ny, rank), 2 * planes_ * grid_.nx));
    for_planes.push_back(part(columns, ranks_.share(grid_.nz, rank), 2 * rows_ * grid_.nx));
  }
  to_columns ? ranks_.all_to_all(for_rows, for_planes) : ranks_.all_to_all(for_planes, for_rows);
  if (!direct_mpi_)
    Kokkos::deep_copy(exec_, to_columns ? columns_ : packed_, to_columns ? staged_columns_ : staged_packed_);
}

template <class T>
void Transform<T>::run() {
  if (of_planes_) of_planes_->run(exec_);
  if (ranks_.size() == 1) {
    if (factor_ != 1) scale();
    return;
  }
  rearrange(true);
  trade(true);
  if (of_columns_) of_columns_->run(exec_);
  trade(false);
  rearrange(false);
}

template class Transform<float>;
template class Transform<double>;

}  // namespace detail

Planes planes_of(MPI_Comm comm, Grid const& grid) {
  auto const share = runtime::Ranks(comm).share(grid.nz);
  return {share.first, share.count};
}

template <class T>
void transform(Exec const& exec, MPI_Comm comm, Grid const& grid, Vector<Kokkos::complex<T>> const& out,
               Vector<Kokkos::complex<T> const> const& in, Direction direction) {
  runtime::Ranks const ranks(comm);
  std::optional<detail::Transform<T>> plan;
  ranks.together([&] {
    if (grid.nx < 1 || grid.ny < 1 || grid.nz < 1) throw InputError("a grid needs at least one point along each axis");
    Index const points = planes_of(comm, grid).count * grid.ny * grid.nx;
    if (static_cast<Index>(in.size()) != points || out.size() != in.size())
      throw InputError("both Views must hold the " + std::to_string(points) + " points of this rank's planes");
    plan.emplace(exec, ranks, grid, reinterpret_cast<T const*>(in.data()), reinterpret_cast<T*>(out.data()), direction,
                 runtime::mpi_reads_device_memory(), false);
  });
  plan->run();
  exec.fence();
}

template void transform(Exec const&, MPI_Comm, Grid const&, Vector<Kokkos::complex<float>> const&,
                        Vector<Kokkos::complex<float> const> const&, Direction);
template void transform(Exec const&, MPI_Comm, Grid const&, Vector<Kokkos::complex<double>> const&,
                        Vector<Kokkos::complex<double> const> const&, Direction);

}  // namespace granary::fft
