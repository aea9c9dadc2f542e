// What the readers of text share.
#pragma once

#include <granary/index.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace granary::io {

/// Throws InputError, with the system's reason, if the path is a folder or cannot be read.
void require_readable(std::string const& path);

std::string read_bytes(std::string const& path);

/// The whole of a file in UTF-8 or any other extension of ASCII, without a byte-order mark.
std::string read_text(std::string const& path);

/// Steps through lines that end in LF, CRLF or CR.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  std::optional<std::string_view> next();
  /// Of the latest line, from 1.
  [[nodiscard]] Index number() const { return number_; }

 private:
  std::string_view rest_;
  Index number_ = 0;
};

/// Without spaces, tabs and no-break spaces at either end.
std::string_view trimmed(std::string_view text);
/// In the place of no-break ones.
std::string with_plain_spaces(std::string_view text);
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
/// The pieces between separators, trimmed; empty ones are dropped.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The whole text as a number, NaN and infinity included. Takes a leading +, a typeset minus and Fortran's D exponent.
std::optional<double> parse_number(std::string_view text);
/// A whole number, also when written as 1e6.
std::optional<Index> parse_integer(std::string_view text);

/// A user's text, fit for a terminal: control characters become spaces, and it is cut within `longest` bytes.
std::string excerpt(std::string_view text, std::size_t longest = 60);

}  // namespace granary::io
