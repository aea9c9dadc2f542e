// What a .msr file asks for. Parameters, maps, functions and histograms count from 1, as in the file.
#pragma once

#include <granary/index.hpp>
#include <granary/minimize.hpp>
#include <map>
#include <optional>

#include "core/fit/host/user_functions.hpp"
#include "core/musr/host/fourier_request.hpp"
#include "core/musr/host/theory.hpp"

namespace granary::musr {

/// "line N: what". The caller adds the file's name.
inline InputError at_line(Index line, std::string const& what) {
  return InputError("line " + std::to_string(line) + ": " + what);
}

/// "line 7", "lines 7, 19", or the first few and how many more there are.
std::string lines_text(std::vector<Index> lines);

/// A value with the line that gave it.
template <class T>
struct Given {
  T value;
  Index line = 0;
};

struct Reference {
  enum class Kind { parameter, map, function };
  Kind kind = Kind::parameter;
  Index number = 0;
};

struct TheoryLine {
  TheoryFunction const* function;
  std::vector<Reference> arguments;
  bool begins_summand;
  Index line;
  std::string user_class = {};  ///< of a userFcn

  [[nodiscard]] bool is_users() const { return !user_class.empty(); }
};

/// One end of a fit range.
struct Bound {
  enum class From { zero, first_good_bin, last_good_bin };
  From from = From::zero;
  double offset = 0;  ///< microseconds from zero, else raw bins
};

struct Range {
  Bound begin, end;
  Index line = 0;
};

enum class Format { psi, musr_root, mud, nexus, wkm, ascii, dat };

/// A RUN or ADDRUN line.
struct Source {
  std::string name, beamline, institute;
  Format format = Format::psi;
  std::string extension;
  Index line = 0;
};

enum class FitType { histogram = 0, asymmetry = 2, negative_muon = 4, beta_nmr = 5, xy = 8 };

/// With what it takes from GLOBAL. Lists for two sides are forward, then backward; those of t0 alternate.
struct RunBlock {
  std::vector<Source> sources;
  std::optional<FitType> type;
  Given<std::vector<Index>> forward, backward, map, data, background;
  std::vector<double> fixed_background;
  Given<std::vector<double>> t0;
  std::vector<Given<std::vector<double>>> added_t0;
  std::map<std::string, Given<Reference>> references;  ///< of norm, lifetime, alpha, beta and backgr.fit
  std::optional<Range> range;
  std::optional<Index> packing;
  Given<std::vector<std::string>> columns;
  /// In a setup that was joined from several: for each parameter that this block's numbers count, its place there.
  std::vector<std::size_t> in_joined_setup;

  [[nodiscard]] bool has_two_sides() const { return type == FitType::asymmetry || type == FitType::beta_nmr; }
  [[nodiscard]] Index line() const { return sources.front().line; }
};

struct Command {
  enum class Kind { minimize, hesse, minos, fix, release, restore, fit_range };
  Kind kind;
  Index line;
  std::vector<std::size_t> parameters = {};  ///< from 0
  std::vector<Range> ranges = {};            ///< one for all runs, one for each, or none to reset them
};

struct Setup {
  std::string title;
  std::vector<minimize::Parameter> parameters;
  std::vector<TheoryLine> theory;
  /// As formulas in par1, map1, B, En, T0 and so on.
  std::map<Index, Given<std::string>> functions;
  fit::UserFunctions user_functions;
  std::optional<FourierRequest> fourier;
  std::vector<RunBlock> runs;
  std::vector<Command> commands;
  bool likelihood = false;
  bool per_nanosecond = true;  ///< the unit of a histogram's norm and background; otherwise per packed bin
};

}  // namespace granary::musr
