"""Using the report in a browser: zooming, tooltips, keys, saving, phones, dark screens and paper."""

import base64
import csv
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from charts import Chart
from conftest import ROOT
from result_files import of_ranks, write_results, write_two_sweeps

# Every kind of page, as releases wrote them.
PAGES = {"sweeps": ["examples/xeon-16-cores-sweep.h5", "examples/h100-sweep.h5"],
         **{f"format {folder.name}": sorted(folder.glob("*.h5"))
            for folder in sorted((ROOT / "tests/program/stored").iterdir())}}

LEGIBILITY = r"""{
    const faults = [];
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let node; node = walker.nextNode();) {
        const parent = node.parentElement;
        if (!node.data.trim() || !parent.checkVisibility()) continue;
        const matrix = parent.getScreenCTM?.();
        const size = parseFloat(getComputedStyle(parent).fontSize) * (matrix ? Math.hypot(matrix.a, matrix.b) : 1);
        if (size < 11) faults.push(`${size} px: ${node.data}`);
        for (const number of node.data.matchAll(/(?<![\w-])-?\d[\d.,]*(e[-+]?\d+)?(?![\w-])/g)) {
            const range = new Range();
            range.setStart(node, number.index);
            range.setEnd(node, number.index + number[0].length);
            if (range.getClientRects().length > 1) faults.push(`broken: ${number[0]}`);
        }
        const [box, frame] = [parent, parent.closest(".plot")].map(element => element?.getBoundingClientRect());
        if (frame && (box.left < frame.left - 1 || box.right > frame.right + 1)) faults.push(`cut off: ${node.data}`);
    }
    if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
    faults}"""


@pytest.fixture
def curves(granary, browser, report):
    """Rates against sizes of 2^8 to 2^20 cells."""
    report(*write_two_sweeps(granary.folder))
    return Chart(browser, "near.rate")


def tip(browser):
    return browser.evaluate("tip.checkVisibility() ? tip.textContent : ''")


@pytest.mark.parametrize("files", PAGES.values(), ids=PAGES)
def test_every_page_is_legible_on_a_phone_and_every_chart_zooms_and_saves(browser, report, files):
    report(*files, width=390)
    assert browser.evaluate("innerWidth") == 390 and browser.evaluate(LEGIBILITY) == []
    charts = browser.evaluate("""figures.map(figure => {
        const length = () => figure.drawing.x.high - figure.drawing.x.low;
        const before = length();
        const saved = new DOMParser().parseFromString(figure.svgText(), "image/svg+xml");
        const rows = csvText(figure.columns()).split("\\n").length;
        figure.element.querySelector("[title='Zoom in']").click();
        return [length() / before, saved.querySelectorAll(".series path").length, rows];
    })""")
    assert len(charts) > 8 and all(part < 0.6 and paths > 0 and rows > 2 for part, paths, rows in charts), charts


def test_the_parameters_table_is_whole_on_a_desktop(granary, browser, report):
    for name in ["h", "height_of_the_peak", "the_height_of_the_peak_above_the_background"]:
        granary.run("fit", "-i", "examples/spectrum.h5", "--model", f"{name}*gauss(x,m,s) + b", "--minos",
                    "--start", f"{name}=100,m=660,s=10,b=10", "--limit", "b=:12", "-o", "fit.h5")
        report("fit.h5")
        assert "at its limit" in browser.texts("td") and browser.evaluate(
            "[...document.querySelectorAll('.table')].every(table => table.scrollWidth <= table.clientWidth)")


