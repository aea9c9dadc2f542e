"""A fit for each row of /counts."""

import csv

import numpy as np
import pytest

EDGES = np.arange(41.0)
X = EDGES[:-1] + 0.5
PEAK = ["--model", "h*gauss(x,m,s) + b", "--start", "h=80,s=2.5,b=4"]


def peaks(centres):
    return np.random.default_rng(1).poisson(100 * np.exp(-((X - np.array(centres)[:, None]) ** 2) / 8) + 5)


def test_rows_start_from_their_own_values_and_an_output_continues(granary):
    centres = np.linspace(6, 34, 50)
    granary.write(counts=peaks(centres), edges=EDGES, **{"start/m": centres.round()})
    answer = granary.answer("fit", "-i", "in.h5", *PEAK, "-o", "out.h5")
    assert answer["converged"] and answer["fits"] == 50 and answer["ndf"] == 36
    value, error = granary.read("out.h5", "fit/value"), granary.read("out.h5", "fit/error")
    assert (np.abs(value[:, 1] - centres) < 4 * error[:, 1]).all() and (error[:, 1] < 0.2).all()
    granary.run("fit", "-i", "out.h5", "-o", "again.h5")
    assert granary.read("again.h5", "fit/value") == pytest.approx(value)


def test_a_dead_row_gets_its_status_and_the_rest_their_fits(granary):
    counts = peaks([20, 20, 21])
    counts[1] = 0
    granary.write(counts=counts, edges=EDGES)
    done = granary.run("fit", "-i", "in.h5", *PEAK, "--start", "m=19", "--csv", "-o", "out.h5", status=1)
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert [row["status"] == "converged" for row in rows] == [True, False, True] and "row 1 " in done.stderr
    assert (granary.read("out.h5", "fit/status") != 0).tolist() == [False, True, False]
    assert float(rows[2]["parameters.m.value"]) == pytest.approx(21, abs=0.4) and rows[1]["parameters.m.error"] == ""


def test_bad_rows_are_named(granary):
    counts = peaks([20, 20])
    counts[1, 3] = -1
    granary.write(counts=counts, edges=EDGES)
    assert "element [1, 3] has the count -1" in granary.refusal("fit", "-i", "in.h5", *PEAK, "--start", "m=19")
    granary.write(counts=peaks([20, 20]), edges=EDGES, **{"start/m": [1, 2, 3]})
    assert "/start/m has shape (3), but (2)" in granary.refusal("fit", "-i", "in.h5", *PEAK)


def test_generated_rows(granary):
    answer = granary.answer("fit", "--rows", 500)
    assert answer["statuses"]["converged"] == 500 and answer["parameters"]["width"]["value"] == pytest.approx(4,
                                                                                                              abs=0.2)
