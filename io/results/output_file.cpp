#include "io/results/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <granary/error.hpp>
#include <vector>

namespace granary::io {

OutputFile::OutputFile(std::string const& destination) : shown_(destination) {
  std::error_code error;
  destination_ = std::filesystem::weakly_canonical(destination, error);  // so that a link keeps pointing at the result
  if (error) fail(error.message());
  struct stat existing {};
  bool const exists = stat(destination_.c_str(), &existing) == 0;
  if (!exists && errno != ENOENT) fail(std::strerror(errno));
  if (!destination_.has_filename() || (exists && !S_ISREG(existing.st_mode))) fail("it is not a plain file");
  if (exists && (access(destination_.c_str(), W_OK) != 0 || (existing.st_mode & 0222) == 0)) fail("it is read-only");

  remove_abandoned(std::filesystem::absolute(destination_).parent_path());
  temporary_ = destination_.parent_path() / temporary_name(destination_);
  on_signal_.emplace(temporary_);
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail(std::strerror(errno));
  if (exists) fchmod(descriptor_, existing.st_mode & 0777);
}

OutputFile::~OutputFile() {
  close(descriptor_);
  unlink(temporary_.c_str());
}

void OutputFile::remove_leftovers(std::string const& destination) {
  std::error_code ignored;
  auto const path = std::filesystem::weakly_canonical(std::filesystem::absolute(destination), ignored);
  for (auto const& entry : std::filesystem::directory_iterator(path.parent_path(), ignored))
    if (entry.path().filename().string().starts_with(temporary_prefix(path))) std::filesystem::remove(entry, ignored);
}

void OutputFile::reserve() const {
  if (fallocate(descriptor_, 0, 0, lseek(descriptor_, 0, SEEK_END)) != 0 && errno != EOPNOTSUPP && errno != ENOSYS)
    fail(std::strerror(errno));
}

void OutputFile::commit() {
  if (fsync(descriptor_) != 0 || rename(temporary_.c_str(), destination_.c_str()) != 0) fail(std::strerror(errno));
}

void OutputFile::fail(std::string const& why) const {
  throw ResourceError(fmt::format("{} cannot be written: {}", shown_, why));
}

bool same_file(std::filesystem::path const& a, std::filesystem::path const& b) {
  std::error_code error;
  return equivalent(a, b, error) || weakly_canonical(absolute(a), error) == weakly_canonical(absolute(b), error);
}

void copy_stream(std::istream& from, std::string const& to, std::string const& shown) {
  std::ofstream copy(to, std::ios::binary);
  std::vector<char> buffer(std::size_t{1} << 22U);
  from.clear();
  from.seekg(0);
  while (copy && from) {
    from.read(buffer.data(), std::ssize(buffer));
    copy.write(buffer.data(), from.gcount());
  }
  copy.close();
  if (!copy || !from.eof()) throw ResourceError(fmt::format("{} cannot be written: {}", shown, std::strerror(errno)));
}

void write_text_file(std::string const& path, std::string const& text) {
  OutputFile output(path);
  if (!(std::ofstream(output.path(), std::ios::binary) << text << std::flush))
    throw ResourceError(fmt::format("{} cannot be written: {}", path, std::strerror(errno)));
  output.commit();
}

}  // namespace granary::io
