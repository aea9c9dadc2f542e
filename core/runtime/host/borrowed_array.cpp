#include "core/runtime/host/borrowed_array.hpp"

#include <algorithm>
#include <numeric>

#include "core/runtime/device/launch.hpp"

namespace granary::runtime {

KOKKOS_INLINE_FUNCTION double from_half_precision(std::uint16_t bits) {
  int const exponent = bits >> 10 & 31;
  int const fraction = bits & 1023;
  double size = exponent == 0 ? ::ldexp(double(fraction), -24) : ::ldexp(double(1024 + fraction), exponent - 25);
  if (exponent == 31) size = bit_cast<double>((std::uint64_t{0x7ff} << 52) + (std::uint64_t(fraction) << 42));
  return bits >> 15 != 0 ? -size : size;
}

/// Copies an array of three axes to contiguous doubles. It goes by tiles of the last two, so that a transposition uses
/// whole cache lines on both sides.
struct PackDoubles {
  void const* from = nullptr;
  NumberType type = NumberType::f64;
  Index extents[3] = {1, 1, 1};
  Index strides[3] = {};
  double* to = nullptr;  ///< null if the values are only checked
  Index height = 1, width = 1;

  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T element(Index at) const {
    return static_cast<T const*>(from)[at];
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double value(Index at) const {
    if (type == NumberType::f64) return element<double>(at);
    switch (type) {
      case NumberType::boolean: return element<std::uint8_t>(at) != 0 ? 1 : 0;
      case NumberType::i8: return element<std::int8_t>(at);
      case NumberType::i16: return element<std::int16_t>(at);
      case NumberType::i32: return element<std::int32_t>(at);
      case NumberType::i64: return static_cast<double>(element<std::int64_t>(at));
      case NumberType::u8: return element<std::uint8_t>(at);
      case NumberType::u16: return element<std::uint16_t>(at);
      case NumberType::u32: return element<std::uint32_t>(at);
      case NumberType::u64: return static_cast<double>(element<std::uint64_t>(at));
      case NumberType::f16: return from_half_precision(element<std::uint16_t>(at));
      case NumberType::bfloat16: return bit_cast<float>(std::uint32_t{element<std::uint16_t>(at)} << 16);
      default: return element<float>(at);
    }
  }

  [[nodiscard]] Index tiles() const {
    return extents[0] * divide_up(extents[1], height) * divide_up(extents[2], width);
  }

  /// Copies every `step`th element of a tile, and lowers `first_bad` to the place of any that is not finite.
  KOKKOS_FORCEINLINE_FUNCTION void copy_tile(Index tile, int first, int step, Index& first_bad) const {
    Index const across = divide_up(extents[2], width);
    Index const down = divide_up(extents[1], height);
    Index const plane = tile / (across * down);
    Index const top = tile / across % down * height;
    Index const left = tile % across * width;
    Index const bottom = smaller(top + height, extents[1]);
    Index const right = smaller(left + width, extents[2]);
    for (Index row = top; row < bottom; ++row)
      for (Index column = left + first; column < right; column += step) {
        double const number = value(plane * strides[0] + row * strides[1] + column * strides[2]);
        Index const at = (plane * extents[1] + row) * extents[2] + column;
        if (to != nullptr) to[at] = number;
        if (!(::fabs(number) < infinity)) first_bad = smaller(first_bad, at);
      }
  }

  /// A GPU has neighbouring threads for a tile's columns.
  static constexpr int threads_per_tile = on_gpu ? 32 : 1;

  KOKKOS_INLINE_FUNCTION void operator()(Index item, Index& first_bad) const {
    copy_tile(item / threads_per_tile, static_cast<int>(item % threads_per_tile), threads_per_tile, first_bad);
  }
};

namespace {

constexpr Index no_bad_element = std::numeric_limits<Index>::max();

PackDoubles packer_for(BorrowedArray const& array, Packing packing) {
  if (array.shape.size() > BorrowedArray::most_axes)
    throw InputError(array.name + " has " + std::to_string(array.shape.size()) + " axes, which is too many");
  PackDoubles packer{array.data, array.type};
  std::size_t const axes = array.shape.size();
  for (std::size_t axis = 0; axis < axes; ++axis) {
    std::size_t const own = packing.by_columns ? 2 - axis : 3 - axes + axis;
    packer.extents[own] = array.shape[axis];
    packer.strides[own] = array.strides[axis];
  }
  bool const is_transposed = packer.extents[1] > 1 && std::abs(packer.strides[2]) > std::abs(packer.strides[1]);
  packer.width = std::clamp<Index>(packer.extents[2], 1, is_transposed ? 32 : 1024);
  packer.height = 1024 / packer.width;
  return packer;
}

bool is_packed_already(PackDoubles const& packer) {
  Index wanted = 1;
  for (int axis = 2; axis >= 0; wanted *= packer.extents[axis--])
    if (packer.extents[axis] > 1 && packer.strides[axis] != wanted) return false;
  return packer.type == NumberType::f64;
}

/// Returns the first place with an element that is not finite.
Index pack_at(Place place, PackDoubles const& packer) {
  Index first_bad = no_bad_element;
  bool const is_worth_threads = packer.tiles() > 16;
  if (on_gpu ? place == Place::device : is_worth_threads) {
    Kokkos::parallel_reduce("granary::runtime::pack", Range(Exec(), 0, packer.tiles() * PackDoubles::threads_per_tile),
                            packer, Kokkos::Min<Index>(first_bad));
  } else {
    for (Index tile = 0; tile < packer.tiles(); ++tile) packer.copy_tile(tile, 0, 1, first_bad);
  }
  return first_bad;
}

void require_finite(BorrowedArray const& array, Packing packing, SharedArray const& packed, Index first_bad) {
  if (packing.allows_missing || first_bad == no_bad_element) return;
  std::size_t const axes = array.shape.size();
  std::vector<Index> indices(axes);
  for (Index rest = first_bad, turn = 0; turn < std::ssize(indices); ++turn) {
    std::size_t const axis = packing.by_columns ? turn : axes - 1 - turn;
    indices[axis] = rest % array.shape[axis];
    rest /= array.shape[axis];
  }
  std::string where;
  for (Index const index : indices) where += (where.empty() ? "" : ", ") + std::to_string(index);
  throw InputError(array.name + " holds " + (std::isnan(packed.fetch(first_bad, 1).front()) ? "NaN" : "infinity") +
                   " at [" + where + "], but finite numbers are wanted");
}

/// Whether the elements fill the memory from `data` on, in any order of the axes.
bool is_dense(BorrowedArray const& array) {
  Index last = 0;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    if (array.strides[axis] < 0) return false;
    last += (array.shape[axis] - 1) * array.strides[axis];
  }
  return last + 1 == array.size();
}

}  // namespace

int bytes_of(NumberType type) {
  constexpr int bytes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return bytes[static_cast<int>(type)];
}

Index BorrowedArray::size() const {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

SharedArray BorrowedArray::on_device(Packing packing) const {
  if (size() == 0) return {};
  PackDoubles packer = packer_for(*this, packing);
  SharedArray packed;
  Vector<char> uploaded;
  if (on_gpu && place == Place::host) {
    if (!is_dense(*this)) return SharedArray(on_host(packing)).at(Place::device);
    uploaded = to_device(Exec(), "granary::runtime::uploaded",
                         std::span(static_cast<char const*>(data), size() * bytes_of(type)));
    packer.from = uploaded.data();
  } else if (packing.may_be_lent && is_packed_already(packer)) {
    packed = SharedArray::lent(std::span(static_cast<double const*>(data), size()), Place::device);
  }
  if (packed.empty()) {
    packed = SharedArray(size(), Place::device);
    packer.to = packed.data();
  }
  require_finite(*this, packing, packed, pack_at(Place::device, packer));
  return packed;
}

std::vector<double> BorrowedArray::on_host(Packing packing) const {
  if (on_gpu && place == Place::device) return on_device(packing).fetch();
  std::vector<double> values(size());
  PackDoubles packer = packer_for(*this, packing);
  packer.to = values.data();
  require_finite(*this, packing, SharedArray::lent(values), pack_at(Place::host, packer));
  return values;
}

DeviceQueue device_queue() {
#if defined(KOKKOS_ENABLE_CUDA)
  return {Exec().cuda_device(), reinterpret_cast<std::uintptr_t>(Exec().cuda_stream())};
#elif defined(KOKKOS_ENABLE_HIP)
  return {Exec().hip_device(), reinterpret_cast<std::uintptr_t>(Exec().hip_stream())};
#else
  return {};
#endif
}

}  // namespace granary::runtime
