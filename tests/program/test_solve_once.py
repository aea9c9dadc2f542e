"""With a user's input, a command solves the problem once and takes its rate from that solve."""

import csv
import re

import numpy as np
import pytest

PEAK = ["--model", "h*gauss(x,m,s) + b", "--start", "h=100,m=660,s=10,b=10"]


def launches(granary, label, *words):
    """The result, and how often the kernels with this in their label ran."""
    result = granary.json(*words, "--no-tune", "--profile", "profile.csv")
    with open(granary.folder / "profile.csv") as file:
        return result, sum(int(row["calls"]) for row in csv.DictReader(file) if label in row["label"])


@pytest.mark.parametrize("words", [
    ["lu", "-i", "examples/springs.mtx"],
    ["nbody", "-i", "examples/figure-eight.h5"],
    ["jacobi", "-i", "examples/heated-plate.h5", "--iterations", 50],
    ["fft", "-i", "field.h5"],
    ["fit", "-i", "examples/spectrum.h5", *PEAK],
    ["fit", "-i", "rows.h5", *PEAK],
    ["fit", "examples/precession.msr"],
    ["wilson", "-i", "examples/propagator.ini.xml"],
    ["amplitude", "-c", "examples/dalitz.cfg"]], ids=lambda words: f"{words[0]}-{words[min(2, len(words) - 1)]}")
def test_only_repeat_asks_for_more_work(granary, words):
    granary.write("field.h5", data=np.arange(24.0).reshape(2, 3, 4))
    spectrum = "examples/spectrum.h5"
    granary.write("rows.h5", counts=[granary.read(spectrum, "counts")] * 3, edges=granary.read(spectrum, "edges"))
    once, few = launches(granary, "", *words)
    thrice, many = launches(granary, "", *words, "--repeat", 3)
    assert {len(rate["seconds"]) for rate in once["results"]} == {1}
    assert {len(rate["seconds"]) for rate in thrice["results"]} == {3}
    assert all(rate["value"] > 0 for rate in once["results"])
    assert few < many


def test_wilson_applies_its_operator_only_as_the_solver_needs(granary):
    result, hops = launches(granary, "wilson::dslash", "wilson", "-i", "examples/propagator.ini.xml", "--solver",
                            "bicgstab", "--precision", "f64")
    iterations = sum(max(propagator["iterations"]) for propagator in result["answer"]["propagators"])
    # Four hops an iteration for the twelve columns together, and a few for their true residuals.
    assert 4 * iterations < hops < 4 * iterations + 40 < 8 * iterations
    assert result["results"][1]["seconds"] == [result["answer"]["propagators"][0]["seconds"]]


def test_rows_are_fitted_in_one_launch(granary):
    x = np.arange(10.0)
    name = granary.write(x=x, y=[2 * x + np.cos(x), 3 * x + np.sin(x)])
    assert launches(granary, "fit::rows", "fit", "-i", name, "--model", "a*x", "--start", "a=1")[1] == 1


def test_a_single_sample_shows_no_spread(granary):
    assert re.search(r"GFLOP/s +- +12 ", granary.run("lu", "-i", "examples/springs.mtx").stdout)
    assert re.search(r"GFLOP/s +[\d.]+% +12 ", granary.run("lu", "-i", "examples/springs.mtx", "--repeat", 2).stdout)
