"""The rows that predict writes, in each format, and what an earlier file's rows say."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.cli.parameters import RowFormat
from foveate.datasets.spreadsheet import protect, unprotect
from foveate.errors import InputError
from foveate.models.model import Model
from foveate.photos.inputs import Outcome
from foveate.photos.photo import Photo
from foveate.report.text import plain
from foveate.runtime.files import short_hash

_FIELDS = ("path", "label", "confidence", "unfamiliar", "error")
_WIDEST_LABEL = 40


class Verdict(NamedTuple):
    """All that the outputs need of an answer."""

    classes: list[int]
    """The best first."""
    confidences: list[float]
    unfamiliar: bool


def verdict_of(photo: Photo, model: Model, top: int) -> Verdict:
    answer = model.predict(photo)
    order = np.argsort(-answer.scores, kind="stable")[:top]
    return Verdict(order.tolist(), answer.probabilities[order].tolist(), bool(answer.unfamiliar))


class Rows:
    """Turns answers into lines of text, one at a time, so that they can be streamed."""

    def __init__(self, format: RowFormat, classes: Array, top: int, *, terminal: bool) -> None:
        self._format, self._classes, self._terminal = format, classes.tolist(), terminal
        self._top = min(top, len(classes))
        self._width = min(_WIDEST_LABEL, max(len("label"), *(len(plain(str(c))) for c in self._classes)))

    def header(self) -> str:
        if self._format == RowFormat.CSV:
            more = [f"{name}_{rank}" for rank in range(2, self._top + 1) for name in ("label", "confidence")]
            return csv_line([*_FIELDS, *more], terminal=self._terminal)
        return f"{'label':{self._width}}  confidence  path\n" if self._format == RowFormat.TABLE else ""

    def line(self, outcome: Outcome[Verdict]) -> str:
        path, _, answer, error = outcome
        best: list[tuple[Any, float | None]] = [(None, None)] * self._top
        if answer:
            best = [(self._classes[i], p) for i, p in zip(answer.classes, answer.confidences, strict=True)]
        cells = [path, *best[0], answer.unfamiliar if answer else None, error]
        if self._format == RowFormat.CSV:
            return csv_line(chain(cells, *best[1:]), terminal=self._terminal)
        if self._format == RowFormat.JSONL:
            row = dict(zip(_FIELDS, cells, strict=True))
            if self._top > 1:
                row["top"] = [{"label": label, "confidence": p} for label, p in best if p is not None]
            return json.dumps(row) + "\n"
        if not answer:
            return plain(f"{'-':{self._width}}  {'-':>10}  {path}  ({error})") + "\n"
        notes = ["unfamiliar"] * answer.unfamiliar + [f"or {label} {p:.2f}" for label, p in best[1:]]
        label, confidence = best[0]
        text = f"{plain(str(label)):{self._width}}  {confidence:10.2f}  {path}"
        return plain(f"{text}  ({'; '.join(notes)})" if notes else text) + "\n"


def csv_line(cells: Iterable[Any], *, terminal: bool) -> str:
    def written(cell: Any) -> Any:
        if isinstance(cell, str):
            return protect(plain(cell) if terminal else cell)
        return str(cell).lower() if isinstance(cell, bool) else cell

    text = io.StringIO()
    csv.writer(text).writerow(map(written, cells))  # its default line end makes it quote both CR and LF
    return text.getvalue().removesuffix("\r\n") + "\n"


def gist_of(line: str, format: RowFormat) -> str | None:
    """What a row says, less its confidences: all that someone might correct. None for a photo's error."""
    return _gist(next(csv.reader([line])) if format == RowFormat.CSV else line)[1]


def gists_in(path: Path) -> Iterator[tuple[str, str | None]]:
    """The photo and the gist of each row of a CSV or JSON Lines file, less a last one that was cut off."""
    if not path.exists():
        return
    with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        first = last = file.readline()
        lines = (last := line for line in file)
        try:
            if first.startswith("{"):
                yield from (_gist(line) for line in chain([first], lines) if line.strip())
            elif first.startswith("path,"):
                yield from (_gist(row) for row in csv.reader(lines, strict=True) if row)
        except (ValueError, LookupError, TypeError, csv.Error) as error:
            if file.read(1) or (last.endswith("\n") and not isinstance(error, csv.Error)):
                raise InputError(
                    f"{path} was changed after foveate wrote it; choose another output, or move it away"
                ) from error


def _gist(row: str | list[str]) -> tuple[str, str | None]:
    if isinstance(row, str):
        cells = dict(json.loads(row))
    else:
        cells = dict(zip(_FIELDS, map(unprotect, row[: len(_FIELDS)]), strict=True))
    said = {name: cell for name, cell in cells.items() if name not in ("path", "confidence", "top")}
    failed = cells["label"] in (None, "") and not cells["confidence"]
    return str(cells["path"]), None if failed else short_hash(json.dumps(said))
