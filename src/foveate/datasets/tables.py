"""CSV files, workbooks and JSON as tables of text."""

import csv
import io
import itertools
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from foveate.datasets.spreadsheet import unprotect
from foveate.errors import InputError
from foveate.photos.folders import JSON_SUFFIXES, WORKBOOK_SUFFIXES

_DELIMITERS = ",;\t|"
_ROWS_BEFORE_HEADER = 50
_MAX_BYTES, _MAX_ROWS, _MAX_KEYS = 200_000_000, 1_000_000, 2_000
_MAX_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>(?!</)')

Row = tuple[str, list[str]]
"""Where a row is, such as "line 7", and its cells."""

Rate = Callable[[list[list[str]]], tuple[int, int]]
"""From a table's first rows, how surely one is its header (0 for not at all), and which."""


class NotAListError(InputError):
    """A file that does not seem meant as a list of labelled photos."""


class Table(NamedTuple):
    source: str
    sheet: str
    header: list[str]
    rows: list[Row]
    delimiter: str = ""


def read_tables(path: Path, rate: Rate) -> list[Table]:
    """The table in a file or, in a workbook, those that `rate` puts first."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise NotAListError(f"{path} is over {_MAX_BYTES // 10**6} MB, which is the limit for a list")
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            tables = _read_workbook(path, rate)
        else:
            text = path.read_bytes().decode("utf-8-sig")
            tables = (
                _read_json(path, text)
                if path.suffix.lower() in JSON_SUFFIXES
                else _read_csv(path, text, rate)
            )
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; give a folder, or a list saved as CSV UTF-8") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    if not tables:
        raise NotAListError(
            f"{path} has no header that names a column of photos; add one, such as path,label"
        )
    return tables


def _bounded(rows: Iterable[Row], path: Path) -> list[Row]:
    filled = ((where, [cell.strip() for cell in cells]) for where, cells in rows if "".join(cells).strip())
    first = list(itertools.islice(filled, _MAX_ROWS + 1))
    if len(first) > _MAX_ROWS:
        raise InputError(f"{path} has over {_MAX_ROWS:,} rows, which is the limit; use a sample of them")
    return first


def _read_csv(path: Path, text: str, rate: Rate) -> list[Table]:
    """The delimiter is the one that yields the likeliest header."""
    lines = io.StringIO(text, newline="")
    first = [line[: csv.field_size_limit() - 1] for line in itertools.islice(lines, _ROWS_BEFORE_HEADER)]

    def rated(delimiter: str) -> tuple[int, int, int]:
        rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in first]
        score, index = rate([[cell.strip() for cell in row] for row in rows])
        return score, len(rows[index]) if score else 0, index

    delimiter = max(_DELIMITERS, key=lambda delimiter: rated(delimiter)[:2])
    score, _, titles = rated(delimiter)
    if not score:
        return []
    lines.seek(0)
    body = itertools.islice(lines, titles, None)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = _bounded(((f"line {titles + reader.line_num}", row) for row in reader), path)
    except csv.Error as error:
        raise InputError(
            f"{path}, line {titles + reader.line_num} is not valid CSV ({error}); check its quotes"
        ) from error
    for _, cells in rows:
        cells[:] = map(unprotect, cells)
    return [Table(str(path), "", rows[0][1], rows[1:], delimiter)]


def _read_workbook(path: Path, rate: Rate) -> list[Table]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    rated = []
    try:
        _check_extent(path)
        with CalamineWorkbook.from_path(path) as book:
            for name in (s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible):
                sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
                grid = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
                for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                    for row in grid[top + 1 : bottom + 1]:  # a label that spans rows belongs to each
                        row[left : left + 1] = grid[top][left : left + 1]
                rows = _bounded(((f"row {number}", row) for number, row in enumerate(grid, 1)), path)
                score, index = rate([cells for _, cells in rows[:_ROWS_BEFORE_HEADER]])
                if score:
                    table = Table(f"{path}, sheet {name}", name, rows[index][1], rows[index + 1 :])
                    rated.append((score, table))
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"cannot read the workbook {path} ({error}); save it again, or as CSV") from error
    return [table for score, table in rated if score == max(score for score, _ in rated)]


def _check_extent(path: Path) -> None:
    """A sheet is loaded as a full grid, so one stray cell could ask for more memory than there is."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as book:
        for name in (name for name in book.namelist() if name.startswith("xl/worksheets/")):
            width = height = 0
            with book.open(name) as sheet:
                for cell in _FILLED_CELL.finditer(sheet.read(_MAX_BYTES)):
                    column = sum((letter - 64) * 26**place for place, letter in enumerate(cell[1][::-1]))
                    width, height = max(width, column), max(height, int(cell[2]))
                    if width * height > _MAX_CELLS:
                        raise InputError(
                            f"{path} has a sheet of over {_MAX_CELLS:,} cells, which is the limit, out to "
                            f"{(cell[1] + cell[2]).decode()}; delete stray cells, or save the list as CSV"
                        )


def _read_json(path: Path, text: str) -> list[Table]:
    """An array of objects, or one object on each line."""
    try:
        if text.lstrip().startswith("["):
            records = json.loads(text)
        else:
            records = [json.loads(line) for line in text.split("\n") if line.strip()]
        flat = [dict(_fields(record)) for record in records]
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
        raise NotAListError(
            f"{path} is not a JSON list with an object for each photo ({error}); export one, or a CSV"
        ) from error
    header = list(dict.fromkeys(key for record in flat for key in record))
    if not 0 < len(header) <= _MAX_KEYS:
        return []
    rows = ((f"item {n}", [_text(record.get(key)) for key in header]) for n, record in enumerate(flat, 1))
    return [Table(str(path), "", header, _bounded(rows, path))]


def _fields(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """An object's fields. A Label Studio task has its data, and what people chose for each question."""
    if not (isinstance(record.get("data"), dict) and "annotations" in record):
        yield from record.items()
        return
    yield from record["data"].items()
    chosen: dict[str, list[str]] = {}
    for annotation in record["annotations"]:
        for result in () if annotation.get("was_cancelled") else annotation["result"]:
            if result.get("type") == "choices":
                chosen.setdefault(result.get("from_name", "choice"), []).extend(result["value"]["choices"])
    yield from chosen.items()


def _text(value: object) -> str:
    """A value as a sheet shows it."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, list | dict):
        return json.dumps(value)
    return "" if value is None else str(value)
