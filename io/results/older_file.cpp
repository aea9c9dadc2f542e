#include "io/results/older_file.hpp"

#include <fmt/format.h>

#include "io/results/output_file.hpp"
#include "io/results/results.hpp"

namespace granary::io {

void OlderFile::require_keepable(std::string const& path) {
  try {
    auto const file = hdf5::Node::open(path);
    hdf5::require_mergeable(file);
    if (is_output(file)) return;
    for (char const* name : {"runs", "provenance", "checkpoint"})
      if (file.has(name)) file.fail(fmt::format("has a /{} of its own, where an output has granary's", name));
    for (char const* name : {"format", "format_version", "answer"})
      if (file.has_attribute(name))
        file.fail(fmt::format("has an attribute {} of its own, where an output has granary's", name));
  } catch (InputError const& error) {
    throw InputError(
        fmt::format("{}. So the output cannot replace it without loss; give -o another name", error.what()));
  }
}

bool OlderFile::is_plain() {
  if (is_plain_) return *is_plain_;
  auto const file = hdf5::Node::open(path_);
  origin_ = {usage_of(path_), 0, {"/runs", "/provenance/ranks", "/checkpoint"}};
  if (is_output(file)) origin_.format_version = file.number("format_version") < 2 ? 1 : format_version;
  is_plain_ = hdf5::is_plain(file, origin_);
  if (!*is_plain_) original_.open(path_, std::ios::binary);
  return *is_plain_;
}

std::vector<std::string> OlderFile::merge(std::string const& fresh, std::string const& merged,
                                          std::string const& shown) {
  copy_stream(original_, merged, shown);
  auto file = hdf5::Node::open_to_change(merged, shown);
  auto warnings = hdf5::merge(hdf5::Node::open(fresh), file, origin_);
  constexpr std::size_t most_warnings = 10;
  if (std::size_t const count = warnings.size(); count > most_warnings) {
    warnings.resize(most_warnings);
    warnings.push_back(fmt::format("{} more things have been moved likewise", count - most_warnings));
  }
  for (auto& warning : warnings) warning = fmt::format("{}: to make way for the output, {}", shown, warning);
  if (!warnings.empty()) add_warnings(file, warnings);
  file.close();
  return warnings;
}

}  // namespace granary::io
