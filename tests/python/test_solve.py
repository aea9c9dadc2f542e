import fractions
import gc
import pickle

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from conftest import program, to_device, to_host

import granary


@pytest.mark.parametrize("n", [1, 7, 300, 1031])
@pytest.mark.parametrize("options", [{}, {"mixed": True}])
def test_it_agrees_with_numpy(random, n, options):
    a, b = random.normal(size=(n, n)), random.normal(size=(n, 3))
    solution = granary.solve(a, b, full_output=True, no_tune=True, **options)
    assert np.abs(solution.x - np.linalg.solve(a, b)).max() <= 10 * solution.error_bound * np.abs(solution.x).max()
    assert solution.certain_digits >= 8 and solution.rates[0]["verified"]
    assert (solution.sign, solution.log10_abs_det * np.log(10)) == pytest.approx(np.linalg.slogdet(a), 1e-4, 1e-4)
    assert 1 / 3 < solution.condition_estimate / np.linalg.cond(a, 1) < 1.01


@pytest.mark.parametrize("kind", "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 g >f8 >i4 O".split())
def test_any_kind_of_number(random, kind):
    a = (np.triu(random.integers(0, 100, (6, 6))) + np.eye(6)).astype(kind)
    x = np.arange(6.0)
    np.testing.assert_allclose(granary.solve(a, a.astype(float) @ x), x, atol=1e-6)


def test_every_half_precision_number():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    np.testing.assert_array_equal(granary.arrays.doubles_of("x", to_device(halves)), halves.astype(float))


LAYOUTS = {"by columns": np.asfortranarray, "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
           "with gaps": lambda a: np.repeat(np.repeat(a, 2, 0), 3, 1)[::2, ::3], "lists": np.ndarray.tolist,
           "sparse": scipy.sparse.csr_matrix, "on the device": to_device,
           "unaligned": lambda a: np.frombuffer(b"." + a.tobytes(), offset=1).reshape(a.shape),
           "a field of records": lambda a: np.rec.fromarrays([a.astype("f4"), a])["f1"]}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_same_and_stays_as_it_is(random, layout):
    a, b = random.normal(size=(157, 157)), random.normal(size=(157, 35))
    expected = granary.solve(a.copy(), b.copy())
    before = a.copy(), b.copy()
    np.testing.assert_allclose(to_host(granary.solve(LAYOUTS[layout](a), LAYOUTS[layout](b))), expected, atol=1e-11)
    assert np.array_equal(a, before[0]) and np.array_equal(b, before[1]) and expected.flags.c_contiguous


def test_fractions_and_files():
    assert granary.solve([[fractions.Fraction(1, 4)]], (1,)).tolist() == [4]
    answer = program("lu", "-i", "examples/springs.mtx", "-b", "examples/springs_b.mtx")["answer"]
    assert granary.solve("examples/springs.mtx", "examples/springs_b.mtx", full_output=True).answer == answer
    assert granary.solve("examples/springs.mtx", np.zeros(answer["order"])).tolist() == [0] * answer["order"]


@pytest.mark.parametrize("exponent", [-1040, -500, 500, 1015])
def test_the_ends_of_the_range(random, exponent):
    a = random.integers(-9, 9, (40, 40)) + 30.0 * np.eye(40)
    x = random.integers(-1, 2, 40).astype(float)
    solution = granary.solve(np.ldexp(a, exponent), np.ldexp(a @ x, exponent), full_output=True)
    np.testing.assert_allclose(solution.x, x, atol=1e-12)
    assert solution.condition_estimate == pytest.approx(np.linalg.cond(a, 1), rel=0.6)


def test_pivot_growth_is_mended():
    a = np.eye(100) - np.tril(np.ones((100, 100)), -1)
    a[:, -1] = 1
    x = np.cos(np.arange(100))
    np.testing.assert_allclose(granary.solve(a, a @ x), x, atol=1e-12)
    np.testing.assert_allclose(granary.lu_factor(a).solve(a @ x), x, atol=1e-12)


@pytest.mark.parametrize("a, b, message", [
    ([[1, 2, 3], [4, 5, 6]], [1, 2], r"A has shape \(2, 3\), but LU needs a square"), (np.eye(0), [], "square"),
    (np.ones((2, 2, 2, 2)), [1], "square"), (5, 5, "square"), (np.eye(2), [1, 2, 3], r"b has shape \(3\)"),
    ([[1, 2], [3]], [1, 2], "A must be an array of real numbers"), ([[1j]], [1], "complex"),
    ([["1"]], [1], "real numbers"),
    ([[1, np.nan], [0, 1]], [1, 2], r"A holds NaN at \[0, 1\]"),
    (np.eye(2), [1, -np.inf], r"b holds infinity at \[1\]"),
    (np.ma.masked_equal([[1, 2], [3, 4]], 3), [1, 2], r"NaN at \[1, 0\]"), ([[None]], [1], "NaN"),
    ([[10**400]], [1], "A must"),
    ("absent.mtx", [1], "absent.mtx"), (None, [1], "needs `input`")])
def test_bad_input(a, b, message):
    with pytest.raises(ValueError, match=message):
        granary.solve(a, b)


def test_bad_keywords():
    with pytest.raises(TypeError, match="Did you mean 'mixed'"):
        granary.solve([[1]], [1], mxied=True)
    with pytest.raises(ValueError, match="`mixed` refines to f64, so it does not go with `precision`"):
        granary.solve([[1]], [1], mixed=True, precision="f32")
    with pytest.raises(ValueError, match="repeat: found 2 values"):
        granary.solve([[1]], [1], repeat=[1, 2])


def test_lack_of_memory_is_found_before_anything_is_copied():
    with pytest.raises(MemoryError, match="lu of order 3000000 needs"):
        granary.solve(np.broadcast_to(np.float32(1), (3 * 10**6,) * 2), np.ones(3 * 10**6))


def test_warnings_and_failures():
    with pytest.warns(granary.GranaryWarning, match="digits of the solution are certain") as caught:
        granary.solve(scipy.linalg.hilbert(10), np.ones(10))
    assert caught[0].filename == __file__
    for solve in granary.solve, lambda a, b: granary.lu_factor(a):
        with pytest.raises(np.linalg.LinAlgError, match="singular") as raised:
            solve(np.arange(9).reshape(3, 3), [1, 2, 3])
        assert raised.value.result.singular and isinstance(raised.value, granary.Failure)


@pytest.mark.parametrize("options", [{}, {"mixed": True}, {"precision": "f32"}])
def test_factors_serve_many_right_hand_sides(random, options):
    a = np.asfortranarray(random.normal(size=(200, 200)))
    original = a.copy()
    factors = granary.lu_factor(a, **options)
    a[:] = 0
    for b in random.normal(size=200), 1e200 * random.normal(size=(200, 5)):
        again = factors.solve(b, full_output=True)
        assert [rate["name"] for rate in again.rates] == ["lu.substitute"]
        np.testing.assert_array_equal(again.x, granary.solve(np.asfortranarray(original), b, **options))
    with pytest.raises(ValueError, match="to match the matrix"):
        factors.solve(np.ones(3))
    assert factors.solve(np.zeros(200)).tolist() == [0] * 200 and "condition_estimate" in repr(factors)
    with pytest.raises(TypeError):
        pickle.dumps(factors)


def test_dropped_factors_are_forgotten(monkeypatch):
    forgotten = []
    monkeypatch.setattr(granary.linear.worker, "forget", forgotten.append)
    memory = granary.lu_factor([[1]])._memory
    gc.collect()
    assert forgotten == [memory]
