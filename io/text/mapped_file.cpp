#include "io/text/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <granary/error.hpp>

#include "io/text/text.hpp"

namespace granary::io {

MappedFile::MappedFile(std::string const& path) {
  require_readable(path);
  int const descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  off_t const size = lseek(descriptor, 0, SEEK_END);
  void* const start = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : nullptr;
  close(descriptor);
  if (size < 0 || start == MAP_FAILED) throw InputError(path + ": it cannot be read; a plain file is wanted");
  start_ = start;
  size_ = size;
}

MappedFile::~MappedFile() {
  if (start_ != nullptr) munmap(start_, size_);
}

}  // namespace granary::io
