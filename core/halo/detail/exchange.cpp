#include "core/halo/detail/exchange.hpp"

namespace granary::halo {
namespace {

using namespace runtime;

constexpr int tag = 7411;

/// A link receives as many cells as it sends, so both buffers have one layout.
Index total_cells(std::vector<Link> const& links) {
  Index cells = 0;
  for (auto const& link : links) cells += link.send.cells();
  return cells;
}

/// Calls post(rank, first, count) for each message. MPI counts are ints, so a large face travels in pieces, which
/// arrive in order.
template <class Post>
void for_messages(std::vector<Link> const& links, Post const& post) {
  constexpr Index piece = Index{1} << 27;
  Index start = 0;
  for (auto const& link : links) {
    for (Index done = 0; done < link.send.cells(); done += piece)
      post(link.rank, start + done, static_cast<int>(smaller(piece, link.send.cells() - done)));
    start += link.send.cells();
  }
}

template <class To, class From>
void copy_first(Exec const& exec, Index count, To const& to, From const& from) {
  Kokkos::pair<Index, Index> const used(0, count);
  Kokkos::deep_copy(exec, Kokkos::subview(to, used), Kokkos::subview(from, used));
}

}  // namespace

template <class T>
Exchange<T>::Exchange(Exec const& exec, Ranks const& ranks, Decomposition const& decomposition, Index deepest,
                      bool direct)
    : exec_(exec), ranks_(ranks), links_(deepest + 1), direct_(direct) {
  for (Index depth = 1; depth <= deepest; ++depth) links_[depth] = decomposition.links(ranks.rank(), depth);
  Index const cells = total_cells(links_.back());
  outgoing_ = allocate<Vector<T>>("granary::halo::outgoing", cells);
  incoming_ = allocate<Vector<T>>("granary::halo::incoming", cells);
  if (direct) return;
  staged_outgoing_ = allocate<Pinned>("granary::halo::staged_outgoing", cells);
  staged_incoming_ = allocate<Pinned>("granary::halo::staged_incoming", cells);
}

template <class T>
void Exchange<T>::start(T const* field, Layout const& layout, Index depth) {
  depth_ = depth;
  auto const& links = links_[depth];
  if (links.empty()) return;
  Index start = 0;
  for (auto const& link : links) {
    copy_cells("granary::halo::pack", exec_, link.send, field, layout, outgoing_.data(), packed(link.send, start));
    start += link.send.cells();
  }
  if (!direct_) copy_first(exec_, start, staged_outgoing_, outgoing_);
  // Also waits until the last exchange has been unpacked, so receives cannot be posted any sooner.
  exec_.fence();

  MPI_Datatype type = sizeof(T) == 4 ? MPI_FLOAT : MPI_DOUBLE;
  T* const in = direct_ ? incoming_.data() : staged_incoming_.data();
  T const* const out = direct_ ? outgoing_.data() : staged_outgoing_.data();
  for_messages(links, [&](int rank, Index first, int count) {
    check_mpi(MPI_Irecv(in + first, count, type, rank, tag, ranks_.comm(), &requests_.emplace_back()));
  });
  for_messages(links, [&](int rank, Index first, int count) {
    check_mpi(MPI_Isend(out + first, count, type, rank, tag, ranks_.comm(), &requests_.emplace_back()));
  });
}

template <class T>
void Exchange<T>::finish(T* field, Layout const& layout) {
  auto const& links = links_[depth_];
  if (links.empty()) return;
  check_mpi(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
  requests_.clear();
  if (!direct_) copy_first(exec_, total_cells(links), incoming_, staged_incoming_);
  Index start = 0;
  for (auto const& link : links) {
    copy_cells("granary::halo::unpack", exec_, link.receive, incoming_.data(), packed(link.receive, start), field,
               layout);
    start += link.receive.cells();
  }
}

template class Exchange<float>;
template class Exchange<double>;

}  // namespace granary::halo
