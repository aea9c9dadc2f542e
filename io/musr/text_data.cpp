// WKM, ASCII and DAT.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/musr/data_formats.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

using musr::at_line;

struct DataLine {
  Index number;
  std::string_view text;

  [[nodiscard]] std::vector<std::string_view> cells() const { return split(text, " \t,;"); }
  [[nodiscard]] bool begins_with_number() const { return parse_number(cells().front()).has_value(); }

  /// Commas separate, unless the line shows that they are decimal marks.
  [[nodiscard]] std::vector<double> numbers() const {
    if (auto const words = split(text, " \t;"); words.size() > 1)
      for (auto const word : words)
        if (split(word, ",").size() == 2 && word.find('.') == std::string_view::npos)
          throw at_line(number, fmt::format("found '{}', but this format takes no decimal comma", excerpt(word)));
    std::vector<double> values;
    for (auto const cell : cells()) {
      auto const value = parse_number(cell);
      if (!value || !std::isfinite(*value))
        throw at_line(number, fmt::format("found '{}', but a finite number is wanted", excerpt(cell)));
      values.push_back(*value);
    }
    return values;
  }
};

/// Without comments and empty rows.
std::vector<DataLine> lines_of(std::string_view text) {
  std::vector<DataLine> kept;
  for (Lines lines(text); auto const whole = lines.next();) {
    DataLine const line{lines.number(), trimmed(whole->substr(0, whole->find_first_of("#%")))};
    if (!line.cells().empty()) kept.push_back(line);
  }
  return kept;
}

/// The "key: value" lines, by their keys in lower case.
class Header {
 public:
  void note(DataLine const& line) {
    if (auto const colon = line.text.find(':'); colon != std::string_view::npos)
      entries_[lower_case(trimmed(line.text.substr(0, colon)))] = trimmed(line.text.substr(colon + 1));
  }
  [[nodiscard]] std::string_view operator[](std::string const& key) const {
    return entries_.contains(key) ? entries_.at(key) : "";
  }
  [[nodiscard]] RunData conditions() const {
    RunData data;
    data.field = Quantity((*this)["field"]).gauss();
    data.energy = Quantity((*this)["energy"]).value;
    if (auto const temperature = Quantity((*this)["temp"]).value) data.temperatures = {*temperature};
    return data;
  }

 private:
  std::map<std::string, std::string_view> entries_;
};

}  // namespace

RunData parse_wkm(std::string_view text) {
  Header header;
  std::vector<double> counts;
  auto const is_complete = [&] {
    return !header["groups"].empty() && !header["channels"].empty() && !header["resolution"].empty();
  };
  for (auto const& line : lines_of(text)) {
    if (counts.empty() && !(is_complete() && line.begins_with_number())) {
      header.note(line);
      continue;
    }
    for (auto const cell : line.cells()) {
      auto const count = parse_integer(cell);
      if (!count) throw at_line(line.number, fmt::format("found '{}', but a whole count is wanted", excerpt(cell)));
      counts.push_back(static_cast<double>(*count));
    }
  }
  if (!is_complete()) throw InputError("a WKM file needs the lines Groups:, Channels: and Resolution:");
  Index const groups = parse_integer(header["groups"]).value_or(0);
  Index const bins = parse_integer(header["channels"]).value_or(0);
  if (groups < 1 || bins < 1 ||
      static_cast<double>(groups) * static_cast<double>(bins) != static_cast<double>(counts.size()))
    throw InputError(fmt::format("the header gives '{}' groups of '{}' channels, but {} counts follow",
                                 excerpt(header["groups"]), excerpt(header["channels"]), counts.size()));
  if (header["resolution"].find(',') != std::string_view::npos)
    throw InputError("the Resolution takes no decimal comma");
  RunData data = header.conditions();
  data.bin_nanoseconds = Quantity(header["resolution"]).nanoseconds("us");
  for (Index k = 0; k < groups; ++k)
    data.histograms[k + 1] = {{counts.begin() + k * bins, counts.begin() + (k + 1) * bins}};
  return data;
}

RunData parse_ascii(std::string_view text) {
  auto const lines = lines_of(text);
  auto row = std::find_if(lines.begin(), lines.end(), [](DataLine const& line) {
    return line.cells().size() == 1 && lower_case(line.cells().front()) == "data";
  });
  // Names may stand above the columns, and the line DATA may be missing.
  row = std::find_if(row == lines.end() ? lines.begin() : row, lines.end(), [](DataLine const& line) {
    auto const cells = line.cells();
    return line.text.find(':') == std::string_view::npos &&
           std::any_of(cells.begin(), cells.end(), [](auto cell) { return parse_number(cell); }) &&
           (line.begins_with_number() || cells.size() <= 3);
  });
  if (row == lines.end()) throw InputError("the file has no rows of numbers");
  Header header;
  std::for_each(lines.begin(), row, [&](DataLine const& line) { header.note(line); });
  RunData data = header.conditions();
  data.columns = {{"x"}, {"y"}};
  for (; row != lines.end(); ++row) {
    auto const values = row->numbers();
    if (values.size() < 2 || values.size() > 3)
      throw at_line(row->number,
                    fmt::format("found {} number(s), but x, y and perhaps an error are wanted", values.size()));
    data.columns[0].values.push_back(values[0]);
    data.columns[1].values.push_back(values[1]);
    data.columns[1].errors.push_back(values.size() == 3 ? values[2] : 1);
    if (values.size() == 2) ++data.columns[1].made_up_errors;
  }
  return data;
}

RunData parse_dat(std::string_view text) {
  auto const lines = lines_of(text);
  auto row = std::find_if(lines.begin(), lines.end(), [](DataLine const& line) {
    auto const cells = line.cells();
    return 2 * std::count_if(cells.begin(), cells.end(), [](auto cell) { return parse_number(cell); }) >
           std::ssize(cells) - 1;
  });
  if (row == lines.end() || row == lines.begin())
    throw InputError("a row of names is wanted, and then rows of numbers");
  auto const names = (row - 1)->cells();
  RunData data;
  enum class Role { value, error, second_error };
  std::vector<Role> roles;
  for (auto const name : names) {
    bool const is_error = !roles.empty() && lower_case(name).ends_with("err");
    roles.push_back(!is_error ? Role::value : roles.back() == Role::value ? Role::error : Role::second_error);
    if (!is_error) data.columns.push_back({std::string(name)});
  }
  for (Index const header = (row - 1)->number; row != lines.end(); ++row) {
    auto const values = row->numbers();
    if (values.size() != names.size())
      throw at_line(row->number,
                    fmt::format("found {} number(s), but line {} has {} name(s)", values.size(), header, names.size()));
    for (std::size_t cell = 0, column = 0; cell < values.size(); ++cell) {
      if (roles[cell] == Role::value) data.columns[column++].values.push_back(values[cell]);
      if (roles[cell] == Role::error) data.columns[column - 1].errors.push_back(values[cell]);
    }
  }
  return data;
}

}  // namespace granary::io
