"""Minima on limits, beyond saddles and in narrow valleys. tests/studies/minimiser.py tries many more of them."""

import re
from fractions import Fraction

import numpy as np
import pytest

import hard_fits
import musr_files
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


@LIMITS
def test_the_lower_of_two_minima_near_a_limit_counts(granary, limit):
    """Steps from the start alone end in the higher one. The lower ones are MIGRAD's, from tests/studies."""
    lowest = {(1, 207): 10.938, (1, 773): 18.642, (2, 745): 19.424, (2, 811): 11.891}
    counts = np.array([hard_fits.sparse_peaks(np.random.default_rng([seed, 0]), k + 1)[k] for seed, k in lowest])
    granary.run("fit", "-i", granary.write(counts=counts, edges=EDGES), *PEAK, *limit, "-o", "out.h5")
    assert granary.read("out.h5", "fit/statistic") == pytest.approx(list(lowest.values()), abs=0.002)
    for row, minimum in zip(counts, lowest.values()):
        answer = granary.answer("fit", "-i", granary.write(counts=row, edges=EDGES), *PEAK, *limit)
        assert answer["statistic"] == pytest.approx(minimum, abs=0.002)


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


@pytest.mark.parametrize("model, start, limits, idle, cause", [
    ("a*exp(-r*(x+1)^b)", "a=1,r=0.1,b=1", "r=0:,b=0.5:2", "b", "r"),
    ("a-h*exp(-r*x)*(1+b^2*exp(-x))", "a=1,h=0,r=0.1,b=1", "h=:0,r=0.01:", "rb", "h")])
@pytest.mark.parametrize("rows", [(), (3,)], ids=["alone", "rows"])
def test_a_parameter_that_a_limit_leaves_without_effect_is_held(granary, model, start, limits, idle, cause, rows):
    y = np.broadcast_to(1 + 0.01 * X, rows + X.shape)
    granary.write(x=X, y=y, sigma=np.full(y.shape, 0.1))
    result = granary.json("fit", "-i", "in.h5", "--model", model, "--start", start, "--limit", limits)
    found = result["answer"]["parameters"]
    assert [found["a"]["value"], found["a"]["error"]] == pytest.approx([y.mean(), 0.1 / np.sqrt(len(X))])
    for name in idle:
        assert found[name]["error"] is None and any(f"{name} is not determined" in line for line in result["warnings"])
        assert rows or found[name]["undetermined_because_of"] == cause


def test_a_free_exponent_at_a_rate_of_zero_is_no_failure(granary):
    random = np.random.default_rng(5)
    samples = [hard_fits.Sample(random, hard_fits.FREE_EXPONENT, 0.5) for _ in range(6)]
    names = [sample.write(granary.folder, f"run{k}", "MINIMIZE\nMINOS") for k, sample in enumerate(samples)]
    found = [answer["parameters"] for answer in granary.answer("fit", *names)["files"]]
    assert {each["rate"]["value"] == 0 for each in found} == {True, False}
    for each in found:
        assert (each["beta"]["error"] is None) == (each["rate"]["value"] == 0)
        assert each["asy"]["error"] > 0 and each["asy"]["minos_upper"] > 0


def test_an_exponent_on_one_limit_is_also_tried_on_the_other(granary):
    """Steps from the start alone end at 0.5, with 191.48. The lower minimum is MIGRAD's, from tests/studies."""
    random = np.random.default_rng([1, 3])
    samples = [hard_fits.Sample(random, hard_fits.FREE_EXPONENT, random.choice([0, 0.05, 0.5])) for _ in range(7)]
    answer = granary.answer("fit", samples[-1].write(granary.folder, "run"))
    assert answer["parameters"]["beta"]["value"] == 2 and answer["statistic"] == pytest.approx(191.41, abs=0.002)


@pytest.mark.parametrize("origin", [0, 1e5, 1.7e9, 1.7e12])
def test_verification_allows_for_the_rounding_that_a_formula_has(granary, origin):
    """A device may round a*x+c once where the host rounds twice."""
    x = origin + np.arange(50) * 12.0
    y = 1 + 0.03 * (x - origin) + np.random.default_rng(4).normal(0, 0.1, len(x))
    result = granary.json("fit", "-i", granary.write(x=x, y=y), "--model", "a*x+c", "--start", "a=1,c=0")
    a, c = column(result["answer"], "value", "ac")
    once = np.array([float(Fraction(a) * Fraction(each) + Fraction(c)) for each in x])
    difference = abs(np.sum((once - y)**2) / np.sum((a * x + c - y)**2) - 1)
    assert 3 * difference < result["results"][0]["tolerance"] < max(1e-8, 2e-16 * origin)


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


def test_a_signal_during_minos_keeps_the_minimum(granary):
    """The log of so many profiles fills the pipe, so the job cannot end before the signal has come."""
    (granary.folder / "points.dat").write_text("DATA\n1 1 1\n2 2 1\n3 2 1\n4 3 1\n")
    runs = [f"fittype 8\nmap {k + 1}\nxy-data 1 2\nfit 0 5\npacking 1" for k in range(400)]
    source = "points MUE4 PSI ASCII"
    (granary.folder / "in.msr").write_text(musr_files.msr(
        "\n".join(f"{k + 1} mean{k} 1 0.1" for k in range(400)), "const map1", "", f"\n\nRUN {source}\n".join(runs),
        source, "MINIMIZE\nMINOS"))
    result = granary.stopped("fit", "in.msr", "-o", "out.h5", "--msr-out", "out.msr", at="MINOS for mean2,")
    assert result["answer"]["converged"] and len(result["failures"]) == 1 and "are kept" in result["failures"][0]
    assert granary.read("out.h5", "fit/value") == pytest.approx(2)
    assert granary.read("out.h5", "fit/error") == pytest.approx(0.5)
    minos = granary.read("out.h5", "fit/minos")
    assert minos[1] == pytest.approx([-0.5, 0.5], rel=1e-3) and np.isnan(minos[-1]).all()
    text = (granary.folder / "out.msr").read_text()
    assert re.search(r"mean1 +2.000 +-0.500 +0.500", text) and re.search(r"mean399 +2.000 +0.500 +none", text)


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
