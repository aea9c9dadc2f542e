"""Gravitating bodies: `granary nbody`."""

from __future__ import annotations

from typing import Any, NamedTuple

from .arrays import AnyArray, Destination, Doubles, is_path, on_host, shape_of, spread
from .results import Record, Result, run, tell


class Snapshots(NamedTuple):
    time: AnyArray  # (S), the start included
    position: AnyArray  # (S, N, 3)
    velocity: AnyArray


class Bodies(Result):
    """The bodies at the end, with `time`, `steps` and `energy_error`.

    A run that is resumed, but had finished already, has only its record.
    """

    def __init__(self, record: Record, destination: Destination) -> None:
        super().__init__(record)
        arrays = record["arrays"]

        def delivered(name: str) -> AnyArray:
            return destination.deliver(arrays[name]) if name in arrays else None

        self.position: AnyArray = delivered("position")
        self.velocity: AnyArray = delivered("velocity")
        self.mass: AnyArray = delivered("mass")
        self.energy_history: Doubles | None = on_host(arrays["energy_history"]) if arrays else None
        self.snapshots: Snapshots | None = None
        if "snapshots/time" in arrays:
            self.snapshots = Snapshots(*(delivered(f"snapshots/{name}") for name in Snapshots._fields))


def nbody(position: AnyArray = None, velocity: AnyArray = None, mass: AnyArray = None, *, time: float | None = None,
          G: float | None = None, accuracy: float | None = None, snapshot_every: float | None = None,
          steps: int | None = None, dt: float | None = None, softening: float | None = None,
          precision: str | None = None, **options: Any) -> Bodies:
    """Follows bodies of shapes (N, 3), (N, 3) and (N), or those of a file whose path is the first argument.

    With `time` it takes adaptive Hermite steps, and may keep snapshots. Otherwise it takes leapfrog `steps` of `dt`.
    G is 1 unless it is given.

    >>> import math
    >>> earth = nbody([[0, 0, 0], [1, 0, 0]], [[0, 0, 0], [0, 1, 0]], [1, 0], time=math.pi)
    >>> float(earth.position[1, 0].round(6))
    -1.0
    """
    if is_path(position):
        options, position = {**options, "input": position}, None
    elif position is not None:
        mass = spread("mass", mass, shape_of("position", position)[:1])
    bodies = Bodies(*run("nbody", {"position": position, "velocity": velocity, "mass": mass}, {
        "time": time, "G": G, "accuracy": accuracy, "snapshot_every": snapshot_every, "steps": steps, "dt": dt,
        "softening": softening, "precision": precision, **options}))
    tell(bodies)
    return bodies
