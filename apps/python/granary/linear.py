"""Dense linear systems: `granary lu`."""

from __future__ import annotations

import itertools
import weakref
from typing import Any, Literal, NoReturn, overload

import numpy as np

from .arrays import AnyArray, Destination, is_path
from .results import Failure, Record, Result, run, tell
from .worker import worker

_memories = itertools.count(1)


class SingularMatrixError(Failure, np.linalg.LinAlgError):
    """No digit of a solution would be certain."""


class Solution(Result):
    """`x`, with its `certain_digits`, `error_bound` and `condition_estimate`, and `sign` and `log10_abs_det`."""

    def __init__(self, record: Record, destination: Destination) -> None:
        super().__init__(record)
        self.x: AnyArray = destination.deliver(record["arrays"]["x"]) if "x" in record["arrays"] else None


def _run(matrix: AnyArray, b: AnyArray, options: dict[str, object], memory: int = 0) -> tuple[Record, Destination]:
    files = {keyword: value for keyword, value in [("input", matrix), ("b", b)] if is_path(value)}
    given = {name: value for name, value in [("A", matrix), ("b", b)] if not is_path(value)}
    return run("lu", given, {**options, **files}, memory)


def _tell(result: Result) -> None:
    tell(result, error=SingularMatrixError if result.answer["singular"] else Failure)


@overload
def solve(A: AnyArray = ..., b: AnyArray = ..., *, mixed: bool = ..., precision: str | None = ...,
          full_output: Literal[True], **options: Any) -> Solution: ...


@overload
def solve(A: AnyArray = ..., b: AnyArray = ..., *, mixed: bool = ..., precision: str | None = ...,
          full_output: bool = ..., **options: Any) -> AnyArray: ...


def solve(A: AnyArray = None, b: AnyArray = None, *, mixed: bool = False, precision: str | None = None,
          full_output: bool = False, **options: Any) -> AnyArray:
    """Returns x with A x = b, in the shape of b: (n) or (n, k). Both may also be the paths of files.

    The solution is refined, verified and judged. Fewer than five certain digits draw a warning, and a singular matrix
    raises SingularMatrixError. `mixed` factors in low precision and refines to f64; `precision="f32"` stays in f32.
    With `full_output` the result is a Solution.

    >>> solve([[4, 1], [2, 3]], [[5, 4], [5, 2]])
    array([[1., 1.],
           [1., 0.]])
    >>> solve([[1, 0], [0, 1e-20]], [1, 1e-20], full_output=True).certain_digits
    15
    """
    solution = Solution(*_run(A, b, {"mixed": mixed, "precision": precision, **options}))
    _tell(solution)
    return solution if full_output else solution.x


class Factors(Result):
    """A factored matrix, with its `order`, `condition_estimate`, `sign` and `log10_abs_det`.

    It keeps a copy of the matrix beside the factors, until it is dropped.
    """

    def __init__(self, matrix: AnyArray, options: dict[str, object]) -> None:
        self._memory = next(_memories)
        weakref.finalize(self, worker.forget, self._memory)
        self._options = {keyword: options[keyword] for keyword in ("mixed", "precision")}
        record, self._destination = _run(matrix, None, options, self._memory)
        super().__init__(record)

    def solve(self, b: AnyArray, *, full_output: bool = False, **options: Any) -> AnyArray:
        """As `granary.solve`, and as well checked, in a small part of the time."""
        record, destination = run("lu", {"b": b}, {**self._options, **options}, self._memory)
        solution = Solution(record, self._destination if destination.gpu is None else destination)
        _tell(solution)
        return solution if full_output else solution.x

    def __reduce__(self) -> NoReturn:
        raise TypeError("the factors stay in this process, and cannot be pickled or copied")


def lu_factor(A: AnyArray, *, mixed: bool = False, precision: str | None = None, **options: Any) -> Factors:
    """Factors A once, for right-hand sides that come one after another.

    >>> factors = lu_factor([[4, 1], [2, 3]])
    >>> factors.solve([5, 5])
    array([1., 1.])
    >>> factors.sign, round(10**factors.log10_abs_det)
    (1, 10)
    """
    if A is None:
        raise ValueError("A must be an array, or the path of a file")
    factors = Factors(A, {"mixed": mixed, "precision": precision, **options})
    _tell(factors)
    return factors
