// Doubles on the host or on the device, for code that does without Kokkos.
#pragma once

#include <granary/index.hpp>
#include <memory>
#include <span>
#include <vector>

namespace granary::runtime {

/// In a CPU build both are the same memory.
enum class Place { host, device };

/// Copies share the values. Their memory is not Kokkos's, so any thread may drop the last copy, even after Kokkos has
/// ended.
class SharedArray {
 public:
  SharedArray() = default;
  /// The caller must write the values. Throws TooLarge if there is no room.
  SharedArray(Index size, Place place);
  explicit SharedArray(std::vector<double> values);
  /// Of values that somebody else keeps alive.
  static SharedArray lent(std::span<double const> values, Place place = Place::host);

  [[nodiscard]] double* data() const { return values_.get(); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] Place place() const { return place_; }

  /// A copy only if that place is other memory.
  [[nodiscard]] SharedArray at(Place place) const;
  /// To the host. The kernels that wrote the values must have ended.
  [[nodiscard]] std::vector<double> fetch(Index first, Index count) const;
  [[nodiscard]] std::vector<double> fetch() const { return fetch(0, size_); }

 private:
  std::shared_ptr<double> values_;
  Index size_ = 0;
  Place place_ = Place::host;
};

}  // namespace granary::runtime
