"""What the package raises, and how it warns."""

from __future__ import annotations

import inspect
import os
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .results import Result


class InputError(ValueError):
    """Bad input. `file` is None for a fault in an argument, and `line` for one of a whole file."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.file = file
        self.line = line


class UnfinishedError(RuntimeError):
    """The run could not finish, or failed its check. `result` holds what it got."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[type[UnfinishedError], tuple[str, Result]]:
        return type(self), (str(self), self.result)


class SimulationWarning(UserWarning):
    """What the command would print as a warning."""


def _input_error(message: bytes, source: bytes, line: int) -> InputError:
    """The extension calls this."""
    return InputError(message.decode(errors="replace"), os.fsdecode(source) or None, line or None)


def _warn(message: str) -> None:
    """Warns at the line that called the package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, SimulationWarning, stacklevel=level)
