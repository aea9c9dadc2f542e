"""The report of each solver's answer, opened in a browser."""

import json
import re

import h5py
import musr_files
import numpy as np
import pytest
from charts import Chart, assert_linear
from result_files import rate, write_results


def test_a_fit_shows_data_model_residuals_and_correlations(granary, browser, report):
    answer = granary.answer("fit", "-i", "examples/cooling.csv", "--columns", "minutes,celsius,error", "--model",
                            "room + d*exp(-x/tau)", "--start", "room=20,d=50,tau=10", "-o", "fit.h5")
    assert report("fit.h5").startswith("The fit converged, with a chi-square of")
    x, y, sigma, model = (granary.read("fit.h5", name) for name in ["x", "y", "sigma", "model"])
    data, curve, residuals = Chart(browser, "Data and model").series()
    assert [data["x"], data["y"], data["error"], curve["y"]] == [list(x), list(y), list(sigma), list(model)]
    assert residuals["y"] == pytest.approx((y - model) / sigma)
    assert browser.texts("pre") == ["room + d*exp(-x/tau)\n"]
    errors = np.sqrt(np.diag(answer["covariance"]))
    correlations = answer["covariance"] / np.outer(errors, errors)
    assert Chart(browser, "Correlations").series()[0]["shade"] == pytest.approx(correlations.ravel())
    assert ["room", "tau", f"{correlations[0, 2]:+.3f}"] in browser.rows()

    granary.run("fit", "--rows", 500, "-o", "rows.h5")
    assert "500 of 500 fits converged" in report("rows.h5")
    assert sum(Chart(browser, "centre").series()[0]["y"]) == 500


def test_a_musr_fit_shows_its_theory_units_plot_range_and_fourier_spectrum(granary, browser, report):
    text = (granary.folder / "examples/precession.msr").read_text().replace("RUN precession", "RUN examples/precession")
    (granary.folder / "a.msr").write_text(text.replace("range    0   8", "range 1 3 -0.3 0.4"))
    for flags in [[], ["--fourier-units", "gauss"]]:
        field = granary.answer("fit", "a.msr", "-o", "fit.h5", *flags)["parameters"]["Field"]
        report("fit.h5")
        data, _ = Chart(browser, "Fourier spectrum").series()
        assert data["x"][np.argmax(data["y"])] == pytest.approx(100 if flags else 1.355, rel=0.02)
        assert ("field (Gauss)" if flags else "frequency (MHz)") in browser.texts("text")
    assert "× TFieldCos(Phase, fun1)\nfun1 = gamma_mu * Field" in browser.texts("pre")[0]
    [row] = [row for row in browser.rows() if row[0] == "Field" and "G" in row]
    assert row[1:3] == [f"{field['value']:.3f}", f"{field['error']:.3f}"]
    chart = Chart(browser, "Simulated precession")
    assert chart.span() == [1, 3] and chart.evaluate("figure.view.panels[0].span") == [-0.3, 0.4]
    x = granary.read("fit.h5", "sets/0/x")
    assert chart.series()[0]["x"] == pytest.approx(x[(x >= 1) & (x <= 3)], abs=1e-8)


def test_beta_nmr_is_drawn_in_seconds_and_hertz(granary, browser, report):
    (granary.folder / "run.mdu").write_bytes(musr_files.mdu(musr_files.simulated()))
    run = "fittype 5\nalpha 3\nforward 1 3\nbackward 2 4\ndata 110 2900 114 2904\n" \
          "background 10 90 10 90\nfit 0.02 2\npacking 10"
    (granary.folder / "a.msr").write_text(
        musr_files.msr(run=run, parameters="1 Asy 0.1 0.01\n2 Rate 1 0\n3 Alpha 1 0", theory="a 1\nse 2", functions=""))
    granary.run("fit", "a.msr", "--fourier", "-o", "fit.h5")
    report("fit.h5")
    assert {"time (s)", "asymmetry", "frequency (Hz)"} <= set(browser.texts("text")) and "1/s" in browser.texts("td")


def test_two_solves_on_one_machine_are_not_raced(granary, browser, report):
    for name, end in [("all.h5", 800), ("part.h5", 700)]:
        granary.run("fit", "-i", "examples/spectrum.h5", "--model", "h*gauss(x,m,s) + b", "--range", f":{end}",
                    "--start", "h=100,m=660,s=10,b=10", "-o", name)
    verdict = report("all.h5", "part.h5")
    assert verdict.count("The fit converged") == 2 and "fit.bins" not in verdict
    assert "Speed-ups" not in browser.texts("h2")


