"""DATA: labelled photos from class folders or from lists."""

import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from foveate.datasets.headers import Choices
from foveate.datasets.labels import class_key, merge_spellings
from foveate.datasets.layout import read_folder, some
from foveate.datasets.lists import MAX_PHOTOS, Entry, Reading, check_count, read_rows
from foveate.datasets.names import TEST, UNLABELLED, VALIDATION
from foveate.errors import InputError, warn
from foveate.photos.folders import count_readable_kinds, counted, refuse_stream

__all__ = ["MAX_CLASSES", "MAX_PHOTOS", "Choices", "Dataset", "read_dataset"]

MAX_CLASSES = 1_000

# Accents, joiners and a full stop. Names that differ only in these may or may not be one class.
_SLIPS = re.compile(r"[\u0300-\u036f _]|(?<=[^\W\d])-(?=\w)|\.$")


@dataclass(frozen=True)
class Dataset:
    path: Path
    train: list[Entry]
    test: list[Entry]
    """The photos that DATA itself holds out: its test split or, failing that, its validation split."""
    notes: list[str] = field(default_factory=list)
    """What was understood, in sentences for the user."""

    @property
    def test_paths(self) -> set[str]:
        return {entry.path for entry in self.test}


def read_dataset(data: Path, choices: Choices | None = None) -> Dataset:
    """Read a list, or a folder of class folders, splits or lists."""
    choices = choices or Choices()
    if not data.exists():
        raise InputError(f"{data} does not exist; give a folder of class folders, or a list")
    refuse_stream(data)
    if choices.class_level and (choices.names_columns or not data.is_dir()):
        raise InputError("--class-level is for class folders; leave it out to read a list")
    reading = read_folder(data, choices) if data.is_dir() else read_rows(data, data.parent, choices)
    check_count(len(reading.entries), data)
    _merge_spellings(reading)
    _drop_repeats(reading)
    dataset = _hold_out(reading, data)
    for message in reading.warnings:
        warn(message)
    if not dataset.train:
        cause = f"found no labelled photos in {data}; it needs a folder, or rows, for each class"
        raise InputError(". ".join([cause, *(note.rstrip(".") for note in dataset.notes)]))
    count_readable_kinds(entry.path for entry in dataset.train + dataset.test)
    return dataset


def _merge_spellings(reading: Reading) -> None:
    labels = merge_spellings(entry.label for _, entry in reading.entries)
    groups = merge_spellings(entry.group for _, entry in reading.entries)
    reading.entries = [(s, Entry(e.path, labels[e.label], groups[e.group])) for s, e in reading.entries]
    spellings, alike = defaultdict(set), defaultdict(set)
    for name, label in labels.items():
        spellings[label].add(unicodedata.normalize("NFC", name))
        alike[_SLIPS.sub("", unicodedata.normalize("NFD", class_key(label).casefold()))].add(label)
    for label, names in spellings.items():
        if len(names) > 1:
            reading.notes.append(f"Took {some(map(repr, names))} as one class, {label}.")
    for names in alike.values():
        if len(names) > 1:
            reading.warnings.append(
                f"kept {some(map(repr, names))} apart; if they are one class, spell them alike"
            )


def _drop_repeats(reading: Reading) -> None:
    """A photo counts once. With two labels it teaches nothing; in two splits it is not held out."""
    rows = defaultdict(list)
    for split, entry in reading.entries:
        rows[os.path.abspath(entry.path)].append((split, entry))  # noqa: PTH100 (links stay apart)
    kept, torn, repeats = [], [], 0
    for same in rows.values():
        if len(labels := {entry.label for _, entry in same}) > 1:
            torn.append(f"{same[0][1].path} ({some(labels)})")
        else:
            kept.append(min(same, key=lambda row: (row[0] == TEST, row[0] == VALIDATION)))
            repeats += len(same) - 1
    reading.entries = kept
    if repeats:
        reading.notes.append(f"Left out {counted(repeats, 'row')} that repeated a photo.")
    if torn:
        reading.warnings.append(f"ignored {counted(len(torn))} with more than one label: {some(torn)}")


def _hold_out(reading: Reading, data: Path) -> Dataset:
    splits: dict[str, list[Entry]] = defaultdict(list)
    for split, entry in reading.entries:
        splits[split if split in (VALIDATION, TEST, UNLABELLED) else ""].append(entry)
    classes = {entry.label for entry in splits[""]}
    for split in (VALIDATION, TEST, UNLABELLED):
        found = {entry.label for entry in splits[split]}
        if found and classes and (split == UNLABELLED or not found & classes):
            count = counted(len(splits.pop(split)))
            reading.notes.append(f"Left out {count} of the {split} split as unlabelled: in {some(found)}.")
    *others, last = [split for split in ("", VALIDATION, TEST) if splits[split]] or [""]
    if not others:
        return Dataset(data, splits[last], [], reading.notes)
    train, test = [entry for split in others for entry in splits[split]], splits[last]
    also = " The validation split is trained on." if "" in others and VALIDATION in others else ""
    reading.notes.append(f"The {last} split, of {counted(len(test))}, is held out.{also}")
    if odd := {entry.label for entry in train} ^ {entry.label for entry in test}:
        reading.warnings.append(f"the splits of {data} differ in these classes: {some(odd, 20)}")
    return Dataset(data, train, test, reading.notes)
