"""Python's values as the library's: texts, lists and maps."""

from __future__ import annotations

import numbers
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from ._core import _Value

StrPath = str | os.PathLike[str]

_DEEPEST = 12


def text_of(value: object, keyword: str) -> bytes:
    if hasattr(value, "tolist"):  # numpy's scalars
        value = value.tolist()
    if isinstance(value, bool):
        value = str(value).lower()
    elif isinstance(value, numbers.Integral):
        value = str(int(value))
    elif isinstance(value, numbers.Real):
        value = repr(float(value)).removesuffix(".0")
    if not isinstance(value, (str, bytes, os.PathLike)):
        raise InputError(f"{keyword}: found a value of type {type(value).__name__}, expected "
                         "text, a number or a path")
    text = os.fsencode(value)
    if b"\0" in text:
        raise InputError(f"{keyword}: found a null character, expected text")
    return text


def _value_of(value: object, keyword: str, depth: int) -> _Value:
    if depth > _DEEPEST:
        raise InputError(f"{keyword}: values are nested over {_DEEPEST} deep")
    if hasattr(value, "tolist"):  # numpy's arrays, and pandas' series
        value = value.tolist()
    if isinstance(value, Mapping):
        return {text_of(key, keyword): _value_of(part, keyword, depth + 1)
                for key, part in value.items() if part is not None}
    if isinstance(value, Sequence) and not isinstance(value, (str, bytes)):
        return [_value_of(item, keyword, depth + 1) for item in value]
    return text_of(value, keyword)


def members_of(keywords: Mapping[str, Any]) -> dict[bytes, _Value]:
    """Leaves out what is None."""
    return {text_of(keyword, keyword): _value_of(value, keyword, 0)
            for keyword, value in keywords.items() if value is not None}
