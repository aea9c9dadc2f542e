#include "apps/job/original_input.hpp"

#include "io/results/output_file.hpp"

namespace granary::app {
namespace {

void write_stream_to_file(std::ifstream& from, std::string const& path) {
  io::OutputFile output(path);
  io::copy_stream(from, output.path(), path);
  output.commit();
}

}  // namespace

OriginalInput::OriginalInput(std::string path) : path_(std::move(path)), bytes_(path_, std::ios::binary) {}

std::string OriginalInput::restore() {
  std::filesystem::path kept = path_;
  kept.replace_extension(".failed-checkpoint" + kept.extension().string());
  std::ifstream checkpoint(path_, std::ios::binary);
  write_stream_to_file(bytes_, path_);
  write_stream_to_file(checkpoint, kept);
  return kept;
}

}  // namespace granary::app
