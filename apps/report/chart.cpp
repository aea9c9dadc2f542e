#include "apps/report/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "apps/report/html.hpp"

namespace granary::app::report {
namespace {

using Look = Series::Look;

constexpr double letter_width = 7, line_height = 13;

/// Okabe and Ito's.
char const* colour_of(int style) {
  constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
  return style == Series::grey ? "#6b7280" : colours[style % colours.size()];
}

/// From dark blue to yellow, always getting lighter.
std::string shade_of(double shade) {
  constexpr double stops[][3] = {{28, 22, 84}, {44, 88, 148}, {40, 148, 146}, {122, 200, 106}, {250, 236, 92}};
  double const along = std::clamp(shade, 0.0, 1.0) * 4;
  int const low = std::min(3, static_cast<int>(along));
  auto const part = [&](int c) { return std::lround(std::lerp(stops[low][c], stops[low + 1][c], along - low)); };
  return fmt::format("#{:02x}{:02x}{:02x}", part(0), part(1), part(2));
}

std::string with_tip(char const* tag, std::string const& attributes, std::string const& tip) {
  return fmt::format("<{0} {1}>{2}</{0}>", tag, attributes, tip.empty() ? "" : element("title", tip));
}

std::string mark(Series const& series, double x, double y, std::string const& tip) {
  constexpr std::array outlines{"", "m-3.3-3.3h6.6v6.6h-6.6z", "m0-4.8l4.8 4.8l-4.8 4.8l-4.8-4.8z",
                                "m0-4.6l4.4 8h-8.8z"};
  std::size_t const shape = std::max(series.style, 0) % outlines.size();
  if (shape == 0 || series.look == Look::dots)
    return with_tip("circle", fmt::format("cx={:.1f} cy={:.1f} r={}", x, y, series.look == Look::dots ? 1.5 : 3.6),
                    tip);
  return with_tip("path", fmt::format(R"(d="M{:.1f} {:.1f}{}")", x, y, outlines[shape]), tip);
}

std::string stroke(char const* kind, std::string const& path) {
  return path.empty() ? "" : fmt::format(R"(<path class="{}" d="{}"/>)", kind, path);
}

std::string text_at(double x, double y, char const* kind, std::string const& text) {
  return fmt::format(R"(<text x={:.1f} y={:.1f} class="{}">{}</text>)", x, y, kind, escaped(text));
}

std::string group_of(Series const& series, std::string const& svg) {
  return fmt::format(R"(<g class="series{}{}" color="{}">{}</g>)", series.secondary ? " secondary" : "",
                     series.look == Look::dots ? " dots" : "", colour_of(series.style), svg);
}

struct Box {
  double left, top, right, bottom;

  [[nodiscard]] bool meets(Box const& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
};

/// Draws one panel.
class Canvas {
 public:
  Canvas(Panel const& panel, Scale const& x, Scale const& y, Box frame) : panel_(panel), x_(x), y_(y), frame_(frame) {}

  std::string draw(std::vector<Tick> const& x_ticks, std::vector<Tick> const& y_ticks) {
    std::string grid;
    std::string svg;
    for (auto const& tick : x_ticks) grid += vertical(tick.value);
    for (auto const& tick : y_ticks) {
      if (panel_.y.categories.empty()) grid += horizontal(tick.value);
      svg += text_at(frame_.left - 7, y_.place(tick.value) + 4, "end", tick.text);
    }
    svg += stroke("grid", grid);
    svg += fmt::format(R"svg(<text transform="translate(13 {:.1f})rotate(-90)" class="middle name">{}</text>)svg",
                       (frame_.top + frame_.bottom) / 2, escaped(panel_.y.label));
    for (auto const& rule : panel_.rules)
      svg +=
          stroke(rule.secondary ? "rule secondary" : "rule", rule.vertical ? vertical(rule.at) : horizontal(rule.at));
    for (auto const& series : panel_.series)
      svg += group_of(series, series.look == Look::tiles ? tiles(series) : curve(series));
    svg += stroke("frame",
                  fmt::format("M{:.1f} {:.1f}V{:.1f}H{:.1f}", frame_.left, frame_.top, frame_.bottom, frame_.right));
    for (auto const& rule : panel_.rules)
      svg += rule.vertical ? label(x_.place(rule.at), frame_.bottom - 9, rule.label)
                           : label(frame_.right, y_.place(rule.at) - 9, rule.label);
    for (auto const& series : panel_.series)
      for (auto const& p : series.points)
        if (shows(p)) svg += label(x_.place(p.x), y_.place(p.y), p.label, true);
    return svg + '\n';
  }

