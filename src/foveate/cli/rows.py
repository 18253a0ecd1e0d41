"""The rows that predict writes, in each format."""

import csv
import io
import json
from typing import Any

import numpy as np

from foveate.arrays import Array
from foveate.cli.parameters import RowFormat
from foveate.data.spreadsheet import protect
from foveate.recipes.model import Answer
from foveate.report.text import plain

_FIELDS = ("path", "label", "confidence", "unfamiliar", "error")
_WIDEST_LABEL = 40


class Rows:
    """Turns answers into lines of text, one at a time, so that they can be streamed."""

    def __init__(self, format: RowFormat, classes: Array, top: int, *, terminal: bool) -> None:
        self._format, self._classes, self._terminal = format, classes.tolist(), terminal
        self._top = min(top, len(classes))
        self._width = min(_WIDEST_LABEL, max(len("label"), *(len(plain(str(c))) for c in self._classes)))

    def header(self) -> str:
        if self._format == RowFormat.CSV:
            more = [f"{name}_{rank}" for rank in range(2, self._top + 1) for name in ("label", "confidence")]
            return self._csv([*_FIELDS, *more])
        return f"{'label':{self._width}}  confidence  path\n" if self._format == RowFormat.TABLE else ""

    def line(self, path: str, answer: Answer | None, error: str | None) -> str:
        best: list[tuple[Any, float | None]] = [(None, None)] * self._top
        if answer:
            order = np.argsort(-answer.scores, kind="stable")[: self._top]
            best = [
                (self._classes[i], p)
                for i, p in zip(order, answer.probabilities[order].tolist(), strict=True)
            ]
        cells = [path, *best[0], answer.unfamiliar if answer else None, error]
        if self._format == RowFormat.CSV:
            return self._csv(cells + [cell for pair in best[1:] for cell in pair])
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

    def _csv(self, cells: list[Any]) -> str:
        def written(cell: Any) -> Any:
            if isinstance(cell, str):
                return protect(plain(cell) if self._terminal else cell)
            return str(cell).lower() if isinstance(cell, bool) else cell

        text = io.StringIO()
        csv.writer(text).writerow(map(written, cells))  # its default line end makes it quote both CR and LF
        return text.getvalue().removesuffix("\r\n") + "\n"
