"""Arrays on their way in and out."""

from __future__ import annotations

import os
import sys
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from . import _core
from .worker import worker

# NumPy's, or another library's: whatever numpy.asarray or DLPack takes.
AnyArray = Any
Doubles = NDArray[np.float64]
Path = Union[str, "os.PathLike[str]"]

# DLPack's numbers for kinds of memory.
CPU, CUDA = 1, 2
ON_HOST = (CPU, 3, 11)


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def speaks_dlpack(value: object) -> bool:
    return hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray)


def gpu_of(value: AnyArray) -> int | None:
    """The number of the GPU that an array is on."""
    if not speaks_dlpack(value):
        return None
    kind, number = value.__dlpack_device__()
    return None if int(kind) in ON_HOST else int(number)


def as_numpy(name: str, value: object) -> NDArray[Any]:
    """The array itself if the C++ can read it. A masked value becomes NaN, so that it cannot pass for data."""
    try:
        array = np.asanyarray(value.toarray() if hasattr(value, "toarray") else value)
        if array.dtype.kind not in "biufO" or (array.dtype.kind == "O" and any(isinstance(v, str) for v in array.flat)):
            raise TypeError("it holds complex numbers" if array.dtype.kind == "c" else f"it holds {array.dtype}")
        if isinstance(array, np.ma.MaskedArray):
            array = np.where(array.mask, np.nan, array.data)
        is_readable = array.dtype.char in "?bBhHiIlLqQefd" and array.dtype.isnative and array.flags.aligned
        return np.asarray(array) if is_readable else np.array(array, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None


def shape_of(name: str, value: AnyArray) -> tuple[int, ...]:
    if not speaks_dlpack(value):
        return as_numpy(name, value).shape
    return tuple(value.shape if hasattr(value, "shape") else np.from_dlpack(value).shape)


def spread(name: str, value: AnyArray, shape: tuple[int, ...]) -> AnyArray:
    """A number, or an array with just the last axes of the shape, stands for all."""
    if value is None or is_path(value) or speaks_dlpack(value):
        return value
    array = as_numpy(name, value)
    is_short = array.ndim < len(shape) and array.shape == shape[len(shape) - array.ndim:]
    return np.broadcast_to(array, shape) if is_short else array


def lend(name: str, value: AnyArray) -> object:
    """For the C++. Another library makes granary's stream wait for its own, so this belongs in the caller's thread."""
    if not speaks_dlpack(value):
        return as_numpy(name, value)
    if getattr(value, "requires_grad", False):
        value = value.detach()
    gpu = gpu_of(value)
    options = {}
    if gpu is not None:
        if _core.device_kind == CPU:
            raise ValueError(f"{name} is on a GPU, but this granary was built for CPUs. Copy it to the host first.")
        if gpu != worker.gpu:
            raise ValueError(f"{name} is on GPU {gpu}, but granary has started on GPU {worker.gpu}")
        options["stream"] = worker.stream or (1 if _core.device_kind == CUDA else 0)  # DLPack's default streams
    try:
        try:
            return value.__dlpack__(max_version=(1, 0), **options)
        except TypeError:  # a library from before DLPack 1.0
            return value.__dlpack__(**options)
    except (BufferError, TypeError, RuntimeError) as error:
        if gpu is None and hasattr(value, "__array__"):
            return as_numpy(name, value)
        raise ValueError(f"{name} cannot be passed through DLPack: {error}") from None


def on_host(array: _core.Array) -> Doubles:
    return np.asarray(worker.call(array.on_host) if array.is_on_gpu else array)


def doubles_of(name: str, value: AnyArray) -> Doubles:
    """Of any array, on the host and contiguous."""
    if not speaks_dlpack(value):
        return np.array(as_numpy(name, value), dtype=np.float64, order="C")
    worker.engine("fit", [])
    lent = lend(name, value)
    return np.asarray(worker.call(lambda: _core.copy_to_host(name, lent)))


class DeviceArray:
    """A result on the GPU, for a library that granary does not know. Its `from_dlpack` takes it."""

    def __init__(self, array: _core.Array) -> None:
        self._array = array
        self.shape = tuple(array.shape)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _core.device_kind, worker.gpu

    def __dlpack__(self, *, stream: object = None, max_version: object = None, dl_device: object = None,
                   copy: bool | None = None) -> object:
        """The values are finished, so no stream has to wait."""
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("granary lends this array where it is; copy it afterwards")
        return self._array.capsule(worker.gpu)

    def numpy(self) -> Doubles:
        return on_host(self._array)

    def __repr__(self) -> str:
        return f"<granary.DeviceArray of shape {self.shape} on GPU {worker.gpu}>"


class Destination:
    """Where results go: to the library of the first argument that is on the GPU, and otherwise to NumPy."""

    def __init__(self, *arguments: AnyArray) -> None:
        on_gpu = [value for value in arguments if gpu_of(value) is not None]
        self.gpu = gpu_of(on_gpu[0]) if on_gpu else None
        self._library = None
        if on_gpu and hasattr(on_gpu[0], "__array_namespace__"):
            self._library = on_gpu[0].__array_namespace__()
        elif on_gpu:
            modules = (sys.modules.get(kind.__module__.partition(".")[0]) for kind in type(on_gpu[0]).__mro__)
            self._library = next((module for module in modules if hasattr(module, "from_dlpack")), None)

    def deliver(self, array: _core.Array) -> AnyArray:
        if self.gpu is None:
            return on_host(array)
        result = DeviceArray(array if array.is_on_gpu else worker.call(array.on_device))
        return result if self._library is None else self._library.from_dlpack(result)
