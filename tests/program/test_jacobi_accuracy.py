"""What jacobi says of its field, against direct solves."""

import re

import numpy as np
import pytest

QUICK = ["--no-tune", "--kokkos-num-threads", 1]


def solution(u, f):
    """By sine transforms, which are Fourier transforms of the odd continuation."""
    inner, axes = (slice(1, -1),) * u.ndim, range(u.ndim)
    solved = u.copy()
    solved[inner] = 0
    odd = np.pad((f + sum(np.roll(solved, step, axis) for axis in axes for step in (1, -1)))[inner], [(1, 0)] * u.ndim)
    for axis in axes:
        odd = np.concatenate([odd, -np.roll(np.flip(odd, axis), 1, axis)], axis)
    eigenvalues = sum(np.ix_(*(4 * np.sin(np.pi * np.fft.fftfreq(n)) ** 2 for n in odd.shape)))
    eigenvalues.flat[0] = 1
    solved[inner] = np.fft.ifftn(np.fft.fftn(odd) / eigenvalues).real[tuple(slice(1, n - 1) for n in u.shape)]
    return solved


def problem(kind, shape):
    u, f = np.zeros((2, *shape))
    if kind == "smooth":
        f += 1e-3
    elif kind == "point":
        f[tuple(n // 3 for n in shape)] = 1
    elif kind == "rough":
        u, f = np.random.default_rng(1).normal(size=(2, *shape))
    else:
        u[0] = 1
    return u, f


@pytest.mark.parametrize("kind, shape, sweeps, precision, ranks", [
    ("smooth", (90, 70), 1, "f64", None), ("point", (90, 70), 30, "f64", None), ("rough", (70, 300), 900, "f32", None),
    ("boundary", (70, 90), 100, "f64", None), ("boundary", (40, 33), 2000, "f64", None),
    ("point", (21, 34, 19), 200, "f64", None), ("rough", (70, 20, 23), 50, "f64", 3),
    ("smooth", (5000, 7), 20, "f64", None), ("rough", (3, 131100), 3, "f64", None)])
def test_the_estimate_is_a_close_bound(granary, kind, shape, sweeps, precision, ranks):
    u, f = problem(kind, shape)
    answer = granary.answer("jacobi", "-i", granary.write(u=u, f=f), "--iterations", sweeps, "--precision", precision,
                            "-o", "out.h5", *QUICK, ranks=ranks)
    error = np.abs(granary.read("out.h5", "u") - solution(u, f)).max()
    assert error <= answer["error_estimate"] <= 4 * error


def test_a_loose_tolerance_draws_a_warning_whose_advice_works(granary):
    granary.write(u=np.zeros((257, 257)), f=np.full((257, 257), 256.0**-2))
    result = granary.json("jacobi", "-i", "in.h5", "--tolerance", 1e-3, *QUICK)
    assert (result["answer"]["iterations"], result["answer"]["converged"]) == (1, True)
    assert 0.07367 <= result["answer"]["error_estimate"] < 0.08 and "from the solution" in result["warnings"][0]

    granary.write(u=np.zeros((33, 33)), f=np.full((33, 33), 32.0**-2))
    [warning] = granary.json("jacobi", "-i", "in.h5", *QUICK)["warnings"]
    result = granary.json("jacobi", "-i", "in.h5", *re.search(r"(--tolerance) (\S+)\.$", warning).groups(), *QUICK)
    assert not result["warnings"] and 1e-5 < result["answer"]["error_estimate"] < 2e-4


@pytest.mark.parametrize("level, source, shape, words", [
    (300, 5e-5, (200, 200), ["--tolerance", 1e-6, "--precision", "f32"]),
    (300, 5e-5, (12, 14, 400), ["--precision", "f32"]), (0, 1e-50, (20, 20), ["--precision", "f32"]),
    (1e15, 1e-3, (30, 30), ["--tolerance", 1e-9])])
def test_a_field_that_rounding_has_frozen_is_a_failure(granary, level, source, shape, words):
    u, f = np.full(shape, float(level)), np.full(shape, source)
    result = granary.json("jacobi", "-i", granary.write(u=u, f=f), *words, *QUICK, status=1)
    [failure] = result["failures"]
    assert not result["answer"].get("converged")
    assert "frozen" in failure and ("--precision f64" in failure) == ("f32" in words)
    assert 1 <= result["answer"]["error_estimate"] / solution(0 * u, f).max() < 2


def test_a_field_that_moves_by_a_few_ulp_is_not_frozen(granary):
    x = np.linspace(0, 1, 700)
    granary.write(u=100 * x + 2 * np.outer(np.sin(np.pi * x), np.sin(np.pi * x)))
    result = granary.json("jacobi", "-i", "in.h5", "--iterations", 10, "--precision", "f32", *QUICK)
    assert "from the solution" in result["warnings"][0] and 2 <= result["answer"]["error_estimate"] < 2.5


def test_sound_problems_draw_no_warning(granary):
    wave = np.sin(np.linspace(0, np.pi, 20))
    fading, level = granary.write("fading.h5", u=np.outer(wave, wave)), granary.write(u=np.full((9, 9, 9), 300.1))
    for words in [["examples/heated-plate.h5", "--tolerance", 1e-3, "--precision", "f32"],
                  [level, "--precision", "f32"], [fading, "--tolerance", 1e-8, "-o", "out.h5"],
                  ["out.h5", "--iterations", 3]]:
        result = granary.json("jacobi", "-i", *words, *QUICK)
        assert not result["warnings"] and result["answer"]["near_solution"]


def test_too_few_sweeps_are_announced_and_enough_are_not(granary):
    words = ["jacobi", "-i", "examples/heated-plate.h5", "--tolerance", 1e-6, *QUICK]
    needed = granary.answer(*words)["iterations"]
    assert not granary.json(*words, "--iterations", needed)["warnings"]
    result = granary.json(*words, "--iterations", 100, "-o", "out.h5", status=1)
    assert 0.9 * needed < int(re.search(r"cannot suffice.* at least (\d+)", result["warnings"][0])[1]) <= needed
    again = granary.json("jacobi", "--resume", "out.h5", *QUICK, status=1)
    assert [again[key] for key in ["answer", "warnings", "failures"]] == \
        [result[key] for key in ["answer", "warnings", "failures"]]


def test_overflow_is_named(granary):
    granary.write(u=np.zeros((30, 30)), f=np.full((30, 30), 1e38))
    result = granary.json("jacobi", "-i", "in.h5", "--precision", "f32", *QUICK, status=1)
    assert "beyond the range of f32" in result["failures"][0] and not result["answer"]["near_solution"]
