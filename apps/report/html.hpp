// Pieces of HTML. Every argument is text, and is escaped, unless its name says that it is HTML.
#pragma once

#include "apps/text/table.hpp"

namespace granary::app::report {

/// Safe in an element and in a quoted attribute. Cut at 4000 bytes; those that are not UTF-8 are replaced.
std::string escaped(std::string const& text);

/// The same as a string of JSON, which is safe within a script element.
std::string script_string(std::string const& text);
/// With all its digits, or null unless it is finite.
std::string script_number(double value);

std::string element(std::string_view tag, std::string const& text);

/// Empty if there are no rows. Unless it stands `alone`, a narrow one leaves room beside it.
std::string table_html(Table const& table, bool alone);

/// Hidden until its summary is clicked.
std::string folded(std::string const& summary, std::string const& html);

}  // namespace granary::app::report
