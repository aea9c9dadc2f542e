// Charts as data. The page's scripts, in apps/report/web, draw them at the reader's width and zoom.
// Series differ in the shape of their marks as well as in colour, for print and for all eyes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/report/packed_bins.hpp"

namespace granary::app::report {

struct Span {
  double from = 0, to = 0;
};

struct Axis {
  std::string label;  ///< with its unit; tooltips, tables and CSV use it too
  bool logarithmic = false;
  /// If given, value k is the middle of the k-th of these, from the top or from the left.
  std::vector<std::string> categories = {};
  bool whole_numbers = false;
  double padding = 0.04;             ///< of the range, at each end
  std::optional<Span> opening = {};  ///< what is in view until the reader zooms; by default, all
};

struct Point {
  double x = 0, y = 0;
  std::string tip = {};    ///< what its tooltip says besides its values
  double error = 0;        ///< of y
  std::string label = {};  ///< written beside the mark
  double shade = 0;        ///< of a tile: from 0 to 1, or the value of the chart's `shaded` quantity
};

struct Series {
  enum class Look {
    marks,
    dots,    ///< small marks, for many
    joined,  ///< marks on a line
    line,
    steps,   ///< a histogram's outline; a point is a bin's left edge
    bars,    ///< from the panel's first vertical rule
    tiles,   ///< of a grid
    crosses  ///< for points that failed. They do not widen the y axis, and stand at its end if they lie beyond.
  };
  static constexpr int grey = -1;

  std::string name;  ///< for the legend; may be empty
  Look look = Look::marks;
  int style = 0;           ///< picks the colour and the shape
  bool secondary = false;  ///< dashed, with hollow marks
  std::vector<Point> points = {};
  double tile_width = 0, tile_height = 0;
  bool dotted = false;
};

/// A line across a panel.
struct Rule {
  bool vertical = false;
  double at = 0;
  std::string label = {};
  bool secondary = false;
  bool dotted = false;
};

struct Panel {
  Axis y;
  std::vector<Series> series = {};
  std::vector<Rule> rules = {};
  double height = 230;
};

/// What the shades of tiles stand for.
struct Shading {
  std::string label;
  std::optional<Span> span = {};  ///< by default, that of the tiles
  bool is_signed = false;         ///< pale in the middle
};

/// For a chart of data and a model above their residuals: what takes the place of its points once it is zoomed.
struct ZoomedBins {
  PackedBins packed;
  std::string label;        ///< of the y axis
  double most_in_view = 0;  ///< with more, means would wipe out an oscillation, so its amplitude is shown
};

/// Panels stand above each other, and share the x axis.
struct Chart {
  std::string title;
  std::string note;
  Axis x;
  std::vector<Panel> panels = {};
  bool wide = false;                                  ///< the page's whole width, instead of half
  bool equal_scales = false;                          ///< for a map
  std::string lowest_shade = {}, highest_shade = {};  ///< for the key of tiles with shades from 0 to 1
  std::optional<Shading> shaded = {};
  std::optional<ZoomedBins> bins = {};
  std::string points_note = {};  ///< stands before the note, except while `bins` are shown
};

std::string chart_html(Chart const& chart);

}  // namespace granary::app::report
