// The report as it grows: a verdict, and sections of tables and charts, within a limit on its size.
#pragma once

#include "apps/report/chart.hpp"
#include "apps/text/table.hpp"

namespace granary::app::report {

class Page {
 public:
  enum class Tone { wrong, bad, main, warning, plain };
  /// In bytes. All but the packed bins of fits stays within the least limit.
  static constexpr double least_limit = 5e6, usual_limit = 25e6;

  explicit Page(double limit = usual_limit) : limit_(limit) {}

  /// Adds a sentence to the verdict. They stand in the order of their tones.
  void conclude(Tone tone, std::string const& sentence);
  /// Puts a small table into the verdict, under the latest sentence.
  void lead_with(Table const& table);

  /// What follows goes into a new section, which is left out if it stays empty. Leading ones stand before the others.
  void begin(std::string const& title, bool leading = false);
  void say(std::string const& text);
  /// Lines of an input, as they were written.
  void quote(std::string const& title, std::vector<std::string> const& lines);
  void add(Chart const& chart);
  /// A long one is folded. A narrow one takes half of the page's width, unless it is to stand `alone`.
  void add(Table const& table, bool alone = false);
  /// Once something has not fitted; nothing large is taken after that, and the page says so.
  [[nodiscard]] bool full() const { return full_; }
  /// The bytes that packed bins may still take.
  [[nodiscard]] double room_for_bins() const { return limit_ - least_limit - static_cast<double>(bytes_of_bins_); }

  /// The whole document. It refers to nothing outside itself, and states its size after the footer.
  [[nodiscard]] std::string html(std::string const& subtitle, std::string const& footer) const;

 private:
  struct Conclusion {
    Tone tone;
    std::string sentence;
    std::string table_html = {};
  };
  struct Section {
    std::string title;
    bool leading;
    std::string html = {};
  };

  /// Whether so many more bytes fit. If so, they are counted.
  bool take_room(std::size_t bytes);
  void append(std::string const& html, std::size_t bytes_of_bins = 0);
  [[nodiscard]] std::string verdict_html() const;

  double limit_;
  std::vector<Conclusion> verdict_;
  std::vector<Section> sections_;
  std::size_t bytes_ = 0, bytes_of_bins_ = 0;
  bool full_ = false;
};

}  // namespace granary::app::report
