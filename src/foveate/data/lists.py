"""Reading a CSV or TSV list of labelled photos, as spreadsheets save it."""

import csv
import io
import itertools
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from foveate.data.spreadsheet import unprotect
from foveate.errors import InputError

_COLUMNS = ("path", "label", "group")
_DELIMITERS = ",;\t|"
_ROWS_BEFORE_HEADER = 50


class Entry(NamedTuple):
    """A labelled photo. Entries with the same `group`, unless it is empty, stay together in splits."""

    path: str
    label: str
    group: str = ""


def read_list(path: Path) -> Iterator[Entry]:
    """Yield the rows of a list with `path`, `label` and optionally `group`."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; give a folder, or a list saved as CSV UTF-8") from error
    delimiter, header_line, header = _find_header(text, path)
    width = max(index for index, name in enumerate(header) if name) + 1
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if rows.line_num <= header_line or not any(cells) or _names(cells) == header:
                continue
            where = f"{path}, line {rows.line_num}"
            if any(cells[len(header) :]) or (any(cells[width:]) and header[width - 1] in _COLUMNS):
                raise InputError(f"{where} has more cells than the header; quote text with {delimiter!r}")
            values = {name: unprotect(cell) for name, cell in zip(header, cells, strict=False)}
            for name in ("path", "label"):
                if not values.get(name):
                    raise InputError(f"{where} has no {name}; fill it in or remove the row")
            yield Entry(_locate(values["path"], path.parent), values["label"], values.get("group", ""))
    except csv.Error as error:
        raise InputError(
            f"{path}, line {rows.line_num} is not valid CSV ({error}); check its quotes"
        ) from error


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def _find_header(text: str, path: Path) -> tuple[str, int, list[str]]:
    """The delimiter is the one that yields a row with both column names."""
    lines = itertools.islice(io.StringIO(text, newline=""), _ROWS_BEFORE_HEADER)
    for (number, line), delimiter in itertools.product(enumerate(lines, 1), _DELIMITERS):
        if len(line) > csv.field_size_limit():
            continue
        header = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        if "path" in header and "label" in header:
            for name in _COLUMNS:
                if header.count(name) > 1:
                    raise InputError(f"{path}, line {number} has two columns named {name}; rename one")
            return delimiter, number, header
    raise InputError(f"{path} has no header with the columns path and label; add one")


def _locate(name: str, folder: Path) -> str:
    """Lists travel between systems that differ in their slashes and in how they store accents."""
    portable = name.replace("\\", "/")
    spellings = (name, portable, *(unicodedata.normalize(form, portable) for form in ("NFC", "NFD")))
    paths = [str(folder / spelling) for spelling in spellings]
    return next(filter(os.path.exists, paths), paths[0])
