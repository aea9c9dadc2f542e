"""The report, opened in a browser."""

import re
import shutil

import h5py
import numpy as np
import pytest
from browser import Browser
from result_files import rate, write_results, write_two_sweeps

NUMBER = r"-?\d+\.?\d*(?:e[-+]\d+)?"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    started = Browser(program, tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def report(granary, browser):
    """Opens the report of some files, and returns its verdict."""
    def opened(*files):
        granary.run("report", *files, "-o", "page.html")
        page = granary.folder / "page.html"
        assert page.stat().st_size < 5e6
        assert not re.search(r"[=ML ]-?(nan|inf)\b", re.sub(">[^<]*<", "><", page.read_text(encoding="utf-8")))
        browser.open(page)
        assert browser.complaints() == []
        return " ".join(browser.texts("#verdict p"))
    return opened


def numbers(marks):
    return np.array([[float(word) for word in re.findall(NUMBER, mark["tip"])] for mark in marks])


def assert_linear(values, places):
    line = np.polyfit(values, places, 1)
    assert np.abs(np.polyval(line, values) - places).max() < 0.15 and np.ptp(places) > 20
    return line


def test_the_browser_would_notice(granary, browser):
    (granary.folder / "bad.html").write_text('<img src="absent.png"><script>undefined_name</script>')
    browser.open(granary.folder / "bad.html")
    complaints = browser.complaints()
    assert "undefined_name" in str(complaints) and (granary.folder / "absent.png").as_uri() in complaints


def test_cpu_against_h100_shows_the_files_numbers(granary, browser, report):
    files = ["examples/epyc-2-cores-sweep.h5", "examples/h100-sweep.h5"]
    assert re.match(r"NVIDIA H100 80GB HBM3 is \d+ to \d+ times as fast as AMD EPYC \(2 threads\)", report(*files))
    assert browser.texts("h2") == ["Speed-ups", "Rate against size", "Rooflines", "All rates", "Provenance"]
    tips, shown = browser.texts("svg title"), 0
    for path in files:
        with h5py.File(granary.folder / path) as file:
            for name, runs in file["runs"].items():
                for a in (dict(run.attrs) for run in runs.values() if "job" in run.attrs):
                    values = [re.search(rf": {name}, size {a['size']}, (\w+|with transfers): (\S+) .* in (\S+) s", tip)
                              for tip in tips if f"{name}, size {a['size']}," in tip]
                    values = [(float(found[2]), float(found[3])) for found in values if found]
                    assert (a["value"], a["job_seconds"]) in values
                    assert a["end_to_end_seconds"] in [seconds for _, seconds in values]
                    shown += 1
    assert shown > 100
    cells = browser.evaluate("[...document.querySelectorAll('tr')].map(r => [...r.cells].map(c => c.textContent))")
    for sweep in granary.json("compare", *files)["sweeps"]:
        shares = [f"{100 * point['share']:.1f}%" for point in sweep["roofline"]]
        assert [sweep["name"], *shares, f"{100 * sweep['portability']:.1f}%"] in [
            [row[0], *row[1::3]] for row in cells]

    browser.hover("figure .series path:has(title)")
    assert browser.texts("#tip") == [tips[0]] and not browser.evaluate("document.getElementById('tip').hidden")
    assert len(browser.call("Page.printToPDF")["data"]) > 10000 and browser.complaints() == []


def test_marks_and_break_even_stand_where_their_values_say(granary, browser, report):
    verdict = report(*write_two_sweeps(granary.folder))
    assert "With transfers counted, Accelerator wins in near from 50000 cells. It loses in far at every size" in verdict
    series = browser.figure("near.rate")
    marks = [mark for curve in series for mark in curve]
    sizes, rates = np.array([re.search(r"size (\d+), [^:]*: (\S+)", mark["tip"]).groups() for mark in marks], float).T
    assert len(marks) == 11 + 2 * 13
    assert assert_linear(np.log(rates), [mark["y"] for mark in marks])[0] < 0
    line = assert_linear(np.log(sizes), [mark["x"] for mark in marks])
    chart = "document.querySelectorAll('figure')[1]"
    rules = browser.evaluate(f"[...{chart}.querySelectorAll('.rule')].map(rule => rule.getBBox().x)")
    assert rules == pytest.approx(np.polyval(line, np.log([10000, 50000])), abs=0.2)
    ticks = dict(browser.evaluate(
        f"[...{chart}.querySelectorAll('text.middle')].map(t => [t.textContent, +t.getAttribute('x')])"))
    assert [ticks["1000"], ticks["100k"]] == pytest.approx(np.polyval(line, np.log([1e3, 1e5])), abs=0.2)


def test_a_thousand_ranks_with_their_outliers(granary, browser, report):
    values = np.random.default_rng(1).normal(3000, 20, 1000)
    values[617] = 1800
    rates = [rate("stream.triad", value, rank=rank, error=float(rank == 33)) for rank, value in enumerate(values)]
    verdict = report(write_results(granary.folder / "nodes.h5", rates, ranks=[{}] * 1000))
    assert "Rank 617 on node617 is slow: it reaches 60% of" in verdict
    assert verdict.startswith("In nodes.h5, stream.triad failed verification on rank 33, host node33.")
    usual, slow, wrong = browser.figure("1000 × CPU")
    assert [len(usual), numbers(slow).tolist(), numbers(wrong).tolist()] == [998, [[617, 617, 1800]], [[33, 33]]]
    assert numbers(usual)[:, 2].tolist() == np.delete(values, [33, 617]).tolist()


def test_a_fit_shows_data_model_and_residuals(granary, browser, report):
    granary.run("fit", "-i", "examples/cooling.csv", "--columns", "minutes,celsius,error", "--model",
                "room + d*exp(-x/tau)", "--start", "room=20,d=50,tau=10", "-o", "fit.h5")
    assert report("fit.h5").startswith("The fit converged, with a chi-square of")
    x, y, sigma, model = (granary.read("fit.h5", name) for name in ["x", "y", "sigma", "model"])
    data, _, residuals = browser.figure("Data and model")
    assert numbers(data)[:, [0, 1, 3]].T.tolist() == [x.tolist(), y.tolist(), model.tolist()]
    assert numbers(residuals)[:, 0] == pytest.approx((y - model) / sigma)
    granary.run("fit", "--rows", 500, "-o", "rows.h5")
    assert "500 of 500 fits converged" in report("rows.h5")
    assert numbers(browser.figure("centre")[0])[:, 0].sum() == 500


def test_six_million_bins_become_the_asymmetry(granary, browser, report):
    x = (np.arange(6_000_000) + 0.5) * 1.5e-6
    envelope = 0.25 * np.exp(-0.3 * x)
    model = 2 * (500 * np.exp(-x / 2.1969811) * (1 + envelope * np.cos(2 * np.pi * 900 * x)) + 3)
    name = write_results(granary.folder / "run.h5", [rate("fit.bins", 1)], {"statistic": 1.0, "title": "High field"})
    with h5py.File(granary.folder / name, "a") as file:
        file.create_group("fit").attrs.update(parameters="N0,A", statistic="poisson", formula="")
        file["fit/value"] = [500, 0.25]
        group = file.create_group("sets/0")
        group.update(x=x, y=model.astype("f4"), model=model.astype("f4"))
        group.attrs.update(formula="scale * (norm * exp(-x / 2.1969811) * (1 + par2 * cos(x)) + background)",
                           statistic="poisson", skips_nonpositive=1)
        group.create_group("parameters").attrs.update(norm="N0", par2="A")
        group.create_group("constants").attrs.update(scale=2.0, background=3.0)
    report(name)
    t, amplitude = numbers(browser.figure("High field")[0])[:, :2].T
    assert 20 < len(t) < 300 and amplitude == pytest.approx(0.25 * np.exp(-0.3 * t), rel=2e-3)
    t, asymmetry = numbers(browser.figure("the first periods")[0])[:, :2].T
    assert 5 < 900 * t.max() < 8 and asymmetry == pytest.approx(0.25 * np.cos(2 * np.pi * 900 * t), abs=3e-3)


def test_a_scan_shows_its_parameters_and_the_corrected_asymmetry(granary, browser, report):
    text = (granary.folder / "examples/precession.msr").read_text()
    data = (granary.folder / "examples/precession.nemu").read_text()
    for kelvin in [5, 20, 80]:
        (granary.folder / f"t{kelvin}.msr").write_text(text.replace("RUN precession", f"RUN t{kelvin}"))
        (granary.folder / f"t{kelvin}.nemu").write_text(re.sub(r"(?m)^Temp:.*", f"Temp: {kelvin}", data))
    fits = granary.answer("fit", "t5.msr", "t20.msr", "t80.msr", "-o", "scan.h5")["files"]
    assert "3 of the scan's 3 fits converged" in report("scan.h5") and "temperature (K)" in browser.texts("text")
    [marks] = browser.figure("Rate across the scan")
    assert_linear([5, 20, 80], [mark["x"] for mark in marks])
    rates = [fit["parameters"]["Rate"] for fit in fits]
    assert numbers(marks)[:, 1:].tolist() == [[found["value"], found["error"]] for found in rates]
    p = {name: parameter["value"] for name, parameter in fits[0]["parameters"].items()}
    t, _, _, model = numbers(browser.figure("t5.msr")[0]).T
    phase = 2 * np.pi * 0.01355388094 * p["Field"] * t + np.radians(p["Phase"])
    assert abs(p["Alpha"] - 1) > 0.02
    assert model == pytest.approx(p["Asymmetry"] * np.exp(-(p["Rate"] * t) ** 2 / 2) * np.cos(phase), abs=3e-3)


def test_field_bodies_and_messages(granary, browser, report):
    granary.run("jacobi", "-i", "examples/heated-plate.h5", "--tolerance", 1e-3, "-o", "plate.h5")
    granary.run("nbody", "-i", "examples/figure-eight.h5", "-o", "orbit.h5")
    links = granary.json("pingpong", "--max-bytes", 64, "--repeat", 1, "-o", "links.h5")["results"]
    verdict = report("plate.h5", "orbit.h5", "links.h5")
    assert "plate.h5: Jacobi converged" in verdict and "no kernel's rate in common" in verdict
    assert numbers(browser.figure("The field")[0])[:, 2].tolist() == granary.read("plate.h5", "u").ravel().tolist()
    for title, name, dataset in [("Convergence", "plate.h5", "residual_history"),
                                 ("Energy", "orbit.h5", "energy_history")]:
        assert numbers(browser.figure(title)[0]).tolist() == granary.read(name, dataset).tolist()
    assert numbers(browser.figure("Positions")[0])[:, 1:].tolist() == granary.read("orbit.h5", "position").tolist()
    shown = [numbers([mark])[0, -1] for series in browser.figure("Bandwidth") for mark in series]
    assert sorted(shown) == sorted(link["value"] for link in links)


def test_correlator_and_projections(granary, browser, report):
    correlator = np.cosh(0.9 * (np.arange(16) - 8))
    report(write_results(granary.folder / "w.h5", [rate("wilson.dslash", 1)],
                         {"plaquette": 0.59, "pion_correlator": list(correlator), "iterations": [40, 41]}))
    [marks] = browser.figure("Pion correlator")
    assert numbers(marks)[:, 1].tolist() == correlator.tolist()
    assert_linear(np.log(correlator), [mark["y"] for mark in marks])

    answer = {"neg2lnL": -12.5, "converged": False, "fit_fractions": {"rho": {"value": 0.75, "error": 0.125}}}
    name = write_results(granary.folder / "a.h5", [rate("amplitude.events", 1)], answer)
    with h5py.File(granary.folder / name, "a") as file:
        group = file.create_group("projections/0")
        group.attrs["title"] = "m(<pi>)"
        group.update(edges=[1, 2, 3], data=[9, 16], data_error=[3, 4], fit=[12, 12], background=[1, 2])
    assert report(name).startswith("The amplitude fit did not converge")
    data, _, background, residuals = (numbers(series).tolist() for series in browser.figure("m(<pi>)"))
    assert (data, background, residuals) == ([[1.5, 9, 3, 12], [2.5, 16, 4, 12]], [[1.5, 1], [2.5, 2]], [[-1], [1]])
    assert "rho0.750.12" in browser.texts("tr")


def test_text_stays_text(granary, browser, report):
    nasty = "</title></svg></script>\"'><img src=x><script>a()</script>&amp;"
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
    assert browser.texts("img, b, u, s") == [] and len(browser.texts("script")) == 1


def test_many_files_stay_within_the_size(granary):
    granary.run("jacobi", "--grid", 96, 96, "--iterations", 1, "--repeat", 1, "-o", "field.h5")
    granary.run("report", *["field.h5"] * 6)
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
    assert "cannot be written" in granary.refusal("report", good, "-o", "absent/page.html", status=3)
    assert "no rate in common" in granary.run(
        "report", good, write_results(granary.folder / "b.h5", [rate("c.d", 1)])).stderr
