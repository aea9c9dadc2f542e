#pragma once

#include <string>

namespace granary::io {

/// For a plain file of which little is read, however large it is.
class MappedFile {
 public:
  explicit MappedFile(std::string const& path);
  ~MappedFile();
  MappedFile(MappedFile const&) = delete;
  MappedFile& operator=(MappedFile const&) = delete;

  [[nodiscard]] std::string_view view() const { return {static_cast<char const*>(start_), size_}; }

 private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace granary::io
