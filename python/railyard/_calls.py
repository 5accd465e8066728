"""Waits for the library's work, and shows what it says meanwhile."""

from __future__ import annotations

import atexit
import os
import select
import sys
from collections.abc import Callable, Collection

from . import _core
from .errors import InputError, _warn

_POLL_MS = 100
_CLEAR_LINE = "\r\033[K"
_BAR_COLUMNS = 79

_awaited: set[_core.Call] = set()
os.register_at_fork(after_in_child=_awaited.clear)


def _is_notebook() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")


def redraws() -> bool:
    """Whether progress can be one line that is drawn over and over."""
    return _is_notebook() or (sys.stderr is not None and sys.stderr.isatty())


def _show(call: _core.Call) -> None:
    output, warnings = call.take_output()
    if output and sys.stderr is not None:
        text = output.decode(errors="replace")
        if _is_notebook():  # which knows the carriage return, but cannot clear a line
            text = text.replace(_CLEAR_LINE, "\r" + " " * _BAR_COLUMNS + "\r")
        sys.stderr.write(text)
        sys.stderr.flush()
    for warning in warnings:
        _warn(warning.decode(errors="replace"))


def _pause(call: _core.Call) -> None:
    ending = select.poll()
    ending.register(call, select.POLLIN)
    ending.poll(_POLL_MS)


def _stop(call: _core.Call) -> None:
    """A call that is still reading its inputs cannot be stopped, and is left to end by itself."""
    call.stop()
    while call.is_writing():
        _pause(call)


def complete(start: Callable[[], _core.Call], keywords: Collection[str] = ()) -> list[bytes]:
    """Does the work, and gives the files that it read."""
    call = start()
    try:
        _awaited.add(call)
        while not call.is_over():
            _pause(call)
            _show(call)
    except BaseException:
        _stop(call)
        raise
    finally:
        _awaited.discard(call)
        _show(call)
    try:
        return call.finish()
    except InputError as error:
        # The library locates a fault in an argument or a variable as it does one in a file.
        source = error.file or ""
        if (source in keywords or source.startswith(("-", "AS_"))) and not os.path.exists(source):
            error.file = error.line = None
        raise error.with_traceback(None)


@atexit.register
def _stop_all() -> None:
    """Daemon threads may still be waiting."""
    try:
        for call in list(_awaited):
            _stop(call)
    finally:
        _core.exit_without_destructors()
