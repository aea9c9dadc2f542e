#pragma once

#include <vector>

#include "core/halo/device/layout.hpp"
#include "core/halo/device/messenger.hpp"
#include "core/halo/host/decomposition.hpp"

namespace granary::halo {

/// Fills a field's halo from all neighbours at once, corners included. Work that needs no halo goes between `start`
/// and `finish`.
template <class T>
class Exchange {
 public:
  /// The buffers are sized for halos up to `deepest`. Unless `direct`, MPI sees host memory only.
  Exchange(Exec const& exec, runtime::Ranks const& ranks, Decomposition const& decomposition, Index deepest,
           bool direct);

  void start(T const* field, Layout const& layout, Index depth);
  void finish(T* field, Layout const& layout);

 private:
  Exec exec_;
  std::vector<std::vector<Link>> links_;  ///< by depth
  Index depth_ = 0;
  Messenger<T> messenger_;
};

}  // namespace granary::halo
