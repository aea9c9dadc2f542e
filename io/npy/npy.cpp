#include "io/npy/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <granary/error.hpp>
#include <map>
#include <utility>

#include "io/text/text.hpp"

namespace granary::io {
namespace {

constexpr std::string_view npy_mark = "\x93NUMPY";
constexpr Index longest_npy_header = 10000;  // as in NumPy's own reader
constexpr bool is_little_endian = std::endian::native == std::endian::little;

template <class T>
double npy_value(char const* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

/// What follows a key of the header's dictionary; empty if it is not there.
std::string_view after_key(std::string_view header, std::string const& key) {
  for (char const quote : {'\'', '"'})
    if (auto const at = header.find(quote + key + quote); at != std::string_view::npos) {
      auto const rest = trimmed(header.substr(at + key.size() + 2));
      return rest.starts_with(':') ? trimmed(rest.substr(1)) : std::string_view();
    }
  return {};
}

}  // namespace

bool is_npy(std::string const& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  require_readable(path);
  std::string start(npy_mark.size(), ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (start == npy_mark) return true;
  if (start.starts_with("PK\x03\x04"))
    throw InputError(path + ": this is a zip archive, such as .npz; save each array alone with numpy.save");
  if (lower_case(path).ends_with(".npy"))
    throw InputError(path + ": it does not begin as an .npy file does; write it with numpy.save");
  return false;
}

NpyFile::NpyFile(std::string path) : path_(std::move(path)) {
  require_readable(path_);
  file_.rdbuf()->pubsetbuf(nullptr, 0);  // the reads jump about
  file_.open(path_, std::ios::binary);
  auto const next_bytes = [&](Index count) {
    std::string bytes(count, ' ');
    if (!file_.read(bytes.data(), count)) fail("it is truncated within its header");
    data_start_ += count;
    return bytes;
  };
  auto const start = next_bytes(std::ssize(npy_mark) + 2);
  int const version = static_cast<unsigned char>(start[npy_mark.size()]);
  if (!start.starts_with(npy_mark) || version < 1 || version > 3) fail("it is no .npy file of version 1, 2 or 3");
  Index length = 0;
  int shift = 0;
  for (unsigned char const byte : next_bytes(version == 1 ? 2 : 4))
    length |= Index{byte} << std::exchange(shift, shift + 8);
  if (length > longest_npy_header) fail(fmt::format("its header is longer than {} bytes", longest_npy_header));
  read_header(next_bytes(length));

  auto wanted = static_cast<double>(value_bytes_);
  for (Index const extent : shape_) wanted *= static_cast<double>(extent);
  auto const found = static_cast<double>(std::filesystem::file_size(path_)) - static_cast<double>(data_start_);
  if (found < wanted)
    fail(fmt::format("it is truncated: its shape needs {:.0f} bytes, but there are {:.0f}", wanted, found));
  if (found > wanted)
    fail("more follows its array, as after several calls of numpy.save; give each array its own file");
}

void NpyFile::fail(std::string const& why) const {
  throw InputError(path_ + ": " + why);
}

void NpyFile::read_header(std::string_view header) {
  auto const type = after_key(header, "descr");
  auto const order = after_key(header, "fortran_order");
  auto const extents = after_key(header, "shape");
  is_column_major_ = order.starts_with("True");
  if (type.empty() || !(is_column_major_ || order.starts_with("False")) || !extents.starts_with('(') ||
      extents.find(')') == std::string_view::npos)
    fail("its header is damaged");
  if (type.starts_with('[')) fail("it holds records, but a plain array of real numbers is wanted");
  read_type(type.substr(1, type.find(type.front(), 1) - 1));
  for (auto const word : split(extents.substr(1, extents.find(')') - 1), ",L")) {
    shape_.push_back(parse_integer(word).value_or(-1));
    if (shape_.back() < 0) fail("its header is damaged");
  }
}

void NpyFile::read_type(std::string_view type) {
  static std::map<std::string_view, double (*)(char const*)> const known{
      {"f8", npy_value<double>},        {"f4", npy_value<float>},         {"i8", npy_value<std::int64_t>},
      {"i4", npy_value<std::int32_t>},  {"i2", npy_value<std::int16_t>},  {"i1", npy_value<std::int8_t>},
      {"u8", npy_value<std::uint64_t>}, {"u4", npy_value<std::uint32_t>}, {"u2", npy_value<std::uint16_t>},
      {"u1", npy_value<std::uint8_t>},  {"b1", npy_value<std::uint8_t>}};
  swaps_bytes_ = type.starts_with(is_little_endian ? '>' : '<');
  auto const kind = type.substr(std::min(type.find_first_not_of("<>|="), type.size()));
  if (kind.starts_with('c')) fail("its numbers are complex, but real ones are wanted");
  if (!known.contains(kind))
    fail(fmt::format("its type is '{}', but float64, float32, integers or booleans are wanted", excerpt(type)));
  convert_ = known.at(kind);
  value_bytes_ = kind.back() - '0';
}

std::string NpyFile::place_of(Index value) const {
  std::vector<Index> place(shape_.size());
  for (std::size_t k = 0; k < shape_.size(); ++k) {
    std::size_t const axis = is_column_major_ ? k : shape_.size() - 1 - k;
    place[axis] = value % shape_[axis];
    value /= shape_[axis];
  }
  return fmt::format("[{}]", fmt::join(place, ", "));
}

void NpyFile::read(Index first, std::span<double> values, bool finite) {
  bytes_.resize(values.size() * value_bytes_);
  if (!file_.seekg(data_start_ + first * value_bytes_).read(bytes_.data(), std::ssize(bytes_)))
    fail("it cannot be read to its end");
  for (Index i = 0; i < std::ssize(values); ++i) {
    char* const bytes = &bytes_[i * value_bytes_];
    if (swaps_bytes_) std::reverse(bytes, bytes + value_bytes_);
    values[i] = convert_(bytes);
    if (finite && !std::isfinite(values[i]))
      fail(fmt::format("it has {} at {}, but finite numbers are wanted", values[i], place_of(first + i)));
  }
}

std::string npy_header(std::vector<Index> const& shape, bool is_column_major) {
  constexpr std::size_t alignment = 64;
  auto header = fmt::format("{{'descr': '{}f8', 'fortran_order': {}, 'shape': ({},), }}", is_little_endian ? '<' : '>',
                            is_column_major ? "True" : "False", fmt::join(shape, ", "));
  std::size_t const before = npy_mark.size() + 4;
  header.resize((before + header.size()) / alignment * alignment + alignment - before - 1, ' ');
  header += '\n';
  std::string bytes(npy_mark);
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return bytes + header;
}

std::string npy_bytes(std::vector<Index> const& shape, std::span<double const> values) {
  return npy_header(shape, shape.size() > 1).append(reinterpret_cast<char const*>(values.data()), values.size_bytes());
}

}  // namespace granary::io
