// Charts as inline SVG. Series differ in the shape of their marks as well as in colour, for print and for all eyes.
#pragma once

#include "apps/report/axis.hpp"

namespace granary::app::report {

struct Point {
  double x = 0, y = 0;
  std::string tip = {};    ///< shown on hover
  double error = 0;        ///< of y
  std::string label = {};  ///< written beside the mark
  double shade = 0;        ///< of a tile, from 0 to 1
};

struct Series {
  enum class Look {
    marks,
    dots,    ///< small marks, for many
    joined,  ///< marks on a line
    line,
    steps,  ///< a histogram's outline; a point is a bin's left edge
    bars,   ///< from the panel's first vertical rule
    tiles   ///< of a grid
  };
  static constexpr int grey = -1;

  std::string name;  ///< for the legend; may be empty
  Look look = Look::marks;
  int style = 0;           ///< picks the colour and the shape
  bool secondary = false;  ///< dashed, with hollow marks
  std::vector<Point> points = {};
  double tile_width = 0, tile_height = 0;
};

/// A line across a panel.
struct Rule {
  bool vertical = false;
  double at = 0;
  std::string label = {};
  bool secondary = false;
};

struct Panel {
  Axis y;
  std::vector<Series> series = {};
  std::vector<Rule> rules = {};
  double height = 230;
};

/// Panels stand above each other, and share the x axis.
struct Chart {
  std::string title;
  std::string note;
  Axis x;
  std::vector<Panel> panels = {};
  bool wide = false;                                  ///< the page's whole width, instead of half
  bool equal_scales = false;                          ///< for a map
  std::string lowest_shade = {}, highest_shade = {};  ///< for the key of the tiles
};

std::string chart_html(Chart const& chart);

}  // namespace granary::app::report