 private:
  [[nodiscard]] bool shows(Point const& p) const { return x_.can_show(p.x) && y_.can_show(p.y); }
  [[nodiscard]] std::string vertical(double x) const {
    return fmt::format("M{:.1f} {:.1f}V{:.1f}", x_.place(x), frame_.top, frame_.bottom);
  }
  [[nodiscard]] std::string horizontal(double y) const {
    return fmt::format("M{:.1f} {:.1f}H{:.1f}", frame_.left, y_.place(y), frame_.right);
  }

  [[nodiscard]] std::string tiles(Series const& series) const {
    std::string svg;
    for (auto const& p : series.points) {
      if (!std::isfinite(p.shade)) continue;
      // Neighbours overlap a little, so that no seam shows.
      svg += with_tip(
          "path",
          fmt::format(R"(d="M{:.1f} {:.1f}H{:.1f}V{:.1f}H{:.1f}" fill={} class=tile)",
                      x_.place(p.x - series.tile_width / 2), y_.place(p.y - series.tile_height / 2),
                      x_.place(p.x + series.tile_width / 2) + 0.6, y_.place(p.y + series.tile_height / 2) - 0.6,
                      x_.place(p.x - series.tile_width / 2), shade_of(p.shade)),
          p.tip);
    }
    return svg;
  }

  std::string curve(Series const& series) {
    bool const has_line = series.look == Look::joined || series.look == Look::line || series.look == Look::steps;
    std::string line;
    std::string thin;
    std::string marks;
    bool goes_on = false;
    for (auto const& p : series.points) {
      if (!std::exchange(goes_on, shows(p)) && goes_on && has_line)
        line += fmt::format("M{:.1f} {:.1f}", x_.place(p.x), y_.place(p.y));
      if (!goes_on) continue;
      double const x = x_.place(p.x);
      double const y = y_.place(p.y);
      if (has_line)
        line += fmt::format(fmt::runtime(series.look == Look::steps ? "H{:.1f}V{:.1f}" : "L{:.1f} {:.1f}"), x, y);
      if (series.look == Look::bars)
        line += fmt::format("M{:.1f} {:.1f}H{:.1f}", x_.place(panel_.rules.front().at), y, x);
      if (p.error > 0 && std::isfinite(p.error))
        thin += fmt::format("M{:.1f} {:.1f}V{:.1f}", x, y_.place(p.y - p.error), y_.place(p.y + p.error));
      if (series.look == Look::line || series.look == Look::steps) {
        if (!p.tip.empty())
          marks += with_tip("circle", fmt::format("cx={:.1f} cy={:.1f} r=5 class=unseen", x, y), p.tip);
        continue;
      }
      marks += mark(series, x, y, p.tip);
      if (series.look != Look::dots) taken_.push_back({x - 5, y - 5, x + 5, y + 5});
    }
    return stroke("error", thin) + stroke("line", line) + marks;
  }

  /// Beside the place, wherever it covers no mark and no other label; nowhere if there is no room. If it `leads`,
  /// a line joins it to a place that is not level with it.
  std::string label(double x, double y, std::string const& text, bool leads = false) {
    if (text.empty()) return "";
    double const width = letter_width * static_cast<double>(text.size());
    for (double const lines : {0, -1, 1, -2, 2})
      for (double const left : {x + 8, x - 8 - width}) {
        double const middle = y + lines * line_height;
        Box const box{left, middle - line_height / 2 + 1, left + width, middle + line_height / 2 - 1};
        if (box.left < frame_.left || box.right > frame_.right + 12 || box.top < frame_.top - 6 ||
            box.bottom > frame_.bottom ||
            std::any_of(taken_.begin(), taken_.end(), [&](Box const& other) { return box.meets(other); }))
          continue;
        taken_.push_back(box);
        return fmt::format("<rect x={:.1f} y={:.1f} width={:.1f} height={} class=\"backing\"/>", box.left - 1, box.top,
                           width + 2, line_height - 2) +
               stroke("leader", leads && lines != 0 ? fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", x, y,
                                                                  left > x ? left : box.right, middle)
                                                    : "") +
               text_at(left + width / 2, middle + 4, "label middle", text);
      }
    return "";
  }

