"""Minima on limits, beyond saddles and in narrow valleys. tests/studies/minimiser.py tries many more of them."""

import re

import numpy as np
import pytest

import hard_fits
from hard_fits import EDGES, PEAK, X

LIMITS = pytest.mark.parametrize("limit", [["--limit", "b=0:"], []], ids=["limit", "no limit"])


def column(answer, key, names):
    return np.array([answer["parameters"][name][key] for name in names])


def bare_peaks(count):
    """Without counts in the tails, with the heights, centres and widths that fit them when b is 0, and their errors."""
    counts = np.random.default_rng(2).poisson(hard_fits.peak(12, 16, 2, 0) * (abs(X - 16) < 4), (count, len(X)))
    total = counts.sum(axis=1)
    centre = counts @ X / total
    width = np.sqrt(counts @ X**2 / total - centre**2)
    height = total / (width * np.sqrt(2 * np.pi))
    errors = np.array([height * np.sqrt(1.5), width, width * np.sqrt(0.5), 0 * width]) / np.sqrt(total)
    return counts, np.array([height, centre, width, 0 * width]).T, errors.T


def assert_is_minimum(objective, values, errors, minimum):
    assert objective(values) == pytest.approx(minimum, abs=1e-5)
    for step in np.random.default_rng(1).normal(size=(200, len(values))):
        assert objective(values + 0.05 * errors * step) > minimum - 1e-5


@LIMITS
def test_a_background_of_zero_is_held_there(granary, limit):
    counts, values, errors = bare_peaks(1)
    result = granary.json("fit", "-i", granary.write(counts=counts[0], edges=EDGES), *PEAK, *limit)
    assert column(result["answer"], "value", "hmsb") == pytest.approx(values[0], rel=1e-6, abs=0)
    assert column(result["answer"], "error", "hmsb") == pytest.approx(errors[0], rel=1e-4, abs=0)
    assert result["answer"]["parameters"]["b"]["at_limit"]
    assert [warning[:10] for warning in result["warnings"]] == ["b ended on" if limit else "b ended at"]


@LIMITS
def test_rows_hold_a_background_of_zero(granary, limit):
    counts, values, errors = bare_peaks(100)
    result = granary.json("fit", "-i", granary.write(counts=counts, edges=EDGES), *PEAK, *limit, "-o", "out.h5")
    assert granary.read("out.h5", "fit/value") == pytest.approx(values, rel=1e-4, abs=0)
    assert granary.read("out.h5", "fit/error") == pytest.approx(errors, rel=2e-3, abs=0)
    assert len(result["warnings"]) == 1 and "in 100 of 100 fits, b ended" in result["warnings"][0]


@LIMITS
def test_sparse_rows_end_in_minima(granary, limit):
    counts = hard_fits.sparse_peaks(np.random.default_rng(3), 60)
    granary.run("fit", "-i", granary.write(counts=counts, edges=EDGES), *PEAK, *limit, "-o", "out.h5")
    for row, *found in zip(counts, *(granary.read("out.h5", f"fit/{key}") for key in ["value", "error", "statistic"])):
        assert_is_minimum(hard_fits.peak_statistic(row), *found)


def test_a_background_that_sinks_until_a_bin_is_empty_is_held_at_zero(granary):
    """Under a slow decay, b can go well below 0 before the model of the last bin does."""
    granary.write(counts=np.random.default_rng(7).poisson(20 * np.exp(-X / 6), (40, len(X))), edges=EDGES)
    words = ["fit", "-i", "in.h5", "--model", "a*exp(-x/t)+b", "--start", "a=10,t=5,b=1", "-o"]
    granary.run(*words, "free.h5")
    granary.run(*words, "limited.h5", "--limit", "b=0:")
    free, limited = (granary.read(name, "fit/value") for name in ["free.h5", "limited.h5"])
    is_negative = free[:, 2] < 0
    assert is_negative.any() and (free[:, 2] == 0).any()
    assert free[~is_negative] == pytest.approx(limited[~is_negative], abs=1e-3)
    assert (granary.read("free.h5", "fit/statistic") < granary.read("limited.h5", "fit/statistic"))[is_negative].all()


def test_zero_is_no_way_out_of_a_degenerate_model(granary):
    granary.write(counts=np.random.default_rng(8).poisson(90 * np.exp(-X / 12), (20, len(X))), edges=EDGES)
    answer = granary.answer("fit", "-i", "in.h5", "--model", "a*exp(-x/t)+b+c", "--start", "a=50,t=9,b=1,c=1", status=1)
    assert answer["statuses"]["undetermined"] == 20


def test_a_limit_that_leaves_a_parameter_without_effect_is_named(granary):
    granary.write(x=X, y=1 + 0.01 * X)
    done = granary.run("fit", "-i", "in.h5", "--model", "a*exp(-r*(x+1)^b)", "--start", "a=1,r=0.1,b=1",
                       "--limit", "r=0:,b=0.5:2", status=1)
    assert re.search(r"do not determine b: .* since r has ended at 0\. Fix b", done.stderr)


