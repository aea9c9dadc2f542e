"""What lu says of its solution is true: the condition number, the certain digits, and whether it is singular."""

import gzip
from fractions import Fraction

import h5py
import numpy as np
import pytest

MODES = {"f64": [], "f32": ["--precision", "f32"], "mixed": ["--mixed"]}
every_mode = pytest.mark.parametrize("mode", MODES)


def solve(granary, a, b, mode="f64", **options):
    return granary.json("lu", "-i", granary.write(A=a, b=b), "-o", "out.h5", *MODES[mode], **options)


def error_of(granary, exact):
    return np.abs(granary.read("out.h5", "x") - exact).max() / np.abs(exact).max()


def exact_solution(a, b):
    """By elimination in rational numbers."""
    rows = [[Fraction(value) for value in row] for row in np.column_stack([a, b]).tolist()]
    for j in range(len(rows)):
        rows[j:] = sorted(rows[j:], key=lambda row: row[j] == 0)
        pivot = [value / rows[j][j] for value in rows[j]]
        rows = [pivot if i == j else [x - row[j] * p for x, p in zip(row, pivot)] for i, row in enumerate(rows)]
    return np.array([float(row[-1]) for row in rows])


def hilbert(n):
    return 1 / (np.arange(n)[:, None] + np.arange(n) + 1)


def with_condition(random, n, condition):
    left, right = (np.linalg.qr(random.normal(size=(n, n)))[0] for _ in range(2))
    return left * np.geomspace(1, 1 / condition, n) @ right


def assert_singular(result):
    [failure] = result["failures"]
    assert "singular" in failure and result["answer"]["singular"] and result["answer"]["certain_digits"] == 0


@every_mode
def test_matrices_that_are_singular_in_decimals_are_singular(granary, mode):
    random = np.random.default_rng(1)
    matrices = [np.arange(first, first + 9).reshape(3, 3) / 10 for first in [1, 2, 7, 11]]
    for n in [2, 3, 3, 4, 4, 6, 12, 60]:
        matrices.append(random.integers(-9, 10, (n, n - 1)) @ random.integers(1, 10, (n - 1, n)) / 100)
    for a in matrices:
        assert_singular(solve(granary, a, a.sum(axis=1), mode, status=1))


@pytest.mark.parametrize("n, digits", [(4, 11), (8, 5), (10, 2)])
def test_hilbert_matrices_lose_digits(granary, n, digits):
    result = solve(granary, hilbert(n), hilbert(n).sum(axis=1))
    answer = result["answer"]
    assert answer["condition_estimate"] == pytest.approx(np.linalg.cond(hilbert(n), 1), rel=0.01)
    assert answer["certain_digits"] == digits and error_of(granary, np.ones(n)) < answer["error_bound"] < 10**-digits
    assert ["only 2 digits" in warning for warning in result["warnings"]] == ([True] if n == 10 else [])


@pytest.mark.parametrize("n, mode", [(12, "f64"), (12, "mixed"), (30, "f64"), (9, "f32")])
def test_a_matrix_that_leaves_no_digit_is_singular(granary, n, mode):
    result = solve(granary, hilbert(n), hilbert(n).sum(axis=1), mode, status=1)
    assert_singular(result)
    assert ("--precision f64" in result["failures"][0]) == (mode == "f32")


@pytest.mark.parametrize("mode, condition", [("f64", 10), ("f64", 1e8), ("f64", 1e13), ("f32", 10), ("f32", 1e5),
                                             ("mixed", 1e5), ("mixed", 1e12)])
def test_the_error_bound_holds_and_is_not_idle(granary, mode, condition):
    random = np.random.default_rng(2)
    a, b = with_condition(random, 14, condition), random.normal(size=14)
    answer = solve(granary, a, b, mode)["answer"]
    assert 1 / 3 < answer["condition_estimate"] / np.linalg.cond(a, 1) < 1.1
    assert error_of(granary, exact_solution(a, b)) <= answer["error_bound"]
    assert answer["error_bound"] < (1e-7 if mode == "f32" else 1e-15 * np.linalg.cond(a, 1))


@every_mode
@pytest.mark.parametrize("kind", ["dense", "diagonal", "band", "sparse"])
def test_units_of_rows_and_columns_cost_nothing(granary, mode, kind):
    random, n = np.random.default_rng(3), 60
    distance = np.abs(np.arange(n)[:, None] - np.arange(n))
    pattern = {"dense": 1, "diagonal": 0, "band": distance <= 2, "sparse": random.random((n, n)) < 0.06}[kind]
    a = random.normal(size=(n, n)) * pattern
    a += np.diag(1 + 2 * np.abs(a).sum(axis=1))
    for spread in [10, 40]:
        rows, columns = 10 ** random.uniform(-spread, spread, (2, n))
        x = random.uniform(1, 2, n)
        result = solve(granary, rows[:, None] * a * columns, rows * (a @ x), mode)
        assert [warning for warning in result["warnings"] if "solved in f64" not in warning] == []
        assert np.allclose(granary.read("out.h5", "x") * columns, x, rtol=1e-6 if mode == "f32" else 1e-10, atol=0)


def test_units_may_span_the_whole_range_of_f64(granary):
    answer = solve(granary, np.array([[2e300, 1e-150], [1e200, 3e-250]]), [3e150, 4e50])["answer"]
    assert np.allclose(granary.read("out.h5", "x"), [1e-150, 1e300], rtol=1e-14, atol=0)
    assert answer["certain_digits"] >= 14


