"""The programs that come with the package: python -m railyard, and a wheel's commands."""

import os
import signal
import sys
from typing import NoReturn

from . import _core


def _start(program: str) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.fsdecode(_core.prefix()), "bin", program), [program, *sys.argv[1:]])


def railyard() -> NoReturn:
    _start("railyard")


def simai_simulator() -> NoReturn:
    _start("SimAI_simulator")


def simai_analytical() -> NoReturn:
    _start("SimAI_analytical")


if __name__ == "__main__":
    railyard()
