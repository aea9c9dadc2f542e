#include "apps/report/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "apps/report/html.hpp"

namespace granary::app::report {
namespace {

/// An object in JSON that is safe within a script element. What is false or empty is left out.
class ScriptObject {
 public:
  /// A value that is JSON already.
  ScriptObject& add(char const* key, std::string const& json) {
    text_ += fmt::format("{}\"{}\":{}", text_.empty() ? "" : ",", key, json);
    return *this;
  }
  ScriptObject& text(char const* key, std::string const& value) { return add(key, script_string(value)); }
  ScriptObject& number(char const* key, double value) { return add(key, script_number(value)); }
  ScriptObject& flag(char const* key, bool value) { return value ? add(key, "true") : *this; }

  [[nodiscard]] std::string json() const { return '{' + text_ + '}'; }

 private:
  std::string text_;
};

template <class Item, class ToJson>
std::string script_list(std::vector<Item> const& items, ToJson const& to_json) {
  std::string text;
  for (auto const& item : items) text.append(text.empty() ? "" : ",").append(to_json(item));
  return '[' + text + ']';
}

std::string span_json(double from, double to) {
  return script_list(std::vector{from, to}, script_number);
}

std::string axis_json(Axis const& axis) {
  ScriptObject object;
  object.text("label", axis.label).number("padding", axis.padding);
  object.flag("logarithmic", axis.logarithmic).flag("whole_numbers", axis.whole_numbers);
  if (!axis.categories.empty()) object.add("categories", script_list(axis.categories, script_string));
  if (auto const& span = axis.opening; span && span->from < span->to && std::isfinite(span->to - span->from))
    object.add("opening", span_json(span->from, span->to));
  return object.json();
}

std::string series_json(Series const& series) {
  constexpr std::array looks{"marks", "dots", "joined", "line", "steps", "bars", "tiles", "crosses"};
  auto const& points = series.points;
  ScriptObject object;
  object.text("name", series.name).text("look", looks.at(static_cast<std::size_t>(series.look)));
  object.number("style", series.style).flag("secondary", series.secondary).flag("dotted", series.dotted);
  auto const add_numbers = [&](char const* key, double Point::*member) {
    object.add(key, script_list(points, [&](Point const& p) { return script_number(p.*member); }));
  };
  auto const add_any_texts = [&](char const* key, std::string Point::*member) {
    if (std::any_of(points.begin(), points.end(), [&](Point const& p) { return !(p.*member).empty(); }))
      object.add(key, script_list(points, [&](Point const& p) { return script_string(p.*member); }));
  };
  add_numbers("x", &Point::x);
  add_numbers("y", &Point::y);
  if (std::any_of(points.begin(), points.end(), [](Point const& p) { return p.error > 0; }))
    add_numbers("error", &Point::error);
  add_any_texts("tips", &Point::tip);
  add_any_texts("labels", &Point::label);
  if (series.look == Series::Look::tiles) {
    add_numbers("shade", &Point::shade);
    object.number("tile_width", series.tile_width).number("tile_height", series.tile_height);
  }
  return object.json();
}

std::string rule_json(Rule const& rule) {
  ScriptObject object;
  object.flag("vertical", rule.vertical).number("at", rule.at).text("label", rule.label);
  return object.flag("secondary", rule.secondary).flag("dotted", rule.dotted).json();
}

std::string panel_json(Panel const& panel) {
  ScriptObject object;
  object.add("y", axis_json(panel.y)).number("height", panel.height);
  return object.add("series", script_list(panel.series, series_json))
      .add("rules", script_list(panel.rules, rule_json))
      .json();
}

/// Of the tiles' shades; none if the chart has no tiles.
std::optional<Span> span_of_shades(Chart const& chart) {
  std::optional<Span> span;
  for (auto const& panel : chart.panels)
    for (auto const& series : panel.series) {
      if (series.look != Series::Look::tiles) continue;
      if (!span) span = Span{std::nan(""), std::nan("")};
      for (auto const& p : series.points)
        if (std::isfinite(p.shade)) span = Span{std::fmin(span->from, p.shade), std::fmax(span->to, p.shade)};
    }
  return span;
}

std::string shades_json(Chart const& chart, Span of_tiles) {
  auto const& shaded = chart.shaded;
  Span const span = shaded ? shaded->span.value_or(of_tiles) : Span{0, 1};
  auto const end_text = [](double value) { return std::isnan(value) ? "-" : fmt::format("{:.4g}", value); };
  ScriptObject object;
  object.number("low", span.from).number("high", span.to).flag("signed", shaded && shaded->is_signed);
  object.text("lowest", shaded ? end_text(span.from) : chart.lowest_shade);
  object.text("highest", shaded ? end_text(span.to) : chart.highest_shade);
  return object.text("label", shaded ? shaded->label : "").json();
}

std::string bins_json(ZoomedBins const& bins) {
  auto const& packed = bins.packed;
  ScriptObject object;
  object.number("merged", static_cast<double>(packed.merged));
  object.add("span", span_json(packed.first_x, packed.last_x));
  return object.text("label", bins.label).number("most_in_view", bins.most_in_view).json();
}

}  // namespace

std::string chart_html(Chart const& chart) {
  ScriptObject object;
  object.text("note", chart.note).text("points_note", chart.points_note).flag("equal_scales", chart.equal_scales);
  object.add("x", axis_json(chart.x)).add("panels", script_list(chart.panels, panel_json));
  if (auto const span = span_of_shades(chart)) object.add("shades", shades_json(chart, *span));
  if (chart.bins) object.add("bins", bins_json(*chart.bins));
  auto const script = [](char const* kind, std::string const& json) {
    return fmt::format(R"(<script type="application/json" class={}>{}</script>)", kind, json);
  };
  return fmt::format("<figure{}>{}<figcaption></figcaption>{}{}</figure>\n", chart.wide ? " class=wide" : "",
                     element("h3", chart.title), script("chart", object.json()),
                     chart.bins ? script("bins", chart.bins->packed.json) : "");
}

}  // namespace granary::app::report
