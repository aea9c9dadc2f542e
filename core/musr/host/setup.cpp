#include "core/musr/host/setup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace granary::musr {

std::string lines_text(std::vector<Index> lines) {
  std::sort(lines.begin(), lines.end());
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  auto const shown = std::span(lines).first(std::min<std::size_t>(lines.size(), 8));
  return fmt::format("line{} {}{}", lines.size() > 1 ? "s" : "", fmt::join(shown, ", "),
                     shown.size() < lines.size() ? fmt::format(" and {} more", lines.size() - shown.size()) : "");
}

}  // namespace granary::musr
