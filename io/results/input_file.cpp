#include "io/results/input_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "io/hdf5/survey.hpp"
#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

struct KnownInput {
  std::string checked_version;
  std::vector<std::string> changed_datasets;
  std::shared_ptr<hdf5::Usage> usage;  ///< once it has been opened
};

/// A process runs one command at a time, and its kernel opens inputs by their paths wherever it needs them.
struct KnownInputs {
  std::map<std::filesystem::path, KnownInput> by_path;
  std::vector<std::string> opened;
  std::size_t reviewed = 0;  ///< how many of those have had their warnings

  KnownInput& operator[](std::string const& path) {
    std::error_code ignored;
    return by_path[std::filesystem::weakly_canonical(path, ignored)];
  }
};

KnownInputs& known_inputs() {
  static KnownInputs inputs;
  return inputs;
}

/// Changes when the file does.
std::string version_of(std::string const& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return fmt::format("{} {} {} {}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

void require_known_format(hdf5::Node const& file) {
  if (is_output(file) && !(file.number("format_version") <= format_version))
    file.fail(fmt::format("has format version {}, but this granary reads up to {}; use a later granary",
                          file.text("format_version"), format_version));
}

enum class Scope { results, everything };

/// Returns the datasets that have changed in an edited output.
std::vector<std::string> check_file(std::string const& path, Part part, Scope scope) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  if (auto pieces = checksums_of_untouched(path)) {
    constexpr Index quickly_read = Index{1} << 28;
    if (scope == Scope::results && pieces->back().offset > quickly_read)
      std::erase_if(*pieces, [](ChecksumPiece const& piece) { return piece.is_bulk; });
    require_intact(path, *pieces, part);
    return {};
  }
  if (part.index != 0 || !hdf5::is_hdf5(path)) return {};
  bool const all_readable = hdf5::survey(path);
  auto const file = hdf5::Node::open(path);
  require_known_format(file);
  // A user's file may hold things that this HDF5 does not know, and that do not matter.
  if (!all_readable && (is_output(file) || (file.has("provenance") && file.has("runs"))))
    throw InputError(path + ": the file is damaged: parts of it cannot be read");
  if (!was_edited(file, path) || scope == Scope::results) return {};
  return datasets_that_differ(file, path);
}

std::string first_few(std::vector<std::string> names) {
  constexpr std::size_t most = 10;
  std::string const rest = names.size() > most ? fmt::format(" and {} more", names.size() - most) : "";
  names.resize(std::min(names.size(), most));
  return fmt::format("{}{}", fmt::join(names, ", "), rest);
}

/// What was looked for in vain, and differs only in case from the path or from a group on the way to it.
std::optional<std::string> meant_by(std::string const& path, std::map<std::string, std::string> const& missed) {
  for (std::string part = lower_case(path); !part.empty(); part.resize(part.rfind('/')))
    if (auto const found = missed.find(part); found != missed.end()) return found->second + path.substr(part.size());
  return std::nullopt;
}

std::optional<std::string> describe_unused(std::string const& path, hdf5::Usage const& usage) {
  auto const file = hdf5::Node::open(path);
  // granary-from-root converts all that it finds, whether or not it will be needed.
  if (file.has_attribute("converted_from")) return std::nullopt;
  std::map<std::string, std::string> missed;
  for (auto const& name : usage.missed) missed[lower_case(name)] = name;
  std::vector<std::string> misspelt;
  std::vector<std::string> others;
  for (auto const& name : hdf5::unused_datasets(file, usage, is_output(file))) {
    if (auto const meant = meant_by(name, missed)) {
      misspelt.push_back(fmt::format("{} (did you mean {}?)", excerpt(name), excerpt(*meant)));
    } else {
      others.push_back(excerpt(name));
    }
  }
  misspelt.insert(misspelt.end(), others.begin(), others.end());
  if (misspelt.empty()) return std::nullopt;
  return fmt::format("{}: {} {} not used", path, first_few(misspelt), misspelt.size() == 1 ? "is" : "are");
}

}  // namespace

void check_input(std::string const& path, Part part) {
  KnownInput& known = known_inputs()[path];
  std::string const version = version_of(path);
  if (known.checked_version == version) return;
  known.changed_datasets = check_file(path, part, Scope::everything);
  known.checked_version = version;
}

hdf5::Node open_input(std::string const& path) {
  require_readable(path);
  check_input(path, {});
  KnownInput& known = known_inputs()[path];
  auto const usage = known.usage ? known.usage : std::make_shared<hdf5::Usage>();
  auto file = hdf5::Node::open(path, usage);
  require_known_format(file);
  if (!known.usage) known_inputs().opened.push_back(path);
  known.usage = usage;
  return file;
}

hdf5::Node open_for_results(std::string const& path) {
  require_readable(path);
  check_file(path, {}, Scope::results);
  auto file = hdf5::Node::open(path);
  require_known_format(file);
  return file;
}

std::vector<std::string> changed_datasets(std::string const& path) {
  return known_inputs()[path].changed_datasets;
}

hdf5::Usage usage_of(std::string const& path) {
  auto const& usage = known_inputs()[path].usage;
  return usage ? *usage : hdf5::Usage();
}

void forget_inputs() {
  known_inputs() = {};
}

std::vector<std::string> take_input_warnings() {
  KnownInputs& inputs = known_inputs();
  std::vector<std::string> warnings;
  while (inputs.reviewed < inputs.opened.size()) {
    std::string const& path = inputs.opened[inputs.reviewed++];
    KnownInput const& known = inputs[path];
    if (!known.changed_datasets.empty())
      warnings.push_back(
          fmt::format("{}: the values of {} have changed since granary wrote them; they are used as they are", path,
                      excerpt(first_few(known.changed_datasets), 400)));
    try {
      if (auto const unused = describe_unused(path, *known.usage)) warnings.push_back(*unused);
    } catch (InputError const& error) {  // the file has gone since it was read, which must not end the job
      warnings.push_back(fmt::format("unused datasets were not looked for: {}", error.what()));
    }
  }
  return warnings;
}

}  // namespace granary::io
