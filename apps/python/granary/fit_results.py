"""What fits return."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core, fit_display
from .arrays import AnyArray, Destination, Doubles, doubles_of, on_host
from .results import Record, Result
from .worker import worker

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _within(named: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {name.removeprefix(prefix): value for name, value in named.items() if name.startswith(prefix)}


class FittedPoints:
    """The points of a data set that were fitted, as NumPy arrays. Those on the GPU are fetched when they are wanted.

    `y` and `sigma` have a row for each of many fits. `fourier` has the columns of a .msr file's spectrum, if any.
    """

    def __init__(self, arrays: dict[str, _core.Array], model: Record, values: Mapping[str, Any]) -> None:
        self._arrays: dict[str, Any] = arrays
        self._refinement: int = model["refinement"]
        self._values = values
        self.formula: str = model["formula"]
        self.is_poisson: bool = model["is_poisson"]
        self.rows: int = arrays["y"].shape[0] // arrays["x"].shape[0]

    def _array(self, name: str) -> Doubles:
        if isinstance(self._arrays[name], _core.Array):
            self._arrays[name] = on_host(self._arrays[name])
        array: Doubles = self._arrays[name]
        return array

    def _group(self, prefix: str) -> dict[str, Doubles]:
        return {name: self._array(prefix + name) for name in _within(self._arrays, prefix)}

    def _by_rows(self, name: str) -> Doubles:
        return self._array(name).reshape(self.rows, -1) if self.rows > 1 else self._array(name)

    @property
    def x(self) -> Doubles:
        return self._array("x")

    @property
    def y(self) -> Doubles:
        return self._by_rows("y")

    @property
    def sigma(self) -> Doubles | None:
        return self._by_rows("sigma") if "sigma" in self._arrays else None

    @property
    def variables(self) -> dict[str, Doubles]:
        """With `integrate`, the bins' widths are among them."""
        return self._group("variables/")

    @property
    def fourier(self) -> dict[str, Doubles]:
        return self._group("fourier/")

    @functools.cached_property
    def model(self) -> Doubles:
        """What `y` is compared with."""
        return np.asarray(self.curves(self.x, self.variables)).reshape(self.y.shape)

    def curves(self, x: Doubles, variables: Mapping[str, Doubles], row: int | None = None) -> _core.Array:
        """The formula of each row, or of one, at contiguous points."""
        rows: Any = slice(None) if row is None else [row]
        values = {name: np.array(value, dtype=np.float64, ndmin=1)[rows] for name, value in self._values.items()}
        count = self.rows if row is None else 1
        return worker.call(lambda: _core.evaluate(self.formula, self._refinement, count, values, x, dict(variables)))

    def evaluate(self, x: AnyArray, variables: Mapping[str, AnyArray], row: int | None) -> AnyArray:
        wanted = sorted(name for name in _within(self._arrays, "variables/") if name.isidentifier())
        if sorted(variables) != wanted:
            raise ValueError(f"beside x, the formula takes {', '.join(wanted) or 'nothing'}")
        columns = np.broadcast_arrays(doubles_of("x", x), *(doubles_of(name, variables[name]) for name in wanted))
        points, *others = (np.ravel(column) for column in columns)
        shape = ((self.rows,) if row is None else ()) + columns[0].shape
        curves = self.curves(points, dict(zip(wanted, others)), row)
        result = Destination(x, *variables.values()).deliver(curves.reshaped(shape))
        return result[()] if isinstance(result, np.ndarray) else result

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_arrays": self._group("")}

    def __repr__(self) -> str:
        return f"<granary.FittedPoints: {len(self.x)} points, {self.formula!r}>"


