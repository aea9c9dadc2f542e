// From a class and its arguments in a cfg to the factors of the model.
#pragma once

#include <functional>
#include <granary/amplitude_model.hpp>

#include "core/fit/host/user_functions.hpp"
#include "io/amplitude/cfg_lines.hpp"

namespace granary::io::amptools {

class EventFiles;

/// Of all `formula` lines.
fit::UserFunctions formulas_in(std::vector<Line> const& lines);

class FactorReader {
 public:
  /// Of a number or a [name] in that line; nothing for any other word.
  using ValueOf = std::function<std::optional<amplitude::Value>(Line const&, std::string const&)>;

  FactorReader(std::vector<Line> const& lines, EventFiles& files, ValueOf value_of)
      : formulas_(formulas_in(lines)), files_(files), value_of_(std::move(value_of)) {}

  /// Of the class that is this word of the line. An older form of a class may make two.
  [[nodiscard]] std::vector<amplitude::Factor> read(Line const& line, std::size_t class_word) const;

 private:
  using Words = std::vector<std::string>;

  [[nodiscard]] amplitude::Factor built_in(Line const& line, std::string const& type, Words const& words) const;
  [[nodiscard]] amplitude::Factor formula(Line const& line, std::string const& text, Words const& words) const;
  [[nodiscard]] std::vector<amplitude::Factor> vector_pseudoscalar(Line const& line, Words words) const;

  fit::UserFunctions formulas_;
  EventFiles& files_;
  ValueOf value_of_;
};

}  // namespace granary::io::amptools
