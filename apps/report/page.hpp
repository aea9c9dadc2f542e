// The report as it grows: a verdict, and sections of tables and charts, within a limit on its size.
#pragma once

#include "apps/report/chart.hpp"
#include "apps/text/table.hpp"

namespace granary::app::report {

class Page {
 public:
  enum class Tone { wrong, bad, main, warning, plain };

  /// Adds a sentence to the verdict. They stand in the order of their tones.
  void conclude(Tone tone, std::string const& sentence);

  /// What follows goes into a new section, which is left out if it stays empty. Leading ones stand before the others.
  void begin(std::string const& title, bool leading = false);
  void say(std::string const& text);
  void add(Chart const& chart);
  /// A long one is folded. A narrow one takes half of the page's width, unless it is to stand `alone`.
  void add(Table const& table, bool alone = false);
  /// Once something has not fitted; nothing large is taken after that, and the page says so.
  [[nodiscard]] bool full() const { return full_; }

  /// The whole document. It refers to nothing outside itself.
  [[nodiscard]] std::string html(std::string const& subtitle, std::string const& footer) const;

 private:
  struct Section {
    std::string title;
    bool leading;
    std::string html = {};
  };

  void append(std::string const& html);

  std::vector<std::pair<Tone, std::string>> verdict_;
  std::vector<Section> sections_;
  std::size_t bytes_ = 0;
  bool full_ = false;
};

}  // namespace granary::app::report
