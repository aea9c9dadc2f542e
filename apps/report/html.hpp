// Pieces of HTML. Every argument is text, and is escaped, unless its name says that it is HTML.
#pragma once

#include "apps/text/table.hpp"

namespace granary::app::report {

/// Safe in an element and in a quoted attribute. Cut at 4000 bytes; those that are not UTF-8 are replaced.
std::string escaped(std::string const& text);

std::string element(std::string_view tag, std::string const& text);

/// Empty if there are no rows. Unless it stands `alone`, a narrow one leaves room beside it.
std::string table_html(Table const& table, bool alone);

/// Hidden until its summary is clicked.
std::string folded(std::string const& summary, std::string const& html);

}  // namespace granary::app::report
