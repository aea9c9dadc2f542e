"""From keyword arguments to the words of a command's flags."""

from __future__ import annotations

import difflib
import functools
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _core
from .worker import Keywords


@functools.cache
def keywords_of(command: str) -> frozenset[str]:
    return frozenset(_core.keywords_of(command))


def is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes)) and getattr(value, "ndim", 1) > 0


def word_of(value: Any) -> str:
    """A pair becomes A:B, and None an open end."""
    if value is None:
        return ""
    if isinstance(value, (str, os.PathLike)):
        return str(os.fspath(value))
    if is_collection(value):
        return ":".join(map(word_of, value))
    if isinstance(value, numbers.Integral):
        return str(int(value))
    number = float(value)
    return str(int(number)) if number.is_integer() and abs(number) < 2**53 else repr(number)


def words_of(value: Any) -> list[str] | None:
    """None if the flag is not given."""
    if value is None or isinstance(value, (bool, np.bool_)):
        return [] if value else None
    if isinstance(value, Mapping):
        words = [f"{name}" if item is None or item is True else f"{name}={word_of(item)}"
                 for name, item in value.items() if item is not False]
    else:
        words = [word_of(item) for item in (value if is_collection(value) else [value])]
    return words or None


def flags_of(command: str, options: Mapping[str, object]) -> Keywords:
    flags = []
    for keyword, value in options.items():
        if keyword not in keywords_of(command):
            near = difflib.get_close_matches(keyword, keywords_of(command), n=1)
            hint = f". Did you mean {near[0]!r}?" if near else ""
            raise TypeError(f"unexpected keyword argument {keyword!r}{hint}")
        try:
            words = words_of(value)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{keyword}: {error}") from None
        if words is not None:
            flags.append((keyword, words))
    return flags


def in_python_terms(command: str, message: str) -> str:
    """With the keywords in place of the flags that a message names."""
    def keyword(match: re.Match[str]) -> str:
        name = {"-o": "output", "-i": "input"}.get(match[0], match[0].lstrip("-").replace("-", "_"))
        return f"`{name}`" if name in keywords_of(command) else match[0]

    return re.sub(r"(?<![\w'-])(--[A-Za-z][\w-]*|-[oi]\b)", keyword, message)