def write_fit(granary, datasets, statistic):
    name = write_results(granary.folder / "run.h5", [rate("fit.bins", 1)], {"statistic": 1.0, "title": "The run"})
    with h5py.File(granary.folder / name, "a") as file:
        file.create_group("fit").attrs.update(parameters="N0,A", statistic=statistic, formula="")
        file["fit/value"] = [500, 0.25]
        file.create_group("sets/0").update(datasets)
    return name


def zoom_to_single_bins(chart, x):
    for _ in range(12):
        low, high = chart.span()
        if "single" in chart.note():
            return chart.series()
        chart.zoom_to(max(low, x - (high - low) / 30), min(high, x + (high - low) / 30))
    raise AssertionError(chart.note())


def test_six_million_bins_become_the_asymmetry_and_zoom_down_to_single_ones(granary, browser, report):
    x = (np.arange(6_000_000) + 0.5) * 1.5e-6
    decay = 2 * 500 * np.exp(-x / 2.1969811)
    asymmetry = 0.25 * np.exp(-0.3 * x) * np.cos(2 * np.pi * 900 * x)
    model = decay * (1 + asymmetry) + 6
    counts = np.random.default_rng(1).poisson(model)
    name = write_fit(granary, {"x": x, "y": counts.astype("i2"), "model": model.astype("f4")}, "poisson")
    with h5py.File(granary.folder / name, "a") as file:
        group = file["sets/0"]
        group.attrs.update(formula="scale * (norm * exp(-x / 2.1969811) * (1 + par2 * cos(x)) + background)",
                           statistic="poisson", skips_nonpositive=1)
        group.create_group("parameters").attrs.update(norm="N0", par2="A")
        group.create_group("constants").attrs.update(scale=2.0, background=3.0)
    report(name)
    size = (granary.folder / "page.html").stat().st_size
    stated = re.search(r"This page has ([\d.]+) MB, and may have up to 25 MB", browser.texts("footer")[0])
    assert float(stated[1]) == pytest.approx(size / 1e6, abs=0.06) and size < 25e6
    t, first = (np.array(Chart(browser, "the first periods").series()[1][key]) for key in "xy")
    assert 5 < 900 * t.max() < 8 and first == pytest.approx(0.25 * np.cos(2 * np.pi * 900 * t), abs=3e-3)

    chart = Chart(browser, "The run")
    for _ in ["the whole", "a stretch of 360 periods"]:
        data, curve, _ = chart.series()
        envelope = 0.25 * np.exp(-0.3 * np.array(curve["x"]))
        assert 20 < len(envelope) < 300 and curve["y"] == pytest.approx(envelope, rel=5e-3)
        assert 0.6 < np.std((data["y"] - envelope) / data["error"]) < 1.4
        chart.zoom_to(4.8, 5.2)
    data, curve, _ = zoom_to_single_bins(chart, 5)
    first = round(data["x"][0] / 1.5e-6 - 0.5)
    own = slice(first, first + len(data["x"]))
    sigma = np.sqrt(model[own]) / decay[own]
    assert len(sigma) > 10 and data["x"] == pytest.approx(x[own], abs=1e-9)
    assert np.abs((data["y"] - ((counts[own] - 6) / decay[own] - 1)) / sigma).max() < 1 / 30
    assert data["error"] == pytest.approx(sigma, rel=0.01) and curve["y"] == pytest.approx(asymmetry[own], abs=3e-4)


