"""The files of a result, in memory or on disk."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from . import _calls, _core
from ._values import StrPath, text_of
from .errors import InputError

SUMMARY = "summary.json"
_INDEX = ".railyard-files"
_FORMAT = 1


def is_inside(name: object) -> bool:
    """Whether it is a relative path that does not leave its folder."""
    if not isinstance(name, str) or "\0" in name:
        return False
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts


@dataclass
class Folder:
    """A file is read once, so that a later run in the same place does not change the result."""

    path: Path | None
    files: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def take(cls, path: Path) -> Folder:
        """Reads all of a folder that is about to be removed."""
        folder = cls(path)
        return cls(None, {name: folder.read(name) for name in folder.names()})

    def place_of(self, name: str) -> str:
        return str(self.path / name) if self.path else name

    def has(self, name: str) -> bool:
        return name in self.files or (self.path is not None and (self.path / name).is_file())

    def names(self) -> list[str]:
        """Of the files in and below it."""
        if self.path is None:
            return list(self.files)
        return [str(file.relative_to(self.path)) for file in self.path.rglob("*")
                if file.is_file() and file.name != _INDEX]

    def read(self, name: str) -> bytes:
        if name not in self.files:
            place = self.place_of(name)
            if not self.has(name):
                raise InputError(f"{place}: there is no such file", place)
            try:
                self.files[name] = Path(place).read_bytes()
            except OSError as error:
                raise InputError(f"{place}: cannot read it: {error.strerror}", place) from None
        return self.files[name]

    def read_json(self, name: str, members: Mapping[str, type]) -> dict[str, Any]:
        """An object in railyard's format, with at least these members."""
        place = self.place_of(name)
        try:
            root = json.loads(self.read(name).decode(errors="replace"))
        except json.JSONDecodeError as error:
            raise InputError(f"{place}:{error.lineno}: {error.msg}, expected JSON",
                             place, error.lineno) from None
        if not isinstance(root, dict) or root.get("format") != _FORMAT:
            raise InputError(f"{place}: expected railyard's format {_FORMAT}", place)
        for member, kind in members.items():
            if not isinstance(root.get(member), kind):
                raise InputError(f"{place}: '{member}' is missing or of the wrong type", place)
        return root

    def below(self, name: str) -> Folder:
        if self.path is not None:
            return Folder(self.path / name)
        return Folder(None, {file.removeprefix(name + "/"): contents
                             for file, contents in self.files.items()
                             if file.startswith(name + "/")})


def save(target: StrPath, runs: Mapping[str, Mapping[str, bytes]], others: Mapping[str, bytes],
         inputs: Iterable[bytes]) -> Path:
    """Writes `runs`, which are by subfolder and have a summary each, and files that none lists."""
    if not text_of(target, "folder"):
        raise InputError("folder: the name is empty, expected a folder")
    root = Path(target)
    loose: dict[Path, dict[str, bytes]] = {}
    for name, contents in others.items():
        file = root / name
        if not (os.access(file, os.R_OK) and file.is_file() and file.read_bytes() == contents):
            loose.setdefault(file.parent, {})[file.name] = contents
    folders = [(os.fsencode(path), {os.fsencode(name): text for name, text in files.items()})
               for path, files in [*((root / name, run) for name, run in runs.items()),
                                   *sorted(loose.items(), reverse=True)]]
    _calls.complete(lambda: _core.save(folders, list(inputs)))
    return root