@pytest.mark.parametrize("origin", [1e5, 1.7e9, 1.7e12])
@pytest.mark.parametrize("rows", [(), (3,)], ids=["alone", "rows"])
def test_a_line_far_from_the_origin(granary, origin, rows):
    since = np.arange(50) * 12.0
    y = 1 + 0.03 * since + np.random.default_rng(4).normal(0, 0.1, len(since))
    granary.write(x=origin + since, y=np.broadcast_to(y, rows + y.shape))
    answer = granary.answer("fit", "-i", "in.h5", "--model", "a*x+c", "--start", "a=1,c=0")
    (slope, _), covariance = np.polyfit(since, y, 1, cov=True)
    error = np.sqrt(covariance[0, 0])
    assert answer["parameters"]["a"]["value"] == pytest.approx(slope, abs=0.01 * error)
    assert answer["parameters"]["a"]["error"] == pytest.approx(error, rel=0.01)


@pytest.mark.parametrize("rows", [(), (3,)], ids=["alone", "rows"])
def test_a_symmetric_start_does_not_end_on_a_saddle(granary, rows):
    y = np.broadcast_to(hard_fits.peak(5, 12.5, 1.5, 0) + hard_fits.peak(5, 18.5, 1.5, 0), rows + X.shape)
    answer = granary.answer("fit", "-i", granary.write(x=X, y=y, sigma=np.ones(y.shape)), "--model",
                            "h*gauss(x,m,1.5)", "--start", "h=3,m=15.5")
    assert abs(answer["parameters"]["m"]["value"] - 15.5) > 2


@pytest.mark.parametrize("relaxation", hard_fits.RELAXATIONS)
def test_samples_that_do_not_relax(granary, relaxation):
    random = np.random.default_rng(5)
    samples = [hard_fits.Sample(random, relaxation, rate) for rate in [0, 0.5] * 4]
    names = [sample.write(granary.folder, f"run{k}", "MINIMIZE\nMINOS") for k, sample in enumerate(samples)]
    rates = []
    for sample, answer in zip(samples, granary.answer("fit", *names)["files"]):
        values, errors = (column(answer, key, sample.parameters) for key in ["value", "error"])
        assert_is_minimum(lambda at: sample.chi_square([*at[:2], abs(at[2]), *at[3:]]), values, errors,
                          answer["statistic"])
        assert sample.chi_square(values + [0, 0, 1e-6, 0, 0]) > answer["statistic"] - 1e-5
        assert answer["parameters"]["rate"]["minos_upper"] > 0
        rates.append(abs(values[2]))
    assert min(rates) <= (1e-4 if "without" in relaxation else 0) and max(rates) > 1e-6


def test_amplitudes_leave_a_real_start(granary):
    random = np.random.default_rng(6)
    for _ in range(3):
        waves = hard_fits.Waves(random)
        answer = granary.answer("amplitude", "-c", waves.write(granary, "waves"))
        values, errors = (column(answer, key, waves.names) for key in ["value", "error"])
        assert_is_minimum(waves.neg2lnl, values, errors, answer["neg2lnL"])
        assert abs(values[2::2]).max() > 1


def test_a_real_start_finds_the_minimum_of_many_random_ones(granary):
    """For these events, the steepest way down from the saddle ends in a higher one."""
    cfg = hard_fits.Waves(np.random.default_rng(0)).write(granary, "waves")
    lowest = granary.answer("amplitude", "-c", cfg, "-r", 20, "-rs", 1)["neg2lnL"]
    assert granary.answer("amplitude", "-c", cfg)["neg2lnL"] == pytest.approx(lowest, abs=1e-3)


def test_fits_log_their_iteration_and_distance(granary):
    granary.write(counts=bare_peaks(1)[0][0], edges=EDGES)
    cfg = hard_fits.Waves(np.random.default_rng(6)).write(granary, "waves")
    for words in [["fit", "-i", "in.h5", *PEAK], ["amplitude", "-c", cfg]]:
        log = granary.run(*words, env={"GRANARY_PROGRESS_SECONDS": "0"}).stderr
        distances = re.findall(r"iteration \d+, .* distance to the minimum ([^;\s]+)", log)
        assert float(distances[0]) > 1 and float(distances[-1]) < 1e-5


def test_a_signal_keeps_the_finished_rows(granary):
    """Rows with a table are fitted in turn, which takes long on any device."""
    x = np.linspace(0, 8, 20)
    granary.write(x=x, y=np.tile(np.exp(-0.2 * x**2), (20000, 1)))
    result = granary.stopped("fit", "-i", "in.h5", "--model", "dynGssKTLF(x, 0.1, width, 0.5)", "--start", "width=1",
                             "-o", "out.h5", at=r"rows, \d+ of 20000")
    status, value = granary.read("out.h5", "fit/status"), granary.read("out.h5", "fit/value")[:, 0]
    done = result["answer"]["statuses"]["converged"]
    assert 0 < done < 20000 and (status[:done] == 0).all() and (status[done:] == 4).all()
    assert value[:done] == pytest.approx(value[0]) and value[0] != 1 and (value[done:] == 1).all()
    assert len(result["failures"]) == 1 and f"{done} of 20000 rows were fitted" in result["failures"][0]
