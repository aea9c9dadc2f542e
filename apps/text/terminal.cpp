#include "apps/text/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace granary::app {

Terminal::Terminal(bool speaks) : speaks_(speaks), interactive_(speaks && isatty(STDERR_FILENO) != 0) {}

void Terminal::warn(std::string const& text) {
  if (warned_.insert(text).second) complain("warning: " + text);
}

void Terminal::complain(std::string const& text) {
  clear();
  if (speaks_) std::fputs(("granary: " + text + '\n').c_str(), stderr);
}

void Terminal::progress(std::string const& what, double done) {
  if (!interactive_ || since_drawn_.seconds() < 0.25) return;
  since_drawn_ = {};
  constexpr int width = 30;
  double const part = done > 0 ? std::min(done, 1.0) : 0;
  auto const bar = std::string(static_cast<std::size_t>(part * width), '#');
  std::fputs(fmt::format("\r\033[K[{:<{}}] {:3.0f}% {}", bar, width, 100 * part, what).c_str(), stderr);
  drawn_ = true;
}

void Terminal::clear() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

}  // namespace granary::app
