// Standard error: warnings, errors and, if it is a terminal, a line of progress.
#pragma once

#include <set>
#include <string>

#include "core/runtime/host/stopwatch.hpp"

namespace granary::app {

class Terminal {
 public:
  /// A silent one is for the ranks that do not print.
  explicit Terminal(bool speaks);
  ~Terminal() { clear(); }
  Terminal(Terminal const&) = delete;
  Terminal& operator=(Terminal const&) = delete;

  /// Each warning is given once.
  void warn(std::string const& text);
  void complain(std::string const& text);
  /// Cheap enough for a timed loop: it draws a few times a second, and not at all for short work.
  void progress(std::string const& what, double done);
  void clear();

 private:
  bool speaks_;
  bool interactive_;
  bool drawn_ = false;
  runtime::Stopwatch since_drawn_;
  std::set<std::string> warned_;
};

}  // namespace granary::app
