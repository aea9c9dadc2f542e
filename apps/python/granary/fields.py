"""Poisson's equation: `granary poisson`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .arrays import AnyArray, Destination, Doubles, is_path, on_host, shape_of, spread
from .results import Record, Result, run, tell


class Field(Result):
    """`u`, with `converged`, `iterations`, `residual` and `error_estimate`."""

    def __init__(self, record: Record, destination: Destination) -> None:
        super().__init__(record)
        self.u: AnyArray = destination.deliver(record["arrays"]["u"])
        self.residual_history: Doubles = on_host(record["arrays"]["residual_history"])


def poisson(u: AnyArray = None, f: AnyArray = None, k: AnyArray = None, fixed: AnyArray = None, *,
            periodic: Iterable[str] | None = None, neumann: Iterable[str] | None = None, tolerance: float | None = None,
            iterations: int | None = None, **options: Any) -> Field:
    """Solves for the free points of a 2-D or 3-D grid, by multigrid.

    At each free point p, the sum over its neighbours q of w (u_p - u_q) is f_p, where w is the harmonic mean of k_p and
    k_q. `u` has the values that are held: on the outer layer, and where `fixed` is true. `periodic` and `neumann` name
    the axes, such as "xy", whose ends are neighbours or are insulated instead; x is the last. A number stands for a
    uniform field, and the fields may be the paths of files.

    >>> import numpy as np
    >>> u = np.zeros((3, 5))
    >>> u[:, -1] = 8
    >>> poisson(u, neumann="y").u[0].round(6)
    array([0., 2., 4., 6., 8.])
    """
    fields = {"u": u, "f": f, "k": k, "fixed": fixed}
    files = {"input" if name == "u" else name: value for name, value in fields.items() if is_path(value)}
    given = {name: value for name, value in fields.items() if value is not None and not is_path(value)}
    shape = max((shape_of(name, value) for name, value in given.items()), key=len, default=())
    given = {name: value if shape_of(name, value) else spread(name, value, shape) for name, value in given.items()}
    field = Field(*run("poisson", given, {"periodic": periodic, "neumann": neumann, "tolerance": tolerance,
                                          "iterations": iterations, **options, **files}))
    tell(field, only_warns=not field.converged)
    return field