class Fit(Result):
    """One fit, with its `statistic`, `ndf` and `converged`. Call it to evaluate its formula.

    `values` and `errors` are dicts by name, in the order of the `covariance`. `minos` has a lower and an upper error
    for each name, if they were asked for.
    """

    def __init__(self, record: Record) -> None:
        super().__init__(record)
        parameters = self.answer["parameters"]
        self.values: dict[str, float] = {name: own["value"] for name, own in parameters.items()}
        self.errors: dict[str, float] = {name: own["error"] for name, own in parameters.items()}
        self.minos: dict[str, tuple[float, float]] = {name: (own["minos_lower"], own["minos_upper"])
                                                      for name, own in parameters.items() if "minos_lower" in own}
        self.statistic: float = self.answer["statistic"]
        self.ndf: int = self.answer["ndf"]
        self.converged: bool = self.answer["converged"]
        self.covariance: Doubles = on_host(record["arrays"]["covariance"])
        self.msr: str | None = record["details"].get("msr")  # the text of a .msr file, with the results
        self.sets = [FittedPoints(_within(record["arrays"], f"sets/{k}/"), model, model["values"])
                     for k, model in enumerate(record["details"]["sets"])]

    def __call__(self, x: AnyArray, *, dataset: int = 0, **variables: AnyArray) -> AnyArray:
        """The formula at the fitted values, in the shape of x. With `integrate`, that is the density."""
        return self.sets[dataset].evaluate(x, variables, row=0)

    model = __call__

    def plot(self, dataset: int = 0, *, log: bool = False) -> Figure:
        """Draws the data and the curve, and the residuals below them. It needs matplotlib."""
        return fit_display.plot(self.sets[dataset], 0, log)

    def _repr_html_(self) -> str:
        return fit_display.html_table(self)


class RowFits(Result):
    """Many fits. `values` and `errors` are dicts of arrays, and `statistic`, `status` and `converged` are arrays."""

    def __init__(self, record: Record, destination: Destination) -> None:
        super().__init__(record)
        arrays = record["arrays"]
        names = self.answer["parameters"]
        self.values: dict[str, AnyArray] = {name: destination.deliver(arrays[f"value/{name}"]) for name in names}
        self.errors: dict[str, AnyArray] = {name: destination.deliver(arrays[f"error/{name}"]) for name in names}
        self.statistic: AnyArray = destination.deliver(arrays["statistic"])
        self.ndf: int = self.answer["ndf"]
        self._status_names: list[str] = record["details"]["status_names"]
        self._status = on_host(arrays["status"]).astype(np.int8)
        self.converged: NDArray[np.bool_] = self._status == self._status_names.index("converged")
        self.sets = [FittedPoints(_within(arrays, "sets/0/"), record["details"]["sets"][0],
                                  {name: on_host(arrays[f"value/{name}"]) for name in names})]

    @functools.cached_property
    def status(self) -> NDArray[np.str_]:
        """Of each row: "converged", or why not."""
        return np.array(self._status_names).take(self._status)

    def __call__(self, x: AnyArray, *, row: int | None = None, **variables: AnyArray) -> AnyArray:
        """The formula of one row, or with a first axis for all rows."""
        return self.sets[0].evaluate(x, variables, row)

    model = __call__

    def plot(self, row: int = 0, *, log: bool = False) -> Figure:
        """As Fit.plot."""
        return fit_display.plot(self.sets[0], row, log)

    def _repr_html_(self) -> str:
        return fit_display.html_table(self)


class Scan(Result):
    """The Fit of each .msr file, or None for one that could not be fitted.

    `values` and `errors` have an array for each name, with NaN for the fits that did not converge. In a series of runs,
    the names are without the run's number.
    """

    def __init__(self, record: Record) -> None:
        super().__init__(record)
        files = self.answer["files"]
        self.fits = [self._fit_of(record, k) if "statistic" in file else None for k, file in enumerate(files)]
        self.converged: NDArray[np.bool_] = np.array([file["converged"] and "failure" not in file for file in files])
        self.values: dict[str, Doubles] = {}
        self.errors: dict[str, Doubles] = {}
        for k in np.flatnonzero(self.converged):
            for name, parameter in files[k]["parameters"].items():
                stem = files[k].get("own_names", {}).get(name) or name
                column = name if stem in files[k]["parameters"] else stem
                for table, key in (self.values, "value"), (self.errors, "error"):
                    table.setdefault(column, np.full(len(files), math.nan))[k] = parameter[key]

    def _fit_of(self, record: Record, k: int) -> Fit:
        answer = self.answer["files"][k]
        remarks = {key: [text for text in record[key] if text.startswith(f"{answer['file']}: ")]
                   for key in ("warnings", "failures")}
        return Fit({**record, **remarks, "answer": answer, "text": record["details"][f"files/{k}/text"],
                    "arrays": _within(record["arrays"], f"files/{k}/"),
                    "details": _within(record["details"], f"files/{k}/")})

    def __len__(self) -> int:
        return len(self.fits)

    def __getitem__(self, k: int) -> Fit | None:
        return self.fits[k]

    def __iter__(self) -> Iterator[Fit | None]:
        return iter(self.fits)