def test_counts_stay_exact_and_bins_are_merged_to_keep_a_smaller_limit(granary, browser, report):
    x = np.arange(100_000.0)
    model = 3 + 1e6 * np.exp(-((x - 4e4) / 3e3) ** 2)
    counts = np.random.default_rng(2).poisson(model)
    name = write_fit(granary, {"x": x, "y": counts, "model": model}, "poisson")
    report(name)
    data = zoom_to_single_bins(Chart(browser, "The run"), 40960)[0]
    assert len(data["x"]) > 10 and data["y"] == counts[np.array(data["x"], int)].tolist()

    report(name, "--max-size", 5.03)
    chart = Chart(browser, "The run")
    merged = int(re.search(r"Zooming ends at means of (\d+)", chart.note())[1])
    chart.zoom_to(39000, 42000)
    chart.zoom_to(40000, 40300)
    data = chart.series()[0]
    means = counts[:len(x) // merged * merged].reshape(-1, merged).mean(axis=1)
    assert data["y"] == pytest.approx(means[np.array(data["x"], int) // merged], abs=max(data["error"]) / 30)
    assert 0 < chart.evaluate("figure.allBins.script.textContent.length") <= 30000


def test_uneven_points_of_any_size_survive_their_packing(granary, browser, report):
    random = np.random.default_rng(3)
    x = np.cumsum(random.exponential(1e-9, 5000)) + 1
    model = -1e-20 * np.exp(np.linspace(0, 9, 5000))
    sigma = np.abs(model) * random.uniform(0.01, 1, 5000)
    y = random.normal(model, sigma)
    report(write_fit(granary, {"x": x, "y": y, "sigma": sigma, "model": model}, "chi2"))
    data, curve, _ = zoom_to_single_bins(Chart(browser, "The run"), x[4096])
    first = np.abs(x - data["x"][0]).argmin()
    own = slice(first, first + len(data["x"]))
    assert own.start < 4096 < own.stop and data["x"] == pytest.approx(x[own], abs=1e-14, rel=0)
    for shown, stored in [(data["y"], y), (data["error"], sigma), (curve["y"], model)]:
        assert np.abs((shown - stored[own]) / sigma[own]).max() < 1e-6


def test_a_scan_shows_its_parameters_its_failures_and_the_corrected_asymmetry(granary, browser, report):
    text = (granary.folder / "examples/precession.msr").read_text()
    data = (granary.folder / "examples/precession.nemu").read_text()
    for kelvin in [5, 20, 40, 60, 80]:
        (granary.folder / f"t{kelvin}.msr").write_text(text.replace("RUN precession", f"RUN t{kelvin}"))
        (granary.folder / f"t{kelvin}.nemu").write_text(re.sub(r"(?m)^Temp:.*", f"Temp: {kelvin}", data))
    (granary.folder / "t60.nemu").unlink()
    answer = granary.answer("fit", *(f"t{kelvin}.msr" for kelvin in [5, 20, 40, 60, 80]), "-o", "scan.h5", status=2)
    answer["files"][2].update(converged=False, failure="it ran away", parameters={"Rate": {"value": 1e6}})
    with h5py.File(granary.folder / "scan.h5", "a") as file:
        file.attrs["answer"] = json.dumps(answer)
    fits = [fit for fit in answer["files"] if "failure" not in fit]
    assert "3 of the scan's 5 fits converged" in report("scan.h5")
    assert {"temperature (K)", "Rate (1/µs)", "failed", "t60.msr failed"} <= set(browser.texts("text"))
    chart = Chart(browser, "Rate across the scan")
    sound, failed = chart.series()
    [rule] = chart.boxes(".rule")
    assert_linear([5, 20, 80, 40, 60], [*(x for marks in chart.marks() for x, _ in marks), rule["x"]])
    rates = [fit["parameters"]["Rate"] for fit in fits]
    assert [sound["y"], sound["error"]] == [[found[key] for found in rates] for key in ["value", "error"]]
    assert failed["tips"][0].startswith("t40.msr: ") and chart.evaluate("figure.view.panels[0].span")[1] < 0.32
    p = {name: parameter["value"] for name, parameter in fits[0]["parameters"].items()}
    t, model = (np.array(Chart(browser, "t5.msr").series()[1][key]) for key in "xy")
    phase = 2 * np.pi * 0.01355388094 * p["Field"] * t + np.radians(p["Phase"])
    assert abs(p["Alpha"] - 1) > 0.02
    assert model == pytest.approx(p["Asymmetry"] * np.exp(-(p["Rate"] * t) ** 2 / 2) * np.cos(phase), abs=3e-3)


def pairs(series):
    return [list(pair) for pair in zip(series["x"], series["y"])]


@pytest.mark.parametrize("solver, sentence", [("jacobi", "Jacobi converged"), ("poisson", "Poisson solve converged")])
def test_a_field_and_its_convergence(granary, browser, report, solver, sentence):
    granary.run(solver, "-i", "examples/heated-plate.h5", "--tolerance", 1e-3, "-o", "plate.h5")
    assert sentence in report("plate.h5")
    assert Chart(browser, "The field").series()[0]["shade"] == granary.read("plate.h5", "u").ravel().tolist()
    assert pairs(Chart(browser, "Convergence").series()[0]) == granary.read("plate.h5", "residual_history").tolist()


def test_orbits_the_largest_energy_error_and_messages(granary, browser, report):
    answer = granary.answer("nbody", "-i", "examples/figure-eight.h5", "--time", 6, "--snapshot-every", 0.05,
                            "-o", "orbit.h5")
    with h5py.File(granary.folder / "orbit.h5", "a") as file:
        history = np.column_stack([np.linspace(0, 6, 5001), np.full(5001, answer["energy_start"])])
        history[1234, 1] *= 1.25
        potential = answer["energy_end"] - np.sum(file["mass"][()] @ file["velocity"][()] ** 2) / 2
        largest = 0.25 * answer["energy_start"] / min(answer["energy_start"], potential / 2)
        del file["energy_history"]
        file["energy_history"] = history
    links = granary.json("pingpong", "--max-bytes", 64, "--repeat", 1, "-o", "links.h5")["results"]
    verdict = report("orbit.h5", "links.h5")
    assert f"largest relative error of the energy was {largest:.2g}, at the time 1.4808. The last was 0." in verdict
    assert "no kernel's rate in common" in verdict
    assert min(Chart(browser, "Energy").series()[0]["y"]) == pytest.approx(-largest)
    paths = granary.read("orbit.h5", "snapshots/position")[:, :, :2].transpose(1, 0, 2)
    assert [pairs(orbit) for orbit in Chart(browser, "Orbits").series()] == paths.tolist()
    assert pairs(Chart(browser, "Positions").series()[0]) == granary.read("orbit.h5", "position")[:, :2].tolist()
    shown = [value for series in Chart(browser, "Bandwidth").series() for value in series["y"]]
    assert sorted(shown) == sorted(link["value"] for link in links)


@pytest.mark.parametrize("speed, drift", [(0.5**0.5, 0), (0.4, 30)], ids=["zero energy", "a fast centre of mass"])
def test_the_last_energy_error_is_the_runs(granary, browser, report, speed, drift):
    name = granary.write(mass=[1, 1], position=[[1, 0, 0], [-1, 0, 0]],
                         velocity=[[0, speed, drift], [0, -speed, drift]])
    answer = granary.answer("nbody", "-i", name, "--steps", 100, "--dt", 0.02, "-o", "pair.h5")
    assert f"The last was {answer['energy_error']:.2g}." in report("pair.h5")
    assert abs(Chart(browser, "Energy").series()[0]["y"][-1]) == pytest.approx(answer["energy_error"], rel=1e-5)


def test_propagators_and_effective_masses(granary, browser, report):
    def state(mass):
        return list(np.cosh(mass * (np.arange(16) - 8)))

    quark = {"name": "light", "action": "clover", "mass": 0.05, "solver": "cg", "precision": "f32", "tolerance": 1e-8,
             "ending": "converged", "iterations": [40, 41], "residuals": [3e-9, 7e-9], "pion_correlator": state(0.9)}
    mesons = {"first": "u", "second": "d", "momenta": [[1, 0, 0], [0, 0, 0]],
              "re": [[state(2), state(0.1 * gamma)] for gamma in range(16)]}
    baryons = {"first": "u", "second": "u", "momenta": [[0, 0, 0]],
               "re": [[list(np.exp(-(1 + 0.1 * number) * np.arange(16)))] for number in range(17)]}
    answer = {"plaquette": 0.59, "pion_correlator": state(0.9), "propagators": [quark], "mesons": [mesons],
              "baryons": [baryons]}
    report(write_results(granary.folder / "w.h5", [rate("wilson.dslash", 1)], answer))
    assert ["light", "clover", "0.05", "cg", "f32", "1e-08", "7e-09", "41", "converged"] in browser.rows()
    assert_linear(np.log(state(0.9)), [y for _, y in Chart(browser, "Pion correlator").marks()[0]])
    masses = [*Chart(browser, "Effective mass of the pion").series(), *Chart(browser, "of mesons").series()]
    assert [series["y"] for series in masses] == [pytest.approx([mass] * 14) for mass in [0.9, 1.5, 0.1]]
    assert {series["name"]: series["y"] for series in Chart(browser, "of baryons").series()} == {
        "nucleon (u)": pytest.approx([1] * 8), "delta (u)": pytest.approx([1.2] * 8)}
    assert Chart(browser, "Residual").series()[0]["y"] == quark["residuals"]


def test_projections(granary, browser, report):
    answer = {"neg2lnL": -12.5, "converged": False, "fit_fractions": {"rho": {"value": 0.75, "error": 0.125}}}
    name = write_results(granary.folder / "a.h5", [rate("amplitude.events", 1)], answer)
    with h5py.File(granary.folder / name, "a") as file:
        group = file.create_group("projections/0")
        group.attrs["title"] = "m(<pi>)"
        group.update(edges=[1, 2, 3], data=[9, 16], data_error=[3, 4], fit=[12, 12], background=[1, 2])
    assert report(name).startswith("The amplitude fit did not converge")
    data, _, background, residuals = Chart(browser, "m(<pi>)").series()
    assert (pairs(data), background["y"], residuals["y"]) == ([[1.5, 9], [2.5, 16]], [1, 2, 2], [-1, 1])
    assert "rho0.750.12" in browser.texts("tr")


def test_failed_bins_and_scan_points_are_crosses(granary, browser, report):
    def of_bin(low, converged):
        return {"cfg": f"{low}.cfg", "mass_low": low, "mass_high": low + 1, "converged": converged, "neg2lnL": 0,
                "intensities": {"total": {"value": 150.747567544, "error": 0}}}

    report(write_results(granary.folder / "b.h5", [rate("amplitude.events", 1)],
                         {"cfgs": [of_bin(1, True), of_bin(2, False), of_bin(3, True)]}))
    chart = Chart(browser, "Intensity: total")
    assert [series["x"] for series in chart.series()] == [[1.5, 3.5], [2.5]] and len(chart.marks()[1]) == 1
    assert ["1.cfg", "1.000", "2.000", "0.000", "", "150.7", "0.0"] in browser.rows()

    points = [{"value": k, "neg2lnL": (k - 2)**2, "converged": k != 3} for k in range(5)]
    report(write_results(granary.folder / "s.h5", [rate("amplitude.events", 1)],
                         {"neg2lnL": 0, "scan": {"parameter": "m", "points": points}}))
    assert list(map(pairs, Chart(browser, "Scan of m").series())) == [[[0, 4], [1, 1], [2, 0], [4, 4]], [[3, 1]]]


def test_a_check_shows_nodes_ranks_links_and_sensors(granary, planted, browser, report):
    record = planted(nodes="a,b,c", fault="slow", rank=1, factor=2).json(
        "check", "--size", "small", "--repeat", 1, "--memory-share", 0.001, "--duration", 0.1, "-o", "check.h5",
        ranks=3, status=1, env=granary.stand_in())
    assert report("check.h5").startswith("Failed: " + record["failures"][0])
    rows = browser.rows()
    assert all([node["host"], node["status"], "; ".join(node["reasons"])] in rows for node in record["answer"]["nodes"])
    assert {tip.split(":")[0] for tip in Chart(browser, "3 × ").series()[1]["tips"]} == {"rank 1 on b"}
    header = next(row for row in rows if "stream.triad (GB/s)" in row)
    triads = [float(row[header.index("stream.triad (GB/s)")]) for row in rows[rows.index(header) + 1:][:3]]
    assert triads == pytest.approx([r["value"] for r in record["results"] if r["name"] == "stream.triad"], rel=1e-3)

    with h5py.File(granary.folder / "check.h5") as file:
        for title, dataset in [("Bandwidth of each link", "bandwidth"), ("Latency", "microseconds")]:
            [tiles] = Chart(browser, title).series()
            assert {(x, y): shade for x, y, shade in zip(tiles["x"], tiles["y"], tiles["shade"]) if x < y} == {
                tuple(sorted(ranks)): value for ranks, value in zip(file["links/ranks"], file["links"][dataset])}
        for title, dataset in [("Clock", "clock_mhz"), ("Temperature", "celsius"), ("Power", "watts")]:
            stored = [row[np.isfinite(row)].tolist() for row in file["telemetry"][dataset]]
            assert [series["y"] for series in Chart(browser, title).series()] == stored and all(stored)


def test_of_many_ranks_the_hottest_and_the_slowest_have_their_sensors_drawn(granary, browser, report):
    name = write_results(granary.folder / "burn.h5", [rate("a.b", 1)], ranks=[{}] * 40)
    clocks, celsius = np.full((2, 40, 30), [[[1900.0]], [[60.0]]])
    clocks[31, 20:], celsius[17] = 900, 88
    with h5py.File(granary.folder / name, "a") as file:
        file.create_group("telemetry").update({
            "seconds": np.tile(np.arange(30), (40, 1)), "clock_mhz": clocks, "celsius": celsius,
            "summary/clock_mhz_mean": clocks.mean(axis=1), "summary/celsius_max": celsius.max(axis=1)})
    report(name)
    drawn = {series["name"]: series["y"] for series in Chart(browser, "Clock").series()}
    assert len(drawn) == 6 and drawn["rank 31 on node31"] == clocks[31].tolist() and "rank 17 on node17" in drawn
