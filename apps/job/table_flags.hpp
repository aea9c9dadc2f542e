#pragma once

#include <granary/io.hpp>

#include "apps/cli/flag.hpp"

namespace granary::app {

/// The flags --skip and --decimal, for a command that reads a table of text.
class TableFlags {
 public:
  Flag skip_flag() {
    return integer_flag("--skip", "LINES", "Lines of a text table to pass over; titles and headers need none", skip_,
                        0);
  }
  Flag decimal_flag() {
    return choice_flag("--decimal", {"point", "comma"}, "The decimal mark, where a table leaves it in doubt", decimal_);
  }

  [[nodiscard]] bool are_given() const { return skip_ || decimal_; }
  [[nodiscard]] io::ColumnOptions options() const {
    io::ColumnOptions options{.skip = skip_.value_or(0)};
    if (decimal_) options.decimal = decimal_ == "comma" ? ',' : '.';
    return options;
  }

 private:
  std::optional<Index> skip_;
  std::optional<std::string> decimal_;
};

}  // namespace granary::app
