"""A chart of the report that is open in a browser, and what a reader can do with it."""

import json
import re

import numpy as np


def assert_linear(values, places):
    line = np.polyfit(values, places, 1)
    assert np.abs(np.polyval(line, values) - places).max() < 0.15 and np.ptp(places) > 20
    return line


class Chart:
    """The first with this in its title."""

    def __init__(self, browser, title):
        self.browser = browser
        self.number = [title in text for text in browser.texts("figure h3")].index(True)

    def evaluate(self, expression):
        """With `figure`, as apps/report/web/figure.js has it."""
        return self.browser.evaluate(f"{{const figure = figures[{self.number}]; {expression}}}")

    def series(self):
        """Those of all panels at the present zoom, each with its lists x and y, and perhaps error, shade and tips."""
        return self.evaluate("figure.view.panels.flatMap(panel => panel.series)")

    def span(self):
        return self.evaluate("figure.view.span")

    def note(self):
        return self.evaluate("figure.caption.textContent")

    def boxes(self, selector):
        """Of elements of the SVG: x, y, width, height and text."""
        return self.evaluate(f"""[...figure.plot.querySelectorAll({json.dumps(selector)})].map(element => {{
            const {{x, y, width, height}} = element.getBBox();
            return {{x, y, width, height, text: element.textContent}};
        }})""")

    def marks(self):
        """For each series, where the SVG has its marks."""
        paths = self.evaluate("[...figure.plot.querySelectorAll('.series')]"
                              ".map(series => series.querySelector('.marks')?.getAttribute('d') ?? '')")
        return [[(float(x), float(y)) for x, y in re.findall(r"M([\d.]+) ([\d.]+)", path)] for path in paths]

    def on_screen(self, x, y):
        """Scrolls to the chart, and turns a place in it into one in the window."""
        self.evaluate("figure.plot.scrollIntoView({block: 'center'})")
        self.browser.settle()
        left, top = self.evaluate("const box = figure.drawing.svg.getBoundingClientRect(); [box.x, box.y]")
        return left + x, top + y

    def at_value(self, x):
        """In the window, half way up the first panel."""
        return self.on_screen(*self.evaluate(f"const {{y}} = figure.drawing.panels[0];"
                                             f"[figure.drawing.x.place({x}), (y.from + y.to) / 2]"))

    def hover(self, series, point, beside=(0, 0)):
        self.browser.mouse("mouseMoved", *self.on_screen(*np.add(self.marks()[series][point], beside)))

    def zoom_to(self, low, high):
        self.browser.drag(self.at_value(low), self.at_value(high))

    def click(self, text):
        x, y = self.evaluate(f"""
            const button = [...figure.element.querySelectorAll("button")].find(one => one.textContent === "{text}");
            button.scrollIntoView({{block: "center"}});
            const box = button.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2]""")
        self.browser.drag((x, y), (x, y))

    def save(self, kind, folder):
        return self.browser.download(folder, lambda: self.click(kind))
