#include "core/runtime/host/shared_array.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>

#include "core/runtime/device/vendor.hpp"
#include "core/runtime/host/memory.hpp"

namespace granary::runtime {
namespace {

/// Null if there is no room. A large array asks for huge pages, which spare most faults of the first touch.
std::shared_ptr<double> host_memory(std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  std::size_t const alignment = bytes >= 2 * huge_page ? huge_page : 256;
  void* const start = std::aligned_alloc(alignment, round_up(bytes, alignment));
  if (start != nullptr && alignment == huge_page) madvise(start, bytes, MADV_HUGEPAGE);
  return {static_cast<double*>(start), [](double* values) { std::free(values); }};
}

#if GRANARY_GPU

/// The last few arrays of moderate size that were dropped. Allocating and freeing one on a GPU takes longer than a pass
/// over it, and a loop of calls asks for the same sizes again.
class SpareArrays {
 public:
  /// Null if there is none of that size.
  void* take(std::size_t bytes) {
    std::scoped_lock const lock(turn_);
    auto const found = std::find_if(spares_.begin(), spares_.end(), [&](auto spare) { return spare.second == bytes; });
    if (found == spares_.end()) return nullptr;
    void* const start = found->first;
    spares_.erase(found);
    return start;
  }

  /// Like freeing, it waits for whichever stream may still use the array.
  void drop(void* start, std::size_t bytes) {
    if (bytes <= largest_bytes && !failed(GRANARY_VENDOR(DeviceSynchronize)())) {
      std::scoped_lock const lock(turn_);
      spares_.emplace_back(start, bytes);
      if (spares_.size() <= most_kept) return;
      start = spares_.front().first;
      spares_.erase(spares_.begin());
    }
    failed(GRANARY_VENDOR(Free)(start));
  }

 private:
  static constexpr std::size_t most_kept = 6, largest_bytes = 16 << 20;
  std::mutex turn_;
  std::vector<std::pair<void*, std::size_t>> spares_;
};

std::shared_ptr<double> device_memory(std::size_t bytes) {
  static auto const spares = std::make_shared<SpareArrays>();
  void* start = spares->take(bytes);
  if (start == nullptr && failed(GRANARY_VENDOR(Malloc)(&start, bytes))) return nullptr;
  // An array may outlive the static objects.
  return {static_cast<double*>(start), [bytes, kept = spares](double* values) { kept->drop(values, bytes); }};
}

void copy_between(double* to, Place to_place, double const* from, Place from_place, Index count) {
  if (to_place == Place::host && from_place == Place::host) {
    std::memcpy(to, from, count * sizeof(double));
  } else if (failed(GRANARY_VENDOR(Memcpy)(to, from, count * sizeof(double), GRANARY_VENDOR(MemcpyDefault))) ||
             failed(GRANARY_VENDOR(StreamSynchronize)(nullptr))) {
    throw ResourceError("an array cannot be copied between the host and the GPU");
  }
}

#else

std::shared_ptr<double> device_memory(std::size_t bytes) {
  return host_memory(bytes);
}

void copy_between(double* to, Place /*to_place*/, double const* from, Place /*from_place*/, Index count) {
  std::memcpy(to, from, count * sizeof(double));
}

#endif

}  // namespace

SharedArray::SharedArray(Index size, Place place) : size_(size), place_(place) {
  if (size == 0) return;
  double const bytes = static_cast<double>(size) * sizeof(double);
  if (bytes < 0x1p62) values_ = (place == Place::host ? host_memory : device_memory)(size * sizeof(double));
  if (!values_) throw TooLarge("out of memory for an array of " + bytes_text(bytes));
}

SharedArray::SharedArray(std::vector<double> values) : size_(std::ssize(values)) {
  auto const owner = std::make_shared<std::vector<double>>(std::move(values));
  values_ = {owner, owner->data()};
}

SharedArray SharedArray::lent(std::span<double const> values, Place place) {
  SharedArray array;
  array.values_ = {std::shared_ptr<void>(), const_cast<double*>(values.data())};
  array.size_ = std::ssize(values);
  array.place_ = place;
  return array;
}

SharedArray SharedArray::at(Place place) const {
  if (!on_gpu || place == place_ || empty()) {
    SharedArray same = *this;
    same.place_ = place;
    return same;
  }
  SharedArray copy(size_, place);
  copy_between(copy.data(), place, data(), place_, size_);
  return copy;
}

std::vector<double> SharedArray::fetch(Index first, Index count) const {
  std::vector<double> values(count);
  if (count > 0) copy_between(values.data(), Place::host, data() + first, place_, count);
  return values;
}

}  // namespace granary::runtime