  Panel const& panel_;
  Scale const& x_;
  Scale const& y_;
  Box frame_;
  std::vector<Box> taken_;
};

std::string legend_html(Chart const& chart) {
  std::string html;
  for (auto const& panel : chart.panels)
    for (auto const& series : panel.series) {
      if (series.name.empty() || series.points.empty()) continue;
      bool const marked = series.look != Look::line && series.look != Look::steps;
      bool const lined = series.look != Look::marks && series.look != Look::dots;
      html += fmt::format(
          R"(<span><svg viewBox="0 0 26 12" class=key>{}</svg>{}</span>)",
          group_of(series, stroke("line", lined ? "M0 6H26" : "") + (marked ? mark(series, 13, 6, "") : "")),
          escaped(series.name));
    }
  if (!chart.lowest_shade.empty())
    html += fmt::format(R"html(<span>{}<i style="background:linear-gradient(90deg,{},{},{},{},{})"></i>{}</span>)html",
                        escaped(chart.lowest_shade), shade_of(0), shade_of(0.25), shade_of(0.5), shade_of(0.75),
                        shade_of(1), escaped(chart.highest_shade));
  return "<div class=legend>" + html + "</div>";
}

void include(Panel const& panel, Scale& x, Scale& y) {
  for (auto const& series : panel.series)
    for (auto const& p : series.points) {
      if (!x.can_show(p.x) || !y.can_show(p.y)) continue;
      for (double const side : {-1, 0, 1}) {
        x.include(p.x + side * series.tile_width / 2);
        y.include(p.y + side * (p.error + series.tile_height / 2));
      }
      y.include(p.y);
    }
  for (auto const& rule : panel.rules) (rule.vertical ? x : y).include(rule.at);
}

}  // namespace

std::string chart_html(Chart const& chart) {
  constexpr double gap = 10;
  double const width = chart.wide ? 1100 : 536;
  double const right = width - 16;
  Scale x(chart.x);
  std::vector<Scale> ys;
  std::vector<Box> frames;
  auto const ticks_of = [&](std::size_t k) {
    return ys[k].ticks(std::max(3, static_cast<int>(chart.panels[k].height / 45)));
  };
  double left = 56;
  double bottom = 0;
  for (auto const& panel : chart.panels) {
    include(panel, x, ys.emplace_back(panel.y));
    frames.push_back({0, bottom + gap, right, bottom + gap + panel.height});
    bottom = frames.back().bottom;
    ys.back().lay(bottom, frames.back().top);
    for (auto const& tick : ticks_of(ys.size() - 1))
      left = std::clamp(30 + letter_width * static_cast<double>(tick.text.size()), left, width / 2);
  }
  x.lay(left, right);
  if (chart.equal_scales) {
    x.match(ys.front());
    ys.front().match(x);
  }

  auto const x_ticks = x.ticks(chart.wide ? 10 : 5);
  std::string svg;
  for (std::size_t k = 0; k < ys.size(); ++k) {
    frames[k].left = left;
    svg += Canvas(chart.panels[k], x, ys[k], frames[k]).draw(x_ticks, ticks_of(k));
  }
  for (auto const& tick : x_ticks) svg += text_at(x.place(tick.value), bottom + 17, "middle", tick.text);
  svg += text_at((left + right) / 2, bottom + 36, "middle name", chart.x.label);
  return fmt::format(R"(<figure{}>{}{}<svg viewBox="0 0 {} {}" role=img aria-label="{}">{}</svg>{}</figure>)"
                     "\n",
                     chart.wide ? " class=wide" : "", element("h3", chart.title), legend_html(chart), width,
                     bottom + 42, escaped(chart.title), svg,
                     chart.note.empty() ? "" : element("figcaption", chart.note));
}

}  // namespace granary::app::report
