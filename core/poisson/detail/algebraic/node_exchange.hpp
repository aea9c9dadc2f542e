#pragma once

#include "core/poisson/detail/algebraic/graph.hpp"

namespace granary::poisson::detail {

template <class T>
struct PackNodes {
  T const* values;
  int const* sent;
  double* outgoing;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const { outgoing[i] = values[sent[i]]; }
};

template <class From, class T>
struct UnpackNodes {
  From const* from;
  int const* received;
  T* values;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const { values[received[i]] = static_cast<T>(from[i]); }
};

/// Gives the ghosts of a graph the values of their nodes.
class NodeExchange {
 public:
  NodeExchange(Place const& place, std::vector<NodeLink> const& links)
      : exec_(place.exec), messenger_(place.exec, place.ranks, capacity_for(links), place.direct_mpi) {
    std::vector<int> sent;
    std::vector<int> received;
    for (auto const& link : links) {
      messages_.push_back({link.to, link.from, std::ssize(link.sent), std::ssize(link.received)});
      sent.insert(sent.end(), link.sent.begin(), link.sent.end());
      received.insert(received.end(), link.received.begin(), link.received.end());
    }
    sent_ = to_device(exec_, "granary::poisson::sent_nodes", sent);
    received_ = to_device(exec_, "granary::poisson::received_nodes", received);
  }

  template <class T>
  void fill(T* values) {
    if (messages_.empty()) return;
    for_nodes("granary::halo::pack", exec_, static_cast<Index>(sent_.size()),
              PackNodes<T>{values, sent_.data(), messenger_.outgoing()});
    messenger_.start(messages_);
    messenger_.finish();
    unpack(messenger_.incoming(), values);
  }

  /// What the last `fill` sent and received, link after link.
  [[nodiscard]] std::vector<double> last_sent() const { return fetch(messenger_.outgoing(), sent_.size()); }
  [[nodiscard]] std::vector<double> last_received() const { return fetch(messenger_.incoming(), received_.size()); }

  /// Writes to the ghosts, in that order.
  template <class From, class T>
  void unpack(From const* from, T* values) const {
    for_nodes("granary::halo::unpack", exec_, static_cast<Index>(received_.size()),
              UnpackNodes<From, T>{from, received_.data(), values});
  }

 private:
  static Index capacity_for(std::vector<NodeLink> const& links) {
    Index capacity = 0;
    for (auto const& link : links) capacity += larger(std::ssize(link.sent), std::ssize(link.received));
    return capacity;
  }

  [[nodiscard]] std::vector<double> fetch(double const* from, std::size_t count) const {
    std::vector<double> values(count);
    download<double>(exec_, from, values);
    return values;
  }

  Exec exec_;
  halo::Messenger<double> messenger_;
  std::vector<halo::Message> messages_;
  Vector<int> sent_, received_;
};

}  // namespace granary::poisson::detail
