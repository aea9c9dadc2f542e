"""The report of benchmarks, opened in a browser: what it says, and that it is what the runs said."""

import re
import shutil

import h5py
import numpy as np
import pytest
from charts import Chart, assert_linear
from result_files import of_ranks, rate, swept, write_results, write_two_sweeps

SWEEPS = ["examples/xeon-16-cores-sweep.h5", "examples/h100-sweep.h5"]


def test_the_browser_would_notice(granary, browser):
    (granary.folder / "bad.html").write_text('<img src="absent.png"><script>undefined_name</script>')
    browser.open(granary.folder / "bad.html")
    complaints = browser.complaints()
    assert "undefined_name" in str(complaints) and (granary.folder / "absent.png").as_uri() in complaints


def test_cpu_against_h100_leads_with_a_table_and_shows_the_files_numbers(granary, browser, report):
    verdict = report(*SWEEPS, "--price-per-hour", "1,4")
    record = granary.json("compare", *SWEEPS)
    plateaus = {sweep["name"].split(".")[0]: sweep["plateau"][1] for sweep in record["sweeps"]}
    base, other = map(re.escape, record["machines"])
    found = re.match(rf"{other} is ([\d.]+) to ([\d.]+) times as fast as {base}", verdict)
    speedups = [plateau["speedup"] for plateau in plateaus.values()]
    assert [float(found[1]), float(found[2])] == pytest.approx([min(speedups), max(speedups)], rel=0.05)
    header, *rows = browser.rows("#verdict tr")
    assert header[:4] == ["kernel", "data in place", "pinned copies", "pageable copies"]
    assert [row[0] for row in rows] == list(plateaus) and "^3" in str(rows)
    for row in rows:
        wanted = [plateaus[row[0]][f"speedup{how}"] for how in ["", "_with_pinned_transfers", "_with_transfers"]]
        shown = [float(row[column][:-1]) for column in [1, 2, 3, header.index("for the price")]]
        assert shown == pytest.approx([*wanted, wanted[0] / 4], rel=0.05)

    cells = browser.rows()
    with h5py.File(granary.folder / SWEEPS[1]) as file:
        for sweep in record["sweeps"]:
            runs = sorted((dict(run.attrs) for run in file["runs"][sweep["name"]].values()), key=lambda a: a["order"])
            _, in_place, _, pageable = Chart(browser, sweep["name"]).series()
            assert in_place["y"] == [a["value"] for a in runs]
            assert pageable["y"] == pytest.approx(
                [a["value"] * a["job_seconds"] / a["end_to_end_seconds"] for a in runs])
            shares = [f"{100 * point['share']:.1f}%" for point in sweep["roofline"]]
            assert [sweep["name"], *shares, f"{100 * sweep['portability']:.1f}%"] in [[r[0], *r[1::3]] for r in cells]


def test_marks_ticks_and_break_even_stand_where_their_values_say(granary, browser, report):
    report(*write_two_sweeps(granary.folder))
    assert ["near", "105x", "21.0x", "10,000 cells", "2^18", "2^20, rising"] in browser.rows("#verdict tr")
    chart = Chart(browser, "near.rate")
    cpu, gpu, _ = chart.series()
    places = np.array(chart.marks()[0] + chart.marks()[1])
    assert len(places) == 11 + 13 and assert_linear(np.log(cpu["y"] + gpu["y"]), places[:, 1])[0] < 0
    line = assert_linear(np.log(cpu["x"] + gpu["x"]), places[:, 0])
    rules = [box["x"] for box in chart.boxes(".rule")]
    assert rules == pytest.approx(np.polyval(line, np.log([10000, 50000])), abs=0.2)
    ticks = {box["text"]: box["x"] + box["width"] / 2 for box in chart.boxes(".tick-x")}
    assert [ticks["1000"], ticks["100k"]] == pytest.approx(np.polyval(line, np.log([1e3, 1e5])), abs=0.6)


