"""Which columns of a list hold the photos, their labels, groups and splits."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from foveate.datasets.labels import class_key
from foveate.datasets.names import split_of
from foveate.datasets.tables import NotAListError, Table
from foveate.errors import InputError
from foveate.photos.folders import has_photo_suffix

_PHOTO = re.compile(
    r"(?:image|img|photo|picture|file)+s?(?:name|path|id|url)?s?|(?:relative|full)?paths?|url"
)
_ID = re.compile(r"id|idcode|name")
_LABEL = re.compile(
    r"(?:label|class|classe|category|categorie|species|breed|choice|tag|target|diagnosis|classification"
    r"|commonname|scientificname|groundtruth)(?:name|label|id)?s?"
)
_BOOKKEEPING = re.compile(r"annotationid|annotator|createdat|updatedat|leadtime")  # Label Studio's
_SPLIT = re.compile(r"split|set|subset|dataset|partition|usage")
_TICKS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False, "": False}
_SAMPLE = 1000


@dataclass(frozen=True)
class Choices:
    """What the user says about DATA, where its shape does not tell."""

    path_column: str | None = None
    label_column: str | None = None
    group_column: str | None = None
    class_level: int | None = None
    """How many levels below DATA the class folders are."""
    subfolders_are_groups: bool = False
    """If so, subfolders that several classes share are not the classes."""

    @property
    def names_columns(self) -> bool:
        return bool(self.path_column or self.label_column or self.group_column)


class Columns(NamedTuple):
    path: int
    labels: list[int]
    """One column of names, or a column of ticks for each class."""
    group: int | None
    split: int | None
    guessed: bool
    """Whether the labels' columns were taken only because there are no others."""


def column_key(name: str) -> str:
    return re.sub(r"[\W_]", "", class_key(name).casefold()) or name


def is_ticked(cell: str) -> bool:
    return _TICKS[cell.lower()]


def rate_header(rows: list[list[str]], choices: Choices) -> tuple[int, int]:
    """How surely one of the rows is a header, and which.

    Two known names are better evidence than standing above the first photo, and that than one name.
    """
    named = {column_key(name) for name in (choices.path_column, choices.label_column) if name}
    first = next((index for index, cells in enumerate(rows) if any(map(has_photo_suffix, cells))), None)
    rated = [(0, 0)]
    for index, cells in enumerate(rows):
        keys = [column_key(cell) for cell in cells if cell]
        photo = any(_PHOTO.fullmatch(key) or _ID.fullmatch(key) for key in keys)
        known = photo + any(map(_LABEL.fullmatch, keys)) + len(named.intersection(keys))
        if len(keys) > 1 and (first is None or index < first):
            above = first is not None and not any(map(any, rows[index + 1 : first]))
            rated.append((max(2 * known - 1, 2 * above), index))
        elif known > 1 and not any(map(has_photo_suffix, cells)) and max(rated)[0] < 2:
            rated.append((2, index))  # under a title that mentions a photo
    return max(rated, key=lambda rating: rating[0])


def choose_columns(table: Table, choices: Choices) -> Columns:
    """Find the columns by the user's word, by their names and by what they hold, or stop and ask."""
    keys = [column_key(name) for name in table.header]

    def cells(column: int) -> list[str]:
        return [row[column] for _, row in table.rows if column < len(row) and row[column]]

    def called(given: str | None, what: str) -> int | None:
        found = [index for index, key in enumerate(keys) if key == column_key(given or what)]
        if len(found) > 1:
            raise InputError(f"{table.source} has two columns named {given or what}; rename one")
        if given and not found:
            raise NotAListError(f"{table.source} has no column {given}; {listing}")
        return found[0] if found else None

    def only(found: Sequence[int], what: str, holding: str) -> int:
        if len(found) == 1:
            return found[0]
        either = " or ".join(table.header[index] for index in found)
        doubt = f"could have its {holding} in {either}" if found else f"has no clear column of {holding}"
        raise (InputError if found else NotAListError)(
            f"{table.source} {doubt}; {listing}. Choose one with --{what}-column"
        )

    def matching(pattern: re.Pattern[str], among: Sequence[int]) -> list[int]:
        return [index for index in among if pattern.fullmatch(keys[index])]

    # pandas and R write the rows' numbers in a column that has no name.
    named = [index for index, key in enumerate(keys) if key and key != "unnamed0"]
    listing = f"its columns are {', '.join(table.header[index] for index in named[:30])}"
    path, label = called(choices.path_column, "path"), called(choices.label_column, "label")
    group = called(choices.group_column, "group")
    if path is None:
        files = [index for index in named if any(map(has_photo_suffix, cells(index)[:_SAMPLE]))]
        found = matching(_PHOTO, files) or files or matching(_PHOTO, named) or matching(_ID, named)
        if len(found) > 1:  # a file's name beside its whole path is one reading
            whole = max(found, key=lambda index: sum(map(len, cells(index))))
            if all(all(map(str.endswith, cells(whole), cells(index))) for index in found):
                found = [whole]
        path = only(found, "path", "photos")
    rest = [index for index in named if index not in (path, label)]
    splits = [index for index in matching(_SPLIT, rest) if cells(index) and index != group]
    split = next((index for index in splits if _names_splits(cells(index))), None)
    if label is not None:
        return Columns(path, [label], None if group == label else group, split, False)
    rest = [index for index in rest if index not in (group, split, *matching(_BOOKKEEPING, rest))]
    rest = [index for index in rest if not _ID.fullmatch(keys[index])] or rest
    known = [index for index in rest if keys[index] == "labels"] or matching(_LABEL, rest)
    ticks = [
        index for index in rest if 2 * sum(c.lower() in _TICKS for c in cells(index)) > len(cells(index))
    ]
    if not known and len(ticks) > 1:
        return Columns(path, rest, group, split, not _is_one_hot(table, rest))
    # Classes repeat, and captions and sizes do not.
    last = rest if len(rest) == 1 and len(set(cells(rest[0]))) <= len(cells(rest[0])) / 2 else []
    known = [index for index in known if not keys[index].endswith("id")] or known
    return Columns(path, [only(known or last, "label", "labels")], group, split, not known)


def _names_splits(cells: list[str]) -> bool:
    return 2 * sum(count for name, count in Counter(cells).items() if split_of(name)) > len(cells)


def _is_one_hot(table: Table, columns: list[int]) -> bool:
    """Whether most rows tick one of these columns, which may hold nothing but ticks."""
    single = 0
    for where, row in table.rows:
        cells = {index: row[index] for index in columns if index < len(row) and row != table.header}
        for index, cell in cells.items():
            if cell.lower() not in _TICKS:
                raise NotAListError(
                    f"{table.source}, {where} has {cell!r} under {table.header[index]}. With a column for "
                    "each class, all must hold 0 or 1; else choose the labels with --label-column"
                )
        single += sum(map(is_ticked, cells.values())) == 1
    return 2 * single > len(table.rows)
