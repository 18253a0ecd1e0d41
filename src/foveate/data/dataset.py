"""DATA: labelled photos from class folders or from a list."""

import itertools
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from foveate.data.folders import count_readable_kinds, photos_in, photos_under, subfolders
from foveate.data.lists import Entry, read_list
from foveate.errors import InputError, warn

MAX_PHOTOS = 100_000
MAX_CLASSES = 1_000

_VALIDATION = ("val", "valid", "validation")
_SPLITS = ("train", *_VALIDATION, "test")


class Dataset(NamedTuple):
    train: list[Entry]
    test: list[Entry]
    """The photos that DATA itself holds out: its test folder or, failing that, its validation folder."""

    @property
    def test_paths(self) -> set[str]:
        return {entry.path for entry in self.test}


def read_dataset(data: Path) -> Dataset:
    """Read a folder of class folders, a folder of splits of those, or a CSV list."""
    if not data.exists():
        raise InputError(f"{data} does not exist; give a folder of class folders, or a CSV list")
    dataset = _read_folder(data) if data.is_dir() else Dataset(_bounded(read_list(data), data), [])
    if not dataset.train:
        raise InputError(f"found no labelled photos in {data}; it needs a folder, or rows, for each class")
    count_readable_kinds(entry.path for entry in dataset.train + dataset.test)
    return dataset


def _read_folder(data: Path) -> Dataset:
    splits = {folder.name.casefold(): folder for folder in subfolders(data)}
    named = {name: folder for name, folder in splits.items() if name in _SPLITS}
    # A class may be called "train" or "valid"; a split holds class folders.
    has_splits = len(named) == len(splits) or ("train" in named and len(named) > 1)
    if not (has_splits and any(subfolders(folder) for folder in named.values())):
        return Dataset(_bounded(_read_classes(data), data), [])
    for name in splits.keys() - named.keys():
        warn(f"ignored {splits[name]}: it is not one of the splits {', '.join(_SPLITS)}")
    held_out: tuple[str, ...] = ("test",) if "test" in named else _VALIDATION
    if all(name in held_out for name in named):
        held_out = ()
    train, test = (
        _bounded((e for n, f in named.items() if (n in held_out) == side for e in _read_classes(f)), data)
        for side in (False, True)
    )
    if test and (odd := {entry.label for entry in train} ^ {entry.label for entry in test}):
        warn(f"the splits of {data} differ in these classes: {', '.join(sorted(odd))}")
    return Dataset(train, test)


def _read_classes(root: Path) -> Iterator[Entry]:
    classes = subfolders(root)
    if classes and (loose := photos_in(root)):
        warn(f"ignored {len(loose)} photos directly in {root}: they are in no class folder")
    for folder in classes:
        found = False
        for path in photos_under(folder, skip=[root, *classes]):
            found = True
            yield Entry(path, folder.name)
        if not found:
            warn(f"ignored the class folder {folder}: it holds no photos")


def _bounded(entries: Iterator[Entry], data: Path) -> list[Entry]:
    first = list(itertools.islice(entries, MAX_PHOTOS + 1))
    if len(first) > MAX_PHOTOS:
        raise InputError(f"{data} has over {MAX_PHOTOS:,} photos, which is the limit; use a sample of them")
    return [entry._replace(label=unicodedata.normalize("NFC", entry.label)) for entry in first]
