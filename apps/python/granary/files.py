"""What a command wrote with -o."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from .arrays import Path
from .results import Result, tell
from .worker import worker


class StoredResults(Result):
    """A file's record. `datasets` has the paths of its arrays, and indexing by one reads it."""

    def __init__(self, path: Path) -> None:
        record = worker.call(lambda: _core.read_record(os.fsencode(path)))
        super().__init__(record)
        self.path = os.path.abspath(path)
        self.datasets: list[str] = record["datasets"]

    def __contains__(self, dataset: str) -> bool:
        return dataset.lstrip("/") in self.datasets

    def __getitem__(self, dataset: str) -> NDArray[Any]:
        if dataset not in self:
            raise KeyError(f"{self.path} has no dataset {dataset}")
        array, is_complex = worker.call(lambda: _core.read_dataset(os.fsencode(self.path), dataset))
        return np.asarray(array).view(np.complex128)[..., 0] if is_complex else np.asarray(array)


def read_results(path: Path) -> StoredResults:
    """Opens the output of any command and any release. Its warnings and failures are given as warnings.

    >>> import pathlib, tempfile, granary
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "solution.h5")
    ...     x = granary.solve([[4]], [2], output=path)
    ...     results = read_results(path)
    ...     results["x"], results.rates[0]["name"], results.rates[0]["verified"]
    (array([0.5]), 'lu.factor', True)
    """
    results = StoredResults(path)
    tell(results, only_warns=True)
    return results
