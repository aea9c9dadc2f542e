"""Fits of formulas and of .msr files: `granary fit`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .arrays import AnyArray, Destination, Path, shape_of, speaks_dlpack, spread
from .fit_results import Fit, RowFits, Scan
from .keywords import is_collection, word_of
from .results import Record, run, tell

SET_KEYS = ("counts", "edges", "edges_y", "x", "y", "sigma", "variable")


def _arrays_of_set(data: Mapping[str, Any]) -> dict[str, AnyArray]:
    """By their paths in an input file."""
    if unknown := set(data) - set(SET_KEYS):
        raise ValueError(f"a data set has {', '.join(SET_KEYS)}, but not {', '.join(sorted(unknown))}")
    arrays = {name: data[name] for name in SET_KEYS[:-1] if data.get(name) is not None}
    if "y" in arrays and arrays.keys() & {"counts", "edges", "edges_y"} or {"x", "edges"} <= arrays.keys():
        raise ValueError("give counts with their edges, or x and y")
    name = "counts" if "counts" in arrays else "y"
    shape = shape_of(name, arrays[name]) if name in arrays else ()
    if "sigma" in arrays:
        arrays["sigma"] = spread("sigma", arrays["sigma"], shape)
    if name == "counts" and "x" in arrays:
        arrays["y"] = arrays.pop("counts")
    elif name == "counts" and "edges" not in arrays and shape:
        arrays["edges"] = np.arange(shape[-1] + 1) - 0.5  # so x is the channel
    for variable, values in (data.get("variable") or {}).items():
        if not isinstance(values, (str, int)):
            arrays[f"variables/{variable}"] = values
    return arrays


def _is_array(value: Any) -> bool:
    return bool(shape_of("start", value)) if speaks_dlpack(value) else is_collection(value)


def _ranges(ranges: Any) -> list[str]:
    if isinstance(ranges, Mapping):
        return [f"{name}={text}" for name, own in ranges.items() for text in _ranges(own)]
    if not is_collection(ranges):
        return [] if ranges is None else [word_of(ranges)]
    is_pair = not all(is_collection(item) or isinstance(item, str) for item in ranges)
    return [word_of(item) for item in ([ranges] if is_pair else ranges)]


def _result_of(record: Record, destination: Destination) -> Any:
    answer = record["answer"]
    result: Fit | RowFits | Scan
    if "statuses" in answer:
        result = RowFits(record, destination)
    else:
        result = Fit(record) if "statistic" in answer else Scan(record)
    tell(result, only_warns=not np.all(result.converged))
    return result


def fit(model: str | None = None, *, counts: AnyArray = None, edges: AnyArray = None, edges_y: AnyArray = None,
        x: AnyArray = None, y: AnyArray = None, sigma: AnyArray = None, variable: Mapping[str, AnyArray] | None = None,
        sets: Iterable[Mapping[str, Any]] | None = None, start: Mapping[str, AnyArray] | None = None,
        fix: Mapping[str, float | bool] | Iterable[str] | None = None,
        limit: Mapping[str, tuple[float | None, float | None]] | None = None,
        constrain: Mapping[str, tuple[float, float]] | None = None, each: Iterable[str] | None = None,
        range: Any = None, statistic: str | None = None, integrate: bool = False, minos: bool = False,
        skip_missing: bool = False, **options: Any) -> Any:
    """Fits a formula in x, in which any other name is a parameter. Returns a Fit, or RowFits for many rows of data.

    The data are a histogram, whose `counts` get the Poisson statistic, or points `x` and `y` with perhaps a `sigma`.
    Counts without `edges` or `x` lie in the channels 0, 1, 2, ... With `edges_y`, the histogram has two dimensions.
    `variable` gives other names of the formula a value at each point. `sets` has a dict of these keywords for each of
    several data sets, which share the parameters but for those in `each`. `input=PATH` reads a file instead.

    Every parameter needs a value in `start`. `limit` and `range` take pairs, in which None is an open end, and
    `constrain` takes a mean and its sigma. A fit that does not converge gives a FailureWarning.

    >>> r = fit("a + b*x", x=[0, 1, 2, 3], y=[1.1, 2.9, 5.1, 6.9], sigma=0.1, start={"a": 0, "b": 1})
    >>> round(r.values["b"], 3), round(r.errors["b"], 3), r.ndf, r.converged
    (1.96, 0.045, 2, True)
    >>> r([10, 20]).round(2)
    array([20.66, 40.26])

    Counts or y of shape (fits, bins) are fitted row by row, and a start may then have a value for each:

    >>> fit("level", counts=[[4, 6], [19, 21]], start={"level": [3, 30]}).values["level"].round(3)
    array([ 5., 20.])
    """
    own = dict(zip(SET_KEYS, (counts, edges, edges_y, x, y, sigma, variable)))
    if sets is not None and any(value is not None for value in own.values()):
        raise ValueError("with sets, all data are given in their dicts")
    all_sets: list[Mapping[str, Any]] = [*([own] if sets is None else sets)]
    given = {("" if sets is None else f"sets/{k}/") + name: array
             for k, data in enumerate(all_sets) for name, array in _arrays_of_set(data).items()}
    first = all_sets[0] if all_sets else own
    if statistic is None and first.get("counts") is not None and first.get("sigma") is None:
        statistic = "poisson"
    columns = {name: values if isinstance(values, (str, int)) else f"variables/{name}"
               for name, values in (first.get("variable") or {}).items()}
    if not isinstance(start, (Mapping, type(None))):
        raise ValueError("start must be a dict, with a value for each of the formula's parameters")
    row_starts = {f"start/{name}": value for name, value in (start or {}).items() if _is_array(value)}
    return _result_of(*run("fit", {**given, **row_starts}, {
        "model": model, "variable": columns, "fix": fix, "limit": limit, "constrain": constrain, "each": each,
        "start": {name: value for name, value in (start or {}).items() if not _is_array(value)},
        "range": _ranges(range), "statistic": statistic, "integrate": integrate, "minos": minos,
        "skip_missing": skip_missing, **options}))


def fit_msr(path: Path | Iterable[Path], *, msr_out: Path | None = None, functions: Path | None = None,
            runs: str | Iterable[int | str] | None = None, global_: bool = False, fourier: bool = False,
            **options: Any) -> Any:
    """Runs one of musrfit's .msr files, and returns a Fit whose `sets` are its RUN blocks.

    Several files give a Scan, and so does a template with its `runs`, unless `global_` fits those at once.

    >>> r = fit_msr("examples/precession.msr")
    >>> r.converged, len(r.sets)
    (True, 1)
    """
    paths = [path] if isinstance(path, (str, os.PathLike)) else list(path)
    if not paths:
        raise ValueError("the path of a .msr file is wanted, or several")
    return _result_of(*run("fit", {}, {"FILE": paths, "msr_out": msr_out, "functions": functions, "runs": runs,
                                       "global": global_, "fourier": fourier, **options}))