def test_an_unknown_that_is_lost_in_b_draws_a_warning(granary):
    a = np.array([[1, 1e-20], [3, -2e-20]])
    result = solve(granary, a, a.sum(axis=1))
    assert "no digit is certain of some unknowns" in result["warnings"][0] and not result["answer"]["singular"]
    assert result["answer"]["log10_abs_det"] == pytest.approx(np.log10(5e-20))


def test_units_do_not_excuse_a_matrix_that_is_ill_conditioned_in_all_of_them(granary):
    a = np.vander(np.arange(1.0, 17))
    assert_singular(solve(granary, a, a.sum(axis=1), status=1))


def test_a_solution_beyond_the_range_of_f64_is_a_failure(granary):
    result = solve(granary, np.diag([1e-200, 1]), [1e200, 1], status=1)
    assert "overflows" in result["failures"][0] and not result["answer"]["singular"]


@every_mode
@pytest.mark.parametrize("n", [30, 200])
def test_pivot_growth_is_overcome(granary, mode, n):
    a = np.eye(n) - np.tril(np.ones((n, n)), -1)
    a[:, -1] = 1
    x = np.random.default_rng(4).normal(size=n)
    result = solve(granary, a, a @ x, mode)
    assert error_of(granary, x) < (1e-7 if mode == "f32" else 1e-13) and result["warnings"] == []
    assert result["answer"]["sign"] == 1
    assert result["answer"]["log10_abs_det"] == pytest.approx((n - 1) * np.log10(2), abs=1e-4)


@every_mode
def test_a_generated_matrix_has_a_condition_estimate(granary, mode):
    result = granary.json("lu", "-n", 150, "--repeat", 1, "-o", "out.h5", *MODES[mode])
    assert 1 / 3 < result["answer"]["condition_estimate"] / np.linalg.cond(granary.read("out.h5", "A"), 1) < 1.1
    assert result["warnings"] == []


def test_a_generated_matrix_is_judged_by_its_condition(granary):
    assert "at most 2 digit" in granary.json("lu", "-n", 50, "--condition", 1e13)["warnings"][0]
    assert "singular" in granary.json("lu", "-n", 50, "--condition", 1e17, status=1)["failures"][0]


A = "%%MatrixMarket matrix array real general\n2 2\n2\n0\n0\n4\n"
B = "%%MatrixMarket matrix array real general\n2 1\n6\n20\n"


@pytest.fixture
def own_b(granary):
    """Gives the words that solve diag(2, 4) x = b for a file with this content."""
    (granary.folder / "A.mtx.gz").write_bytes(gzip.compress(A.encode()))

    def words(content, name="b.txt"):
        (granary.folder / name).write_bytes(gzip.compress(content.encode()) if ".gz" in name else content.encode())
        return ["lu", "-i", "A.mtx.gz", "-b", name]
    return words


@pytest.mark.parametrize("content, name, more, x", [
    (B, "b.mtx", [], [3, 5]),
    (B, "b.mtx.gz", [], [3, 5]),
    ("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 6\n2 2 20\n", "b.mtx", [], [[3, 0], [0, 5]]),
    ("6\n20\n", "b.txt", [], [3, 5]),
    ("6 20", "b.txt", [], [3, 5]),
    ("Loads\r\nfirst;second\r\n6,5;2\r\n20;4\r\n", "b.csv", [], [[3.25, 1], [5, 1]]),
    ("6,5\n20,4\n", "b.csv", ["--decimal", "comma"], [3.25, 5.1]),
    ("6,5\n20,4\n", "b.csv", ["--decimal", "point"], [[3, 2.5], [5, 1]]),
    ('"1,500.5",2\n20,4\n', "b.csv", [], [[750.25, 1], [5, 1]]),
    ("2\n6\n20\n", "b.txt", ["--skip", 1], [3, 5])])
def test_right_hand_sides_come_from_a_file_of_their_own(granary, own_b, content, name, more, x):
    result = granary.json(*own_b(content, name), *more, "-o", "out.h5")
    assert granary.read("out.h5", "x").tolist() == x and result["warnings"] == []


@pytest.mark.parametrize("content, more, message", [
    ("6\n20\n1\n", [], "3 row(s)"), ("6\nnan\n", [], "line 2"), ("", [], "b.txt"), ("6,5\n20,4\n", [], "--decimal"),
    (B[:-3], [], "truncated"), (B, ["-o", "b.txt"], "replace")])
def test_wrong_right_hand_sides_are_refused(granary, own_b, content, more, message):
    assert message in granary.refusal(*own_b(content), *more)
    assert (granary.folder / "b.txt").read_text() == content


def test_packed_columns_are_refused(granary, own_b):
    assert "plain file" in granary.refusal(*own_b("6\n20\n", "b.txt.gz"))


def test_a_right_hand_side_that_is_made_up_or_passed_over_is_named(granary):
    result = granary.json("lu", "-i", granary.write(A=np.diag([2, 4]), B=[6, 20]))
    assert any("b is made up" in warning for warning in result["warnings"]) and result["answer"]["b_is_made_up"]

    words = ["lu", "-i", granary.write(A=np.diag([2, 4]), b=[1, 1]), "-b", granary.write("b.h5", b=[6, 20])]
    result = granary.json(*words)
    assert ["/b" in warning for warning in result["warnings"]] == [True]
    assert result["answer"]["x_preview"] == [[3], [5]]
    assert "replace its /b" in granary.refusal(*words, "-o", "in.h5")
    with h5py.File(granary.folder / "in.h5") as file:
        assert file["b"][()].tolist() == [1, 1]
