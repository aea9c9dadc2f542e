#include "apps/text/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "io/text/text.hpp"

namespace granary::app {
namespace {

constexpr double redraw_seconds = 0.25;

std::optional<double> chosen_log_interval() {
  char const* const chosen = std::getenv("GRANARY_PROGRESS_SECONDS");
  return io::parse_number(chosen != nullptr ? chosen : "");
}

/// The lines thin out, so that the log of a job that runs for days stays short.
double usual_log_interval(double seconds_so_far) {
  return std::clamp(seconds_so_far / 10, 5.0, 600.0);
}

std::string rounded_time_text(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 2 * 3600) return fmt::format("{:.0f} min", seconds / 60);
  if (seconds < 2 * 86400) return fmt::format("{:.0f} h", seconds / 3600);
  return fmt::format("{:.0f} days", seconds / 86400);
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Terminal::Terminal(bool speaks)
    : speaks_(speaks),
      interactive_(speaks && isatty(STDERR_FILENO) != 0),
      log_interval_(chosen_log_interval()),
      next_progress_at_(interactive_ ? redraw_seconds : log_interval_.value_or(usual_log_interval(0))) {}

void Terminal::warn(std::string const& text) {
  if (warned_.insert(text).second) complain("warning: " + text);
}

void Terminal::advise(std::string const& text) {
  say("advice: " + text);
}

void Terminal::complain(std::string const& text) {
  say("granary: " + text);
}

void Terminal::repeat(io::Remarks const& remarks, std::string const& prefix) {
  for (auto const& line : remarks.failures) complain(prefix + io::excerpt(line, line.size()));
  for (auto const& line : remarks.warnings) warn(prefix + io::excerpt(line, line.size()));
}

void Terminal::say(std::string const& line) {
  clear();
  if (speaks_) std::fputs((line + '\n').c_str(), stderr);
}

void Terminal::progress(std::string const& what, double done) {
  if (!speaks_) return;
  double const now = clock_.seconds();
  double const part = std::clamp(done, 0.0, 1.0);
  auto const name = std::string_view(what).substr(0, what.find(','));
  bool const began_again = part < stage_.latest_done - 0.5 || !(part >= stage_.first_done);
  if (name != stage_.name || began_again) stage_ = {std::string(name), now, part};
  stage_.latest_done = part;
  if (!(now >= next_progress_at_)) return;

  std::string text = io::excerpt(what, 200);
  if (part > stage_.first_done && part < 1)
    text += fmt::format("; about {} left",
                        rounded_time_text((now - stage_.began_at) * (1 - part) / (part - stage_.first_done)));
  if (!std::isnan(part)) text = fmt::format("{:3.0f}% {}", std::floor(100 * part), text);
  if (interactive_) {
    constexpr int width = 10;
    auto const bar = std::string(part > 0 ? static_cast<std::size_t>(part * width) : 0, '#');
    // A line that wraps could not be redrawn.
    auto const line = io::excerpt(fmt::format("[{:<{}}] {}", bar, width, text), terminal_columns() - 4);
    std::fputs(("\r\033[K" + line).c_str(), stderr);
    drawn_ = true;
    next_progress_at_ = now + redraw_seconds;
  } else {
    say(fmt::format("[{:4.0f} s] {}", now, text));
    next_progress_at_ = now + log_interval_.value_or(usual_log_interval(now));
  }
}

void Terminal::clear() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

bool Terminal::shares_standard_output() {
  struct stat output {};
  struct stat error {};
  return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &error) == 0 && output.st_dev == error.st_dev &&
         output.st_ino == error.st_ino;
}

}  // namespace granary::app
