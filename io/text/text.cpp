#include "io/text/text.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <granary/error.hpp>
#include <sstream>

#include "core/runtime/host/memory.hpp"

namespace granary::io {

void require_readable(std::string const& path) {
  if (access(path.c_str(), R_OK) != 0) throw InputError(fmt::format("{}: {}", path, std::strerror(errno)));
  if (std::filesystem::is_directory(path)) throw InputError(path + ": this is a folder, but a file is wanted");
}

std::string read_bytes(std::string const& path) {
  require_readable(path);
  // The bytes, a copy while its buffer grows, and the numbers in it.
  if (std::filesystem::is_regular_file(path))
    runtime::MemoryBudget{.host = runtime::free_host_bytes()}.require(
        "reading " + path, {.host = 4 * static_cast<double>(std::filesystem::file_size(path))});
  std::ostringstream buffer;
  buffer << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(buffer).str();
}

std::string read_text(std::string const& path) {
  std::string text = read_bytes(path);
  if (text.find('\0') != std::string::npos)
    throw InputError(path +
                     ": this is neither HDF5 nor plain text. If it is UTF-16, compressed or a spreadsheet, save it "
                     "as UTF-8 text.");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::optional<std::string_view> Lines::next() {
  if (rest_.empty()) return std::nullopt;
  auto const line = rest_.substr(
      0, std::find_if(rest_.begin(), rest_.end(), [](char c) { return c == '\n' || c == '\r'; }) - rest_.begin());
  rest_.remove_prefix(line.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : rest_.empty() ? 0 : 1);
  ++number_;
  return line;
}

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (std::string_view const blank : {" ", "\t", "\xC2\xA0"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  std::transform(upper.begin(), upper.end(), upper.begin(), [](unsigned char c) { return std::toupper(c); });
  return upper;
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain(text);
  for (auto at = plain.find("\xC2\xA0"); at != std::string::npos; at = plain.find("\xC2\xA0", at))
    plain[at] = plain[at + 1] = ' ';
  return plain;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start < text.size();) {
    std::size_t const end = std::min(text.find_first_of(separators, start), text.size());
    if (auto const piece = trimmed(text.substr(start, end - start)); !piece.empty()) pieces.push_back(piece);
    start = end + 1;
  }
  return pieces;
}

std::optional<double> parse_number(std::string_view text) {
  constexpr std::string_view typeset_minus = "\xE2\x88\x92";
  double sign = 1;
  if (text.starts_with('+') || text.starts_with(typeset_minus)) {
    sign = text.front() == '+' ? 1 : -1;
    text.remove_prefix(sign > 0 ? 1 : typeset_minus.size());
    if (text.starts_with('-')) return std::nullopt;
  }
  double value = 0;
  auto const [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  std::size_t const used = end - text.data();
  if (status == std::errc::invalid_argument) return std::nullopt;
  if (used < text.size() && (text[used] == 'd' || text[used] == 'D') &&
      text.find_first_of("eE") == std::string_view::npos) {
    auto const rest = parse_number(fmt::format("{}e{}", text.substr(0, used), text.substr(used + 1)));
    return rest ? std::optional(sign * *rest) : rest;
  }
  if (used < text.size()) return std::nullopt;
  // from_chars gives no value beyond the range; strtod gives 0 or infinity.
  return sign * (status == std::errc() ? value : std::strtod(std::string(text).c_str(), nullptr));
}

std::optional<Index> parse_integer(std::string_view text) {
  Index exact = 0;
  auto const [end, status] = std::from_chars(text.data(), text.data() + text.size(), exact);
  if (status == std::errc() && end == text.data() + text.size()) return exact;
  auto const value = parse_number(text);
  if (!value || *value != std::trunc(*value) || !(std::abs(*value) < 0x1p63)) return std::nullopt;
  return static_cast<Index>(*value);
}

std::string excerpt(std::string_view text, std::size_t longest) {
  while (longest > 0 && longest < text.size() && (text[longest] & 0xC0) == 0x80) --longest;  // within a character
  std::string shown(text.substr(0, longest));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return text.size() > longest ? shown + "..." : shown;
}

}  // namespace granary::io
