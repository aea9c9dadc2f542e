"""Users' own problems, against NumPy."""

import os
import subprocess

import h5py
import numpy as np
import pytest


def test_figure_eight_closes(granary):
    answer = granary.answer("nbody", "-i", "examples/figure-eight.h5", "--steps", 10000, "--dt", 6.32591398e-4,
                            "-o", "out.h5")
    start = granary.read("examples/figure-eight.h5", "position")
    assert np.abs(granary.read("out.h5", "position") - start).max() < 1e-5
    assert answer["energy_start"] == pytest.approx(-1.28714199, abs=1e-8)
    assert answer["energy_end"] == pytest.approx(answer["energy_start"], abs=1e-8)


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_nbody_goes_on_from_its_output(granary, precision):
    same = ["--precision", precision, "--no-tune"]
    granary.run("nbody", "-n", 700, "--steps", 23, "--dt", 0.002, "-o", "whole.h5", *same)
    granary.run("nbody", "-n", 700, "--steps", 10, "--dt", 0.002, "-o", "part.h5", *same)
    assert granary.answer("nbody", "-i", "part.h5", "--steps", 13, "-o", "part.h5", *same)["time"] == 0.046
    for name in ["position", "velocity", "mass"]:
        assert np.array_equal(granary.read("part.h5", name), granary.read("whole.h5", name))


def swept(u, f):
    inner = (slice(1, -1),) * u.ndim
    new = u.copy()
    new[inner] = (sum(np.roll(u, step, axis) for axis in range(u.ndim) for step in (1, -1)) + f)[inner] / (2 * u.ndim)
    return new


@pytest.mark.parametrize("shape", [(61, 47), (13, 22, 17)])
def test_jacobi_matches_numpy_with_the_same_bits_on_any_ranks_and_restarts(granary, shape):
    u, f = np.random.default_rng(1).normal(size=(2, *shape))
    granary.write(u=u, f=f)
    answer = granary.answer("jacobi", "-i", "in.h5", "--iterations", 23, "-o", "whole.h5")
    for _ in range(23):
        u, before = swept(u, f), u
    assert np.allclose(granary.read("whole.h5", "u"), u, rtol=0, atol=1e-13)
    assert answer["residual"] == pytest.approx(np.linalg.norm(u - before), rel=1e-12)
    for first, second in [(1, 4), (3, 2)]:
        granary.run("jacobi", "-i", "in.h5", "--iterations", 10, "-o", "part.h5", ranks=first)
        rest = granary.answer("jacobi", "-i", "part.h5", "--iterations", 13, "-o", "rest.h5", ranks=second)
        assert np.array_equal(granary.read("rest.h5", "u"), granary.read("whole.h5", "u"))
        assert (rest["residual"], rest["iterations"], rest["total_iterations"]) == (answer["residual"], 13, 23)


def test_jacobi_says_when_it_has_not_converged(granary):
    words = ["jacobi", "--tolerance", 1e-6, "-i"]
    whole = granary.answer(*words, "examples/heated-plate.h5")
    assert not granary.answer(*words, "examples/heated-plate.h5", "--iterations", 99, "-o", "part.h5",
                              status=1)["converged"]
    rest = granary.answer(*words, "part.h5")
    assert (rest["total_iterations"], rest["residual"]) == (whole["iterations"], whole["residual"])


def test_mixed_precision_solves_badly_scaled_systems_to_f64(granary):
    random = np.random.default_rng(3)
    a, x = random.normal(size=(600, 600)) * np.logspace(-60, 60, 600)[:, None], random.normal(size=(600, 2))
    assert granary.answer("lu", "--mixed", "-i", granary.write(A=a, b=a @ x), "-o", "out.h5")["refined"]
    assert np.allclose(granary.read("out.h5", "x"), x, rtol=0, atol=1e-9)


@pytest.mark.parametrize("shape", [(70,), (70, 1), (70, 3)])
def test_lu_matches_numpy(granary, shape):
    random = np.random.default_rng(2)
    a, b = random.normal(size=(70, 70)), random.normal(size=shape)
    answer = granary.answer("lu", "-i", granary.write(A=a, b=b), "-o", "out.h5")
    assert granary.read("out.h5", "x").shape == shape
    assert np.allclose(granary.read("out.h5", "x"), np.linalg.solve(a, b), rtol=0, atol=1e-10)
    sign, size = np.linalg.slogdet(a)
    assert (answer["sign"], answer["log10_abs_det"]) == (sign, pytest.approx(size / np.log(10), abs=1e-10))
    assert granary.answer("lu", "-i", "out.h5") == answer


def test_generated_matrices_are_what_they_claim(granary):
    granary.run("lu", "-n", 301, "-o", "out.h5")
    a, b, x = (granary.read("out.h5", name) for name in "Abx")
    assert np.abs(a).max() < 0.5 and a.var() == pytest.approx(1 / 12, rel=0.02)
    assert np.allclose(a @ x, b, rtol=0, atol=1e-10)
    granary.run("lu", "-n", 301, "--condition", 1e4, "-o", "out.h5")
    assert np.linalg.cond(granary.read("out.h5", "A")) == pytest.approx(1e4, rel=1e-6)


