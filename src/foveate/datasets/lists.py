"""Reading a list of labelled photos, as spreadsheets and labelling tools save it."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from foveate.datasets.headers import Choices, Columns, choose_columns, column_key, is_ticked, rate_header
from foveate.datasets.labels import class_key
from foveate.datasets.locating import locate
from foveate.datasets.names import UNLABELLED, is_only_split, split_of
from foveate.datasets.tables import Table, read_tables
from foveate.errors import InputError
from foveate.photos.folders import counted, unread_kind, warn_of_unread

MAX_PHOTOS = 100_000

# What programs write for a missing value. NA and None are not here: people use them as labels.
_BLANKS = frozenset({"", "nan", "NaN", "<NA>", "#N/A", "null", "NULL"})


class Entry(NamedTuple):
    """A labelled photo. Entries with the same `group`, unless it is empty, stay together in splits."""

    path: str
    label: str
    group: str = ""


@dataclass
class Reading:
    """One way to understand DATA or a part of it. Nothing is said until it is chosen."""

    entries: list[tuple[str, Entry]] = field(default_factory=list)
    """Each with the split that it is in, if any."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    guessed: bool = False
    """Whether its labels come from a column whose name does not say so."""
    predicted: bool = False
    """Whether its labels are a model's answers."""

    def add(self, other: "Reading") -> None:
        self.entries += other.entries
        self.notes += other.notes
        self.warnings += other.warnings

    def classes(self) -> set[str]:
        return set(map(class_key, {entry.label for _, entry in self.entries}))


def check_count(count: int, where: object) -> None:
    if count > MAX_PHOTOS:
        raise InputError(f"{where} has over {MAX_PHOTOS:,} photos, which is the limit; use a sample of them")


def read_list(path: Path, choices: Choices | None = None) -> Iterator[Entry]:
    """Yield the labelled rows of a list."""
    return (entry for _, entry in read_rows(path, path.parent, choices or Choices()).entries)


def read_rows(path: Path, folder: Path, choices: Choices) -> Reading:
    """Read a list whose photos are in or below a folder."""
    tables = read_tables(path, lambda rows: rate_header(rows, choices))
    several = len(tables) > 1
    if several and not all(split_of(table.sheet) for table in tables):
        sheets = " and ".join(table.sheet for table in tables)
        raise InputError(f"{path} has lists on the sheets {sheets}; hide all but one, or save one as CSV")
    reading = Reading()
    for table in tables:
        columns = choose_columns(table, choices)
        split = split_of(table.sheet) if several else ""
        reading.add(_read_table(table, columns, folder, split, split_of(path.stem)))
        reading.guessed |= columns.guessed
        reading.predicted |= "confidence" in table.header
    return reading


def _read_table(table: Table, columns: Columns, folder: Path, split: str, likely_split: str) -> Reading:
    rows: list[tuple[str, Entry]] = []
    unlabelled, unread = 0, Counter[str]()
    for where, cells in _rows(table, columns):
        name, labels = cells[columns.path], _labels(cells, table.header, columns.labels)
        if not labels:
            unlabelled += bool(name)
        elif not name:
            raise InputError(f"{table.source}, {where} has no path; fill it in or remove the row")
        elif kind := unread_kind(name):
            unread[kind] += 1
        else:
            group = "" if columns.group is None or cells[columns.group] in _BLANKS else cells[columns.group]
            side = split if columns.split is None else split_of(cells[columns.split])
            rows += ((side, Entry(name, label, group)) for label in labels)
            check_count(len(rows), table.source)
    warn_of_unread(unread, table.source)
    hints = [(entry.label, side or likely_split) for side, entry in rows]
    paths = locate([entry.path for _, entry in rows], hints, folder, table.source)
    entries = [(side, entry._replace(path=path)) for (side, entry), path in zip(rows, paths, strict=True)]
    notes = [f"Read {table.source}: {_describe(table.header, columns)}."]
    if unlabelled:
        notes.append(f"Left out {counted(unlabelled, 'row')} with no label in {table.source}.")
    return Reading(entries, notes)


def _rows(table: Table, columns: Columns) -> Iterator[tuple[str, list[str]]]:
    """The rows, as wide as the header, which may be repeated where files were joined."""
    header = table.header
    last = max(index for index, name in enumerate(header) if name)
    width = last + 1 if last in (columns.path, columns.group, *columns.labels) else len(header)
    for where, cells in table.rows:
        if table.delimiter and any(cells[width:]):
            raise InputError(
                f"{table.source}, {where} has more cells than the header; quote text with {table.delimiter!r}"
            )
        cells = cells + [""] * (len(header) - len(cells))
        if any(column_key(cells[i]) != column_key(header[i]) for i in (columns.labels[0], columns.path)):
            yield where, cells


def _labels(cells: list[str], header: list[str], columns: list[int]) -> list[str]:
    if len(columns) > 1:
        labels = [header[index] for index in columns if is_ticked(cells[index])]
    else:
        labels = _unpack(cells[columns[0]])
    return [label for label in labels if label not in _BLANKS and not is_unlabelled(label)]


def is_unlabelled(name: str) -> bool:
    """Roboflow has a class of this name for the photos that have none."""
    return name[:7].lower() == "unlabel" and is_only_split(name, UNLABELLED)


def _unpack(cell: str) -> list[str]:
    """Several labels in a cell come as ["a", "b"] or, from Label Studio, {"choices": ["a", "b"]}."""
    if cell.startswith(('["', "[]", '{"choices"')):
        try:
            value = json.loads(cell)
            return [str(label) for label in (value["choices"] if isinstance(value, dict) else value)]
        except (ValueError, TypeError, RecursionError):
            pass
    return [cell]


def _describe(header: list[str], columns: Columns) -> str:
    labels = header[columns.labels[0]] if len(columns.labels) == 1 else "a column for each class"
    said = [f"photos from the column {header[columns.path]}", f"labels from {labels}"]
    others = (("groups", columns.group), ("splits", columns.split))
    return ", ".join(said + [f"{what} from {header[index]}" for what, index in others if index is not None])