@pytest.mark.parametrize("width", [390, 1280])
def test_break_even_labels_hang_from_their_own_lines(granary, browser, report, width):
    """Three lines lie close together: at the left edge, in the middle, and at the right edge."""
    even = {"left.rate": 300, "middle.rate": 8000, "right.rate": 200_000}
    sizes = [2**k for k in range(8, 19)]
    cpu = [swept(name, n, n * 1e-9) for name in even for n in sizes]
    gpu = [swept(name, n, at * 1e-9, at * 2e-10) for name, at in even.items() for n in sizes]
    pinned = {name: {n: at * 1e-10 for n in sizes} for name, at in even.items()}
    report(write_results(granary.folder / "cpu.h5", cpu),
           write_results(granary.folder / "gpu.h5", gpu, {"pinned_transfer_seconds": pinned}), width=width)
    for name in even:
        chart = Chart(browser, name)
        rules = dict(zip(chart.evaluate("figure.chart.panels[0].rules.map(rule => rule.label)"), chart.boxes(".rule")))
        assert sorted(rules, key=lambda text: rules[text]["x"]) == list(rules) and len(chart.boxes(".flag")) == 3
        for flag in chart.boxes(".flag"):
            left, right, middle = flag["x"], flag["x"] + flag["width"], flag["y"] + flag["height"] / 2
            beside = [text for text, rule in rules.items() if rule["y"] < middle and left - 6 < rule["x"] < right + 6]
            assert max(beside, key=lambda text: rules[text]["y"]) == flag["text"]
            assert not any(left < rules[text]["x"] < right for text in beside)


def assert_repeats(browser, record):
    """The page has the run's warnings, failures and ranks, and no others."""
    sentences = browser.texts("section p")
    for key, start in [("warnings", "Warning: "), ("failures", "Failed: ")]:
        assert [text.removeprefix(start) for text in sentences if text.startswith(start)] == record[key]
    verdict = record["answer"]["verdict"]
    assert [text for text in sentences if text.startswith("Verdict: ")] == verdict["lines"]
    chart = Chart(browser, " × ")
    rates = chart.evaluate("figure.chart.panels[0].y.categories")
    for key, series in zip(["slow", "failed"], chart.series()[1:]):
        marked = {(rates[round(y)], int(tip.split()[1])) for y, tip in zip(series["y"], series.get("tips", []))}
        assert marked == {(entry["name"], entry["rank"]) for entry in verdict[key]}


@pytest.mark.parametrize("fault, status", [
    ({"fault": "slow"}, 0),
    ({"fault": "flipped_bit", "array": "granary::stream::a", "kernel": "stream::triad", "bit": 30}, 1)])
def test_the_page_says_what_the_run_said(granary, planted, browser, report, fault, status):
    record = planted(nodes="a,b,c", rank=1, **fault).json(
        "run", "--size", "small", "--only", "stream", "--repeat", 1, "-o", "run.h5", ranks=3, status=status)
    assert record["failures" if status else "warnings"]
    report("run.h5")
    assert_repeats(browser, record)


def test_ranks_that_the_run_cleared_are_not_accused(granary, browser, report):
    """Each rank was disturbed once, in another rate, and was sound when the run measured it again."""
    rates = [each for k in range(4) for each in of_ranks(f"a.r{k}", [30 if rank == k else 100 for rank in range(4)])]
    verdict = {"failed": [], "slow": [], "lines": ["Verdict: all 4 ranks are verified, and none is clearly slower."]}
    name = write_results(granary.folder / "run.h5", rates, {"kernels": {}, "verdict": verdict}, ranks=[{}] * 4)
    with h5py.File(granary.folder / name, "a") as file:
        file.attrs.update(solved_input=0, failures="", advice="", warnings="\n".join(f"w{k}" for k in range(30)))
    assert report(name).startswith(verdict["lines"][0]) and browser.texts(".bad") == []
    assert_repeats(browser, granary.json("show", name))
    assert ["2", "node2", "100.0", "100.0", "30.00", "100.0"] in browser.rows()


def test_spread_is_the_same_on_the_terminal_and_the_page(granary, browser, report):
    rates = [rate("a.samples", 1, seconds=[0.98, 1, 4.4]), *(rate("a.rounds", value) for value in [100, 50, 200])]
    name = write_results(granary.folder / "a.h5", rates)
    report(name)
    for text in [granary.run("show", name).stdout, granary.run("compare", name, name).stdout,
                 "\n".join(map(" ".join, browser.rows()))]:
        assert re.findall(r"a\.\w+ .*? ([\d.]+)%", text) == ["342.0", "150.0"]


