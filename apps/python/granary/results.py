"""What all functions share: calling a command, and the record of its outcome."""

from __future__ import annotations

import functools
import json
import sys
import warnings
from collections.abc import Mapping
from types import FrameType
from typing import Any

from . import _core, arrays
from .keywords import flags_of, in_python_terms
from .worker import worker

Record = dict[str, Any]


class GranaryWarning(UserWarning):
    """One of an outcome's warnings."""


class FailureWarning(GranaryWarning):
    """A failure of a result that says `converged = False`, or that was read from a file."""


class Failure(RuntimeError):
    """The answer cannot be used. `result` has it all the same."""

    result: Result


class Result:
    """An outcome. Each key of its `answer` is also an attribute, and it prints as the program does."""

    def __init__(self, record: Record) -> None:
        self.answer: dict[str, Any] = record["answer"]
        self.warnings: list[str] = record["warnings"]
        self.failures: list[str] = record["failures"]
        self.advice: list[str] = record["advice"]
        self._text: str = record["text"]
        self._json: str = record["json"]

    def to_json(self) -> str:
        """What the program prints with --json."""
        return self._json

    @functools.cached_property
    def rates(self) -> list[dict[str, Any]]:
        """Each has its `name`, `value`, `unit` and `verified`, and more. pandas.DataFrame takes the list."""
        return list(json.loads(self._json)["results"])

    @functools.cached_property
    def provenance(self) -> dict[str, Any]:
        return dict(json.loads(self._json)["provenance"])

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["answer"][name]
        except (KeyError, TypeError):
            raise AttributeError(f"this {type(self).__name__} has no {name!r}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(self.answer or ())]

    def __repr__(self) -> str:
        return self._text.rstrip("\n")


def run(command: str, given: Mapping[str, arrays.AnyArray], options: Mapping[str, object],
        memory: int = 0) -> tuple[Record, arrays.Destination]:
    """Arrays that are None are left out. See Engine::run for `memory`."""
    present = {name: value for name, value in given.items() if value is not None}
    destination = arrays.Destination(*present.values())
    flags = flags_of(command, options)
    chooses_gpu = destination.gpu is not None and options.get("kokkos_device_id") is None
    cancellation = _core.Cancellation()
    try:
        engine = worker.engine(command, flags + [("kokkos_device_id", [str(destination.gpu)])] * chooses_gpu)
        lent = {name: arrays.lend(name, value) for name, value in present.items()}
        record = worker.call(lambda: engine.run(command, flags, lent, memory, cancellation), cancellation.set)
    except ValueError as error:
        raise ValueError(in_python_terms(command, str(error))) from None
    for notice in record["notices"]:
        warn(notice, GranaryWarning)
    return record, destination


def warn(text: str, category: type[Warning]) -> None:
    """At the line that called into this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, category, stacklevel=level)


def tell(result: Result, *, only_warns: bool = False, error: type[Failure] = Failure) -> None:
    """Passes on the outcome's warnings and failures."""
    for text in result.warnings:
        warn(text, GranaryWarning)
    if only_warns:
        for text in result.failures:
            warn(text, FailureWarning)
    elif result.failures:
        failure = error("\n".join(result.failures))
        failure.result = result
        raise failure