def test_dragging_buttons_and_the_wheel_zoom(browser, curves):
    whole = curves.span()
    curves.zoom_to(1000, 10000)
    assert curves.span() == pytest.approx([3, 4], abs=0.02) and len(curves.marks()[0]) == 4
    curves.click("→")
    assert curves.span() == pytest.approx([3.5, 4.5], abs=0.03)
    curves.click("−")
    assert curves.span() == pytest.approx([3, 5], abs=0.05)
    browser.mouse("mouseWheel", *curves.at_value(10**4.5), deltaX=0, deltaY=-100, modifiers=2)
    browser.settle()
    assert curves.span() == pytest.approx([3.75, 4.75], abs=0.05)
    curves.click("Reset")
    assert curves.span() == whole

    heights = curves.evaluate("figure.view.panels[0].span")
    x, y = curves.at_value(1000)
    browser.drag((x, y), (x + 200, y - 57.5))
    assert np.ptp(curves.evaluate("figure.view.panels[0].span")) == pytest.approx(np.ptp(heights) / 4, rel=0.03)


def test_a_tooltip_finds_the_nearest_point_names_its_units_and_goes_away(browser, curves):
    for leave in [lambda: browser.mouse("mouseMoved", 5, 5), lambda: browser.press("Escape"),
                  lambda: browser.evaluate("scrollBy(0, 30)")]:
        curves.hover(1, 11, beside=(-9, -12))
        assert tip(browser).startswith("cells: 524288\nAccelerator, GB/s: 419.43\none step in f64: 1e-05 s\n")
        leave()
        browser.settle()
        assert tip(browser) == ""


def test_a_finger_shows_a_tooltip_and_zooms(granary, browser, report):
    report(*write_two_sweeps(granary.folder), width=390)
    for title in ["far.rate", "near.rate"]:
        chart = Chart(browser, title)
        browser.touch(chart.on_screen(*chart.marks()[1][-1]))
        assert tip(browser).startswith("cells: 1048576\n")
    assert browser.evaluate("document.getElementById('tip').getBoundingClientRect().right") <= 390
    heading = chart.evaluate("const {x, y} = figure.element.previousElementSibling.getBoundingClientRect(); [x, y]")
    browser.touch(heading)
    assert tip(browser) == ""
    browser.touch(*(chart.at_value(x) for x in [1e3, 1e4, 1e5]))
    assert chart.span() == pytest.approx([3, 5], abs=0.03)


def test_the_keyboard_reaches_points_zoom_and_table(browser, curves):
    browser.evaluate(f"figures[{curves.number - 1}].element.querySelector('button:last-child').focus()")
    browser.press("Tab", "ArrowRight", "ArrowRight")
    assert tip(browser).startswith("cells: 512\nCPU (2 threads), GB/s: 8\n")
    browser.press("ArrowDown", "End", "ArrowLeft")
    assert tip(browser).startswith("cells: 524288\nAccelerator")
    whole = curves.span()
    browser.press("+", "+")
    close = curves.span()
    assert np.ptp(close) == pytest.approx(np.ptp(whole) / 4) and tip(browser).startswith("cells: 524288\n")
    browser.press("ArrowLeft", shift=True)
    assert curves.span() == pytest.approx(np.array(close) - np.ptp(close) / 4)
    browser.press("0", "ArrowRight", "Tab", "Tab", "Tab", "Enter")
    assert curves.span() == whole and tip(browser) == ""
    rows = browser.rows("figure tr")
    assert rows[0] == ["series", "cells", "GB/s", "note"] and len(rows) == 1 + 11 + 2 * 13
    assert rows[1][:3] == ["CPU (2 threads)", "256", "8"]


def test_the_csv_has_what_is_in_view(granary, curves):
    curves.zoom_to(1000, 3000)
    saved = curves.save("CSV", granary.folder)
    rows = [row for row in csv.DictReader(saved.read_text().splitlines()) if row["series"] == "Accelerator"]
    assert saved.name == "near-rate-one-step.csv"
    assert [(int(row["cells"]), float(row["GB/s"])) for row in rows] == [(n, 8 * n / 1e-5 / 1e9) for n in [1024, 2048]]


