#include "core/halo/device/exchange.hpp"

namespace granary::halo {
namespace {

Index total_cells(std::vector<Link> const& links) {
  Index cells = 0;
  for (auto const& link : links) cells += link.send.cells();
  return cells;
}

}  // namespace

template <class T>
Exchange<T>::Exchange(Exec const& exec, runtime::Ranks const& ranks, Decomposition const& decomposition, Index deepest,
                      bool direct)
    : exec_(exec),
      links_(deepest + 1),
      messenger_(exec, ranks, total_cells(decomposition.links(ranks.rank(), deepest)), direct) {
  for (Index depth = 1; depth <= deepest; ++depth) links_[depth] = decomposition.links(ranks.rank(), depth);
}

template <class T>
void Exchange<T>::start(T const* field, Layout const& layout, Index depth) {
  depth_ = depth;
  std::vector<Message> messages;
  Index start = 0;
  for (auto const& link : links_[depth]) {
    copy_cells("granary::halo::pack", exec_, link.send, field, layout, messenger_.outgoing(), packed(link.send, start));
    messages.push_back({link.rank, link.rank, link.send.cells()});
    start += link.send.cells();
  }
  messenger_.start(messages);
}

template <class T>
void Exchange<T>::finish(T* field, Layout const& layout) {
  messenger_.finish();
  Index start = 0;
  for (auto const& link : links_[depth_]) {
    copy_cells("granary::halo::unpack", exec_, link.receive, messenger_.incoming(), packed(link.receive, start), field,
               layout);
    start += link.receive.cells();
  }
}

template class Exchange<float>;
template class Exchange<double>;

}  // namespace granary::halo