def test_a_thousand_ranks_with_their_outliers(granary, browser, report):
    values = np.random.default_rng(1).normal(3000, 20, 1000)
    values[617] = 1800
    rates = [rate("stream.triad", value, rank=rank, error=float(rank == 33)) for rank, value in enumerate(values)]
    answer = {"kernels": {}, "verdict": {"slow": [{"name": "stream.triad", "rank": 617, "ratio": 0.6}]}}
    verdict = report(write_results(granary.folder / "nodes.h5", rates, answer, ranks=[{}] * 1000))
    assert verdict.startswith("In nodes.h5, stream.triad failed verification on rank 33, host node33.")
    usual, slow, wrong = Chart(browser, "1000 × CPU").series()
    assert [slow["tips"], wrong["tips"]] == [["rank 617 on node617: 1800 GB/s"], ["rank 33 on node33"]]
    assert usual["x"] == pytest.approx(100 * np.delete(values, [33, 617]) / np.median(np.delete(values, 33)))
    assert ["617", "node617", "stream.triad", "slow: 60% of its peers' rate"] in browser.rows()


def test_text_stays_text(granary, browser, report):
    nasty = "</title></svg></script>\"'><img src=x><script>a()</script>&amp;<!--"
    cpu, gpu = write_two_sweeps(granary.folder)
    with h5py.File(granary.folder / gpu, "a") as file:
        file["provenance/ranks/0"].attrs.update(host=nasty, device=nasty)
        file["provenance"].attrs.update({"command_line": nasty, "time": np.bytes_(b"\xff\xfe<"), nasty: "key"})
        file.attrs["answer"] = '{"parameters": {"<b>": {"value": "<i>"}}, "files": [1, {"title": "<u>"}], "<s>": 1}'
    with h5py.File(granary.folder / cpu, "a") as file:
        for run in file["runs/near.rate"].values():
            run.attrs.update(unit=nasty, job=nasty, counted=nasty)
    shutil.move(granary.folder / gpu, granary.folder / "<b>.h5")
    report(cpu, "<b>.h5")
    assert nasty in browser.texts("td") and f"near.rate: {nasty}" in browser.texts("h3")
    assert browser.texts("img, b, u, s") == [] and len(browser.texts("script:not([type])")) == 1
    chart = Chart(browser, "near.rate")
    chart.click("Table")
    chart.hover(1, 3)
    assert f"{nasty}: 2048" in browser.texts("#tip")[0] and nasty in browser.texts("figure th")
    assert browser.texts("img") == [] and "<img" not in chart.save("SVG", granary.folder).read_text()


def test_a_saved_table_runs_no_formula(granary, browser, report):
    points = [swept("a.b", n, 1, job='@SUM(1;2),"x"', counted="=1+1", unit="-2+3") for n in (1, 2)]
    report(write_results(granary.folder / "a.h5", points, ranks=[{"device": "+cmd", "uuid": "GPU-1"}]))
    assert Chart(browser, "a.b").save("CSV", granary.folder).read_text().splitlines()[:2] == [
        "'=1+1,\"'+cmd, -2+3\",\"'+cmd, note\"", '1,8e-9,"\'@SUM(1;2),""x"" in f64: 1 s"']


def test_many_files_stay_within_the_size(granary):
    granary.run("jacobi", "--grid", 200, 200, "--iterations", 1, "--repeat", 1, "--no-tune", "-o", "field.h5")
    granary.run("report", *["field.h5"] * 9)
    page = (granary.folder / "report.html").read_text()
    assert 3e6 < len(page.encode()) < 5e6 and "left out, to keep this page small" in page


def test_bad_files_are_refused_and_nothing_is_lost(granary):
    good = write_results(granary.folder / "a.h5", [rate("a.b", 1)])
    later = write_results(granary.folder / "later.h5", version=3)
    (granary.folder / "report.html").write_text("older")
    for command in ["report", "compare"]:
        assert "later.h5: the file has format version 3" in granary.refusal(command, good, later)
    assert "not a result of granary's" in granary.refusal("report", "examples/spectrum.h5", ranks=2)
    assert "at most 200" in granary.refusal("report", *[good] * 201)
    assert (granary.folder / "report.html").read_text() == "older"
    for output in [good, later]:
        assert "would replace" in granary.refusal("report", good, "-o", output)
    (granary.folder / "in.xml").write_text("<chroma/>")
    assert "would replace" in granary.refusal("report", good, "-o", "in.xml")
    assert granary.refusal("report", "in.xml").endswith("run the command with -o FILE.h5")
    assert "--max-size" in granary.refusal("report", good, "--max-size", 1)
    assert "cannot be written" in granary.refusal("report", good, "-o", "absent/page.html", status=3)
    assert "no rate in common" in granary.run(
        "report", good, write_results(granary.folder / "b.h5", [rate("c.d", 1)])).stderr
