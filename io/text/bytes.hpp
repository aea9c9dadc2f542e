// Reading a binary file without trusting it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <granary/error.hpp>
#include <granary/index.hpp>
#include <string>
#include <vector>

namespace granary::io {

template <std::endian Order>
class Bytes {
 public:
  explicit Bytes(std::string_view data) : data_(data) {}

  [[nodiscard]] Index size() const { return std::ssize(data_); }
  [[nodiscard]] std::string_view view() const { return data_; }

  [[nodiscard]] Bytes part(Index offset, Index length) const {
    if (offset < 0 || length < 0 || offset > size() || length > size() - offset)
      throw InputError("the file is truncated or damaged: it refers to " + std::to_string(length) +
                       " bytes at offset " + std::to_string(offset) + " of a part that has " + std::to_string(size()));
    return Bytes(data_.substr(offset, length));
  }

  template <class T>
  [[nodiscard]] T at(Index offset) const {
    return decode<T>(part(offset, sizeof(T)).data_);
  }

  /// Up to the first NUL.
  [[nodiscard]] std::string_view text(Index offset, Index length) const {
    auto const all = part(offset, length).data_;
    return all.substr(0, all.find('\0'));
  }

  template <class T>
  void append_to(std::vector<double>& values, Index offset, Index count) const {
    char const* from = part(offset, count * Index{sizeof(T)}).data_.data();
    values.resize(values.size() + count);
    for (auto to = values.end() - count; to != values.end(); from += sizeof(T)) *to++ = decode<T>({from, sizeof(T)});
  }

 private:
  template <class T>
  static T decode(std::string_view from) {
    std::array<char, sizeof(T)> bytes;
    std::copy_n(from.begin(), sizeof(T), bytes.begin());
    if (Order != std::endian::native) std::reverse(bytes.begin(), bytes.end());
    T value;
    std::memcpy(&value, bytes.data(), sizeof(T));
    return value;
  }

  std::string_view data_;
};

}  // namespace granary::io
