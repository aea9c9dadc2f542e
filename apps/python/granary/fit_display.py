"""A fit as a table in a notebook, and as a figure."""

from __future__ import annotations

import html
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from .arrays import Doubles

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .fit_results import Fit, FittedPoints, RowFits

MOST_POINTS = 1000


def _to_its_error(value: float, error: float) -> str:
    """Up to the second digit of the error."""
    if not (0 < abs(error) < math.inf and 0 < abs(value) < math.inf):
        return f"{value:.6g}"
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(abs(error))) + 2
    return f"{value:#.{min(max(digits, 1), 17)}g}".rstrip(".") if abs(error) < 100 else f"{value:.{max(digits, 1)}g}"


def _cells(name: str, parameter: dict[str, Any]) -> dict[str, str]:
    cells = {"parameter": name, "value": _to_its_error(parameter["value"], parameter["error"])}
    for key in "error", "minos_lower", "minos_upper":
        if key in parameter:
            cells[key] = "" if parameter["fixed"] else _to_its_error(parameter[key], parameter[key])
    notes = {"fixed": "fixed", "at_limit": "at its limit", "undetermined_because_of": "not determined"}
    return {**cells, "": ", ".join(note for key, note in notes.items() if parameter.get(key))}


def html_table(fit: Fit | RowFits) -> str:
    answer = fit.answer
    caption = f"{answer['statistic_type']} statistic {answer['statistic']:.6g} for {answer['ndf']} degrees of freedom"
    if "fits" in answer:
        caption = f"Medians of the {answer['statuses']['converged']} of {answer['fits']} fits that converged: {caption}"
    elif not answer["converged"]:
        caption = f"Not converged: {caption}"
    rows = [_cells(name, parameter) for name, parameter in answer["parameters"].items()]

    def line(tag: str, cells: Any) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    lines = [line("th", row) for row in rows[:1]] + [line("td", row.values()) for row in rows]
    remarks = [f"<p><b>{label}:</b> {html.escape(text)}</p>"
               for label, texts in [("Failure", fit.failures), ("Warning", fit.warnings)] for text in texts]
    return f"<table><caption>{html.escape(caption)}</caption>{''.join(lines)}</table>{''.join(remarks)}"


def _plot_in_one_dimension(figure: Figure, points: FittedPoints, row: int, y: Doubles, model: Doubles,
                           variance: Doubles | None, log: bool) -> None:
    """Beyond MOST_POINTS, neighbours are averaged."""
    order = np.argsort(points.x, kind="stable")
    group = math.ceil(len(order) / MOST_POINTS)
    firsts = np.arange(0, len(order), group)
    sizes = np.diff(firsts, append=len(order))

    def mean(values: Doubles) -> Doubles:
        return np.asarray(np.add.reduceat(values[order], firsts) / sizes)

    x, y, model = mean(points.x), mean(y), mean(model)
    error = None if variance is None else np.sqrt(mean(variance) / sizes)
    above, below = figure.subplots(2, sharex=True, gridspec_kw={"height_ratios": [3, 1], "hspace": 0})
    above.errorbar(x, y, np.sqrt(y / sizes) if points.is_poisson else error, fmt=".", markersize=3, linewidth=0.6,
                   label="data" if group == 1 else f"data, means of {group}")
    if points.variables or group > 1:
        above.plot(x, model, zorder=3, label="fit")
    else:
        dense = np.linspace(x[0], x[-1], 2 * MOST_POINTS)
        above.plot(dense, np.asarray(points.curves(dense, {}, row))[0], zorder=3, label="fit")
    above.set(ylabel="counts" if points.is_poisson else "y", yscale="log" if log else "linear")
    above.legend()
    below.axhline(0, color="grey", linewidth=0.6)
    below.plot(x, _residuals(y, model, error), ".", markersize=3)
    below.set(xlabel="x", ylabel="residual" if error is None else "residual / error")


def _residuals(y: Doubles, model: Doubles, error: Doubles | None) -> Doubles:
    return y - model if error is None else np.divide(y - model, error, out=np.zeros_like(y), where=error > 0)


def _plot_in_two_dimensions(figure: Figure, points: FittedPoints, y: Doubles, model: Doubles,
                            variance: Doubles | None, log: bool) -> None:
    (across, columns), (up, rows) = (np.unique(axis, return_inverse=True) for axis in (points.x, points.variables["y"]))
    residuals = _residuals(y, model, None if variance is None else np.sqrt(variance))
    reach = np.abs(residuals).max()
    alike = {"norm": "log"} if log else {"vmin": min(y.min(), model.min()), "vmax": max(y.max(), model.max())}
    figure.set_size_inches(12, 3.5)
    for axes, title, values, colours in zip(
            figure.subplots(1, 3, sharey=True), ["data", "fit", "residual" if variance is None else "residual / error"],
            [y, model, residuals], [alike, alike, {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}]):
        image = np.full((len(up), len(across)), np.nan)
        image[rows, columns] = values
        figure.colorbar(axes.pcolormesh(across, up, image, shading="nearest", **colours), ax=axes)
        axes.set(title=title, xlabel="x", ylabel="y")


def plot(points: FittedPoints, row: int, log: bool) -> Figure:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plot() needs matplotlib, which is not installed") from error
    y = np.atleast_2d(points.y)[row]
    model = np.asarray(points.curves(points.x, points.variables, row))[0]
    variance = None if points.sigma is None else np.atleast_2d(points.sigma)[row] ** 2
    if points.is_poisson:
        variance = np.maximum(model, 0)
    figure = pyplot.figure(layout="constrained")
    second_axis = points.variables.get("y")
    if second_axis is not None and len(np.unique(second_axis)) * len(np.unique(points.x)) <= 4 * len(y):
        _plot_in_two_dimensions(figure, points, y, model, variance, log)
    else:
        _plot_in_one_dimension(figure, points, row, y, model, variance, log)
    return figure
