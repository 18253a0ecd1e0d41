"""An output file that grows row by row, and that a later run can go on with.

A small record beside the file says which model began it. A row counts only once its line is whole.
"""

import csv
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from foveate.cli.parameters import RowFormat
from foveate.data.files import growing, is_stream, replacing, successor_of
from foveate.data.spreadsheet import unprotect
from foveate.errors import InputError, SettingError

_ADVICE = "leave out --resume to start again, or choose another file"


class Done:
    """The photos that a file has rows for, at eight bytes each."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._hashes = np.sort(np.fromiter(map(_hash, paths), np.int64))

    def __len__(self) -> int:
        return len(self._hashes)

    def __contains__(self, path: str) -> bool:
        index = np.searchsorted(self._hashes, wanted := _hash(path))
        return bool(index < len(self) and self._hashes[index] == wanted)


class Output:
    """`settings` are all that the rows depend on: the `model`, the `format` and so on."""

    def __init__(self, path: Path, settings: dict[str, Any], *, resume: bool) -> None:
        self._path, self._settings = path, settings
        self.done, self.length = Done(()), 0
        """The photos and the bytes that are there already."""
        self._unfinished: Path | None = None
        if resume:
            self._read()

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        if self._unfinished:
            os.truncate(self._unfinished, self.length)
        with growing(self._path, self._unfinished) as (path, file):
            self._record(path)
            yield file
            self._record(self._path)
        _record_of(successor_of(self._path)).unlink(missing_ok=True)

    def _record(self, path: Path) -> None:
        if self._settings["format"] != RowFormat.TABLE and not is_stream(path):
            with replacing(_record_of(path)) as partial:
                partial.write_text(json.dumps(self._settings) + "\n")
        elif not is_stream(path):
            _record_of(path).unlink(missing_ok=True)

    def _read(self) -> None:
        if self._settings["format"] == RowFormat.TABLE or is_stream(self._path):
            raise SettingError("--resume needs a file of CSV or JSON Lines; add --format csv")
        path = next((p for p in (successor_of(self._path), self._path) if p.exists()), None)
        if path is None or not path.stat().st_size:
            return
        try:
            began = dict(json.loads(_record_of(path).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"no record says which model began {self._path}; {_ADVICE}") from error
        for name, value in self._settings.items():
            if began.get(name) != value:
                what = "a different model" if name == "model" else f"a run with a different --{name}"
                raise InputError(f"{what} began {self._path}; {_ADVICE}")
        try:
            self.done, self._unfinished = Done(self._paths_in(path)), path
        except (ValueError, LookupError, TypeError, csv.Error) as error:
            raise InputError(f"{self._path} was changed after foveate wrote it; {_ADVICE}") from error

    def _paths_in(self, path: Path) -> Iterator[str]:
        """Also measures the whole rows, so that a part of one can be cut off."""
        is_csv, row = self._settings["format"] == RowFormat.CSV, b""
        with path.open("rb") as file:
            for line in file:
                row += line
                if row.endswith(b"\n") and not (is_csv and row.count(b'"') % 2):
                    text = row.decode("utf-8", "surrogateescape")
                    first = unprotect(next(csv.reader([text]))[0]) if is_csv else json.loads(text)["path"]
                    if self.length or not is_csv:
                        yield first
                    elif first != "path":
                        raise ValueError("no header")
                    self.length, row = self.length + len(row), b""


def _record_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.resume")


def _hash(path: str) -> int:
    digest = hashlib.blake2b(os.fsencode(Path(path).absolute()), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
