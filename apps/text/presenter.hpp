// How a command's answer is shown: on the terminal, as CSV and in the report.
#pragma once

#include <granary/io.hpp>
#include <nlohmann/json_fwd.hpp>

namespace granary::io::hdf5 {
class Node;
}

namespace granary::app {

using Json = nlohmann::ordered_json;
struct Study;
namespace report {
class Page;
}

/// What a solver found, for the top of the report.
struct Finding {
  std::string sentence = {};  ///< empty if there is nothing to say
  bool failed = false;        ///< whether the sentence tells of a failure
};

struct BlamedRank {
  int rank = 0;
  std::string rate = {};  ///< the one in which it is slow; empty if the rank is blamed as a whole
  std::string why = {};
};

/// A file does not say which command wrote it, so each presenter knows its own answers by their keys, as every release
/// has written them. A stored answer may have been edited, so any other key may be missing.
class Presenter {
 public:
  virtual ~Presenter() = default;

  [[nodiscard]] virtual bool recognises(Json const& answer) const = 0;
  /// What stands beside the table of rates. By default, a table of the answer's single values.
  [[nodiscard]] virtual std::string text(Json const& answer) const;
  /// Whether the text has the tables of rates. JSON, CSV and the report have the rates in any case.
  [[nodiscard]] virtual bool shows_rates() const { return true; }
  /// Whether a rate's samples are one from each round of a long test, so that the gate looks at the late ones.
  [[nodiscard]] virtual bool samples_are_rounds() const { return false; }
  /// Those that the run itself found fault with. The report marks these, and judges no rank anew.
  [[nodiscard]] virtual std::vector<BlamedRank> blamed_ranks(Json const& /*answer*/) const { return {}; }
  /// By default, a row for each rate, with the answer's single values in further columns.
  [[nodiscard]] virtual std::string csv(io::Results const& results, Json const& answer) const;
  [[nodiscard]] virtual Finding finding(Json const& /*answer*/) const { return {}; }
  /// The same for the report, which may draw on the file's datasets too.
  [[nodiscard]] virtual Finding finding_in(io::hdf5::Node const& /*file*/, Json const& answer) const {
    return finding(answer);
  }
  /// For a file of format 1, which stores no remarks. By default, a finding that failed is a failure.
  [[nodiscard]] virtual io::Remarks implied_remarks(Json const& answer) const;
  /// The charts and tables of one file's answer. By default, a table of its single values.
  virtual void draw(report::Page& page, io::hdf5::Node const& file, Json const& answer) const;
  /// Sections that draw on all the files of a report, whichever commands wrote them.
  virtual void draw_across_files(report::Page& /*page*/, Study const& /*study*/) const {}
};

/// Defined with the list of commands.
std::vector<Presenter const*> all_presenters();

/// The one that recognises the answer, or else one that does what is described as the default above.
Presenter const& presenter_of(Json const& answer);

}  // namespace granary::app