def colours(browser):
    """The share of each colour in the SVG that is open."""
    shot = browser.call("Page.captureScreenshot", clip={"x": 0, "y": 0, "width": 530, "height": 330, "scale": 1})
    browser.call("Page.navigate", url="about:blank")
    return browser.evaluate(f"""(async () => {{
        const image = Object.assign(new Image(), {{src: "data:image/png;base64,{shot['data']}"}});
        await image.decode();
        const canvas = new OffscreenCanvas(530, 330).getContext("2d");
        canvas.drawImage(image, 0, 0);
        const [bytes, shares] = [canvas.getImageData(0, 0, 530, 330).data, {{}}];
        for (let k = 0; k < bytes.length; k += 4) {{
            const colour = bytes.slice(k, k + 3).join();
            shares[colour] = (shares[colour] ?? 0) + 4 / bytes.length;
        }}
        return shares;
    }})()""")


def test_a_saved_or_copied_svg_stands_alone(granary, browser, curves):
    copied = granary.folder / "copied.svg"
    copied.write_text(curves.evaluate("figure.plot.innerHTML"))
    saved = curves.save("SVG", granary.folder)
    for path in [saved, copied]:
        texts = [text.text for text in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]
        assert {"cells", "GB/s", "Accelerator"} <= set(texts) and (path == copied or "near.rate: one step" in texts)
        browser.open(path)
        shares = colours(browser)
        assert shares["255,255,255"] > 0.8 and shares.get("0,0,0", 0) < 1e-3 < shares["213,94,0"]


def test_the_page_follows_the_dark_scheme_but_prints_light_and_unfolded(granary, browser, report):
    def lightness():
        found = browser.evaluate("""[
            getComputedStyle(document.body).backgroundColor, getComputedStyle(document.body).color,
            ...["rect", "text"].map(tag => getComputedStyle(document.querySelector(".plot " + tag)).fill)]""")
        return [np.mean([int(part) for part in re.findall(r"\d+", colour)]) > 128 for colour in found]

    def printed_pages():
        return base64.b64decode(browser.call("Page.printToPDF")["data"]).count(b"/Type /Page\n")

    report(write_results(granary.folder / "a.h5", of_ranks("a.b", [1] * 300), ranks=[{}] * 300))
    assert lightness() == [True, False, True, False]
    browser.emulate(scheme="dark")
    browser.settle()
    assert lightness() == [False, True, False, True]
    browser.evaluate("addEventListener('beforeprint', () => window.paper = figures[0].drawing.theme.paper)")
    pages = printed_pages()
    assert browser.evaluate("paper") == "#ffffff" and lightness() == [False, True, False, True]
    assert browser.texts("details[open]") == [] and len(browser.texts("details")) == 2
    browser.evaluate("document.querySelectorAll('details').forEach(details => details.remove())")
    assert pages > printed_pages() + 6


def test_ticks_are_distinct_and_say_where_they_stand(browser, curves):
    random = np.random.default_rng(7)
    lows = 10 ** random.uniform(-12, 14, 2000) * np.tile([1, -1, 1, 1], 500)
    highs = lows + np.abs(lows) * 10 ** random.uniform(-10, 10, 2000) * (np.arange(2000) % 50 > 1)
    axes = browser.evaluate(f"""{np.column_stack([lows, highs]).tolist()}.map((ends, trial) => {{
        const extent = new Extent({{logarithmic: trial % 2 === 0, padding: 0.04}});
        ends.forEach(end => extent.include(end));
        const scale = new Scale(extent.axis, extent.span(), 0, 500);
        const read = text => Number(text.replace("k", "e3").replace("M", "e6").replace("G", "e9"));
        return scale.ticks(5).map(tick => [scale.place(tick.value), scale.place(read(tick.text))]);
    }})""")
    for trial, ticks in enumerate(axes):
        places, as_read = np.array(ticks).T
        assert 2 <= len(ticks) <= 11 and np.abs(places - as_read).max() < 0.1 and np.diff(places).min() > 25, trial
