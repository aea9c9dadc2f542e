#include "io/results/tuning_cache.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::io {

namespace fs = std::filesystem;

fs::path tuning_cache_path(std::string const& device, std::string const& version) {
  std::string name = device + '-' + version;
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '-');
  for (auto const& [variable, below] :
       {std::pair{"GRANARY_TUNE_DIR", ""}, {"XDG_CACHE_HOME", "granary/tuning"}, {"HOME", ".cache/granary/tuning"}})
    if (char const* const folder = std::getenv(variable); folder != nullptr && *folder != '\0')
      return fs::path(folder) / below / (name + ".txt");
  return {};
}

runtime::Tuner::Winners load_tuning(fs::path const& path) {
  constexpr std::uintmax_t largest = 1 << 20;
  runtime::Tuner::Winners winners;
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::file_size(path, error) > largest) return winners;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
    if (auto const sides = split(line, "=\r"); sides.size() == 2 && !sides[0].starts_with('#'))
      winners[std::string(sides[0])] = sides[1];
  return winners;
}

void save_tuning(fs::path const& path, runtime::Tuner::Winners const& found) {
  if (path.empty() || found.empty()) return;
  try {
    fs::create_directories(path.parent_path());
    auto winners = found;
    winners.merge(load_tuning(path));
    OutputFile output(path);
    std::ofstream file(output.path());
    file << "# kernel precision size = the fastest launch shape. Delete a line or the file to tune again.\n";
    for (auto const& [key, shape] : winners) file << key << " = " << shape << '\n';
    file.close();
    if (file) output.commit();
  } catch (std::exception const&) {
    return;
  }
}

}  // namespace granary::io