@pytest.mark.skipif("GRANARY_SANITIZED" in os.environ, reason="the sanitizers keep memory of their own")
def test_lu_keeps_no_copy_of_a_generated_matrix(granary):
    def peak(n):
        words = granary.command("lu", "-n", n, "--repeat", 1, "--no-tune", "-o", "out.h5")
        process = subprocess.Popen(words, cwd=granary.folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return 1024 * usage.ru_maxrss

    assert peak(4500) - peak(1500) < 1.2 * 8 * (4500**2 - 1500**2)


def test_singular_matrix_has_no_solution(granary):
    (granary.folder / "out.h5").write_text("older")
    result = granary.json("lu", "-i", granary.write(A=np.arange(16).reshape(4, 4)), "-o", "out.h5", status=1)
    assert (granary.folder / "out.h5").read_text() == "older"
    assert result["answer"]["sign"] == 0 and result["results"][0]["value"] is None
    with h5py.File(granary.folder / "out.failed.h5") as file:
        assert "x" not in file


PEAK = ["--model", "h*gauss(x,m,s) + b", "--start", "h=100,m=660,s=10,b=10"]


def test_histogram_fit_finds_the_peak_and_goes_on_from_its_output(granary):
    answer = granary.answer("fit", "-i", "examples/spectrum.h5", *PEAK, "--fix", "b=15", "-o", "out.h5")
    assert (answer["ndf"], answer["statistic_type"]) == (197, "poisson")
    for name, truth in {"h": 180, "m": 661.7, "s": 12, "b": 15}.items():
        assert abs(answer["parameters"][name]["value"] - truth) <= 3 * answer["parameters"][name]["error"]
    n, mu = granary.read("out.h5", "counts"), granary.read("out.h5", "model")
    assert answer["statistic"] == pytest.approx(2 * np.sum(mu - n + n * np.log(n / mu)), rel=1e-11)
    assert np.array_equal(granary.read("out.h5", "fit/covariance"), answer["covariance"])
    again = granary.answer("fit", "-i", "out.h5")
    assert again["passes"] == 1 and again["parameters"] == answer["parameters"]


def test_chi2_on_counts_and_limits(granary):
    answer = granary.answer("fit", "-i", "examples/spectrum.h5", *PEAK, "--statistic", "chi2", "--limit", "s=:11",
                            "-o", "out.h5")
    n, mu = granary.read("out.h5", "counts"), granary.read("out.h5", "model")
    assert answer["statistic"] == pytest.approx(np.sum((n - mu) ** 2 / n), rel=1e-11)
    assert answer["parameters"]["s"]["value"] == 11 and answer["parameters"]["s"]["at_limit"]


def test_weighted_line_from_text_as_saved_in_germany(granary):
    x, y, sigma = np.array([[0.5, 1.5, 2, 4], [1.25, 2.5, 4.5, 7], [0.5, 0.25, 1, 2]])
    rows = [";".join(map(str, row)).replace(".", ",") for row in zip(y, sigma, x)]
    (granary.folder / "in.csv").write_bytes("\r\n".join(["\ufeffMessung 1", "", "U;dU;Zeit", *rows, ";;"]).encode())
    answer = granary.answer("fit", "-i", "in.csv", "--columns", "zeit,U,dU", "--model", "a*x+b", "--start", "a=0,b=0")
    values, covariance = np.polyfit(x, y, 1, w=1 / sigma, cov="unscaled")
    assert [answer["parameters"][name]["value"] for name in "ab"] == pytest.approx(values, abs=1e-6)
    assert np.allclose(answer["covariance"], covariance)


def test_several_sets_share_parameters(granary):
    x = np.arange(5.0)
    granary.write(**{f"sets/{k}/{name}": v for k in range(3) for name, v in [("x", x), ("y", 2 * x + k)]})
    answer = granary.answer("fit", "-i", "in.h5", "--model", "a*x+b", "--start", "a=1,b=1", "--each", "b")
    values = {name: parameter["value"] for name, parameter in answer["parameters"].items()}
    assert values == pytest.approx({"a": 2, "b_0": 0, "b_1": 1, "b_2": 2}, abs=1e-9)
    first = granary.answer("fit", "-n", 2000, "-o", "out.h5")
    assert granary.answer("fit", "-i", "out.h5")["statistic"] == pytest.approx(first["statistic"], abs=1e-6)


def test_fit_that_cannot_converge_exits_1(granary):
    words = ["fit", "-i", "examples/cooling.csv", "--model", "a*x + b + c", "--start", "a=1,b=1,c=1"]
    assert "do not determine c" in granary.run(*words, status=1).stderr
