"""Working out a folder's splits, lists and classes from its shape."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from foveate.datasets.headers import Choices
from foveate.datasets.labels import class_key
from foveate.datasets.lists import Entry, Reading, check_count, is_unlabelled, read_rows
from foveate.datasets.names import (
    TEST,
    TRAIN,
    UNLABELLED,
    VALIDATION,
    are_conditions,
    are_occasions,
    besides_split,
    is_only_split,
    split_of,
)
from foveate.datasets.tables import NotAListError
from foveate.errors import InputError
from foveate.photos.folders import REVIEW, Walk, counted, is_sorted_output, photos_under


class UnclearLayoutError(InputError):
    """The folders give no labels, or can be read in two ways."""


def read_folder(data: Path, choices: Choices) -> Reading:
    layout = _Layout(data, choices)
    try:
        return layout.read(data, "")
    finally:
        layout.walk.report(data)


def some(names: Iterable[str], most: int = 4) -> str:
    names = sorted(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


class _Layout:
    def __init__(self, data: Path, choices: Choices) -> None:
        self.data, self.choices, self.walk = data, choices, Walk([data])
        self.contents, self.lists = cache(self.walk.contents), cache(self._lists)
        self.trained: set[str] = set()
        """The classes of the training split, which is read first and helps to read the others."""
        self.with_photos: set[Path] = set()
        self.count, self.class_level = 0, 1

    def read(self, folder: Path, split: str) -> Reading:
        """Read DATA or one of its splits, by its lists or by its folders."""
        reading, start = Reading(), folder
        # Nothing but the folders that unpacking an archive leaves around the photos.
        while self._depth(folder) != self.choices.class_level and not self.lists(folder)[0]:
            children = self._children(folder)
            if len(children) != 1 or class_key(children[0].name) in self.trained:
                break
            if not (self.contents(children[0]).folders or self.contents(children[0]).lists):
                break
            reading.warnings += self._loose(folder)
            self.walk.keep_out(children)
            folder, split = children[0], split or split_of(children[0].name)
        if folder != start and not split:
            reading.notes.append(f"Looked in {folder}, the only folder with photos.")
        (lists, problems), count = self.lists(folder), self.count
        try:
            by_folders = self._by_folders(folder, split)
        except UnclearLayoutError as error:
            if not lists:
                raise next(iter(problems), error) from None
            by_folders = Reading()
        if lists and self._lists_hold_the_labels(folder, lists, by_folders):
            self.count = count
            reading.add(self._by_lists(folder, split, lists))
        elif problems and len(by_folders.classes()) < 2 and split in ("", TRAIN):
            raise problems[0]
        else:
            reading.add(by_folders)
        reading.warnings += [f"did not use a list: {e}" for e in problems if not isinstance(e, NotAListError)]
        return reading

    # Folders

    def _by_folders(self, folder: Path, split: str) -> Reading:
        children, level = self._children(folder), self.choices.class_level
        if not children:
            return self._unlabelled(folder)
        if level:
            here = level == self._depth(folder)
            return self._classes(folder, split) if here else self._parts(folder, children, split)
        if self.trained & {class_key(child.name) for child in children}:
            return self._classes(folder, split)
        if split and len(children) == 1 and (are_occasions([children[0].name]) or split_of(children[0].name)):
            return self._unlabelled(folder)
        if not split and self._are_splits(children):
            return self._splits(folder, children)
        if len(children) > 1 and all(map(self._has_own_list, children)):
            return self._parts(folder, children, split)
        return self._by_shape(folder, children, split)

    def _are_splits(self, children: list[Path]) -> bool:
        """A class may be called "train" or "test tube". Splits differ in role, and hold classes or lists."""
        named = [child for child in children if split_of(child.name)]
        roles = {split_of(child.name) for child in named}
        if len(roles) < 2 or not (TRAIN in roles or named == children):
            return False
        rests = [besides_split(child.name) for child in named]
        unlike = len(set(rests)) == len(rests) and (all(rests) or named != children)
        for train in (child for child in named if split_of(child.name) == TRAIN):
            inner = [child.name for child in self._children(train)]
            if self.lists(train)[0] or (len(inner) > 1 and not (unlike and are_conditions(inner))):
                return True
        return 2 * len(named) > len(children) and not unlike

    def _splits(self, folder: Path, children: list[Path]) -> Reading:
        reading = Reading(warnings=self._loose(folder))
        self.walk.keep_out(children)
        for child in sorted(children, key=lambda child: split_of(child.name) != TRAIN):
            split = split_of(child.name)
            if not split:
                reading.warnings.append(f"ignored {child}: its name is not that of a split")
            else:
                reading.add(self._unlabelled(child) if split == UNLABELLED else self.read(child, split))
                self.trained = self.trained or reading.classes()
        if not any(split_of(child.name) == TRAIN for child in children) and reading.entries:
            return reading
        if not any(split == TRAIN for split, _ in reading.entries):
            raise UnclearLayoutError(
                f"{some(child.name for child in children)} in {folder} look like splits, but the photos to "
                "train on have no labels; give them class folders or a list. If these are the classes, "
                f"use --class-level {self._depth(folder)}"
            )
        return reading

    def _by_shape(self, folder: Path, children: list[Path], split: str) -> Reading:
        """Children that hold the same subfolders may be the classes, or may each hold the classes."""
        inner = {child: {class_key(name) for name in self.contents(child).folders} for child in children}
        outer, level = {class_key(child.name) for child in children}, self._depth(folder)
        counts = Counter(name for names in inner.values() for name in names)
        shared = {name for name, count in counts.items() if count > 1}
        if len({split_of(name) for name in shared}) > 1 and all(map(split_of, counts)):
            sides = (side for child in children for side in self._children(child))
            below = Counter(class_key(name) for side in sides for name in self.contents(side).folders)
            if len(below) > 1 and max(below.values()) > len(children) and not are_conditions(below):
                raise self._two_readings(folder, outer, set(below), 2)
            return self._classes(folder, split, splits_inside=True)
        if copies := [child for child in children if len(inner[child] & outer - {class_key(child.name)}) > 1]:
            return self._beside_classes(folder, split, copies)
        alike = sum(len(names & shared) >= min(2, len(names) / 2) for names in inner.values() if names)
        if (
            shared
            and len(counts) > 1
            and 2 * alike > len(children)
            and not self.choices.subfolders_are_groups
        ):
            if are_occasions(outer) and not are_occasions(shared):
                return self._parts(folder, children, split)
            divide_classes = are_occasions if are_conditions(outer) else are_conditions
            if are_occasions(outer) or not divide_classes(shared):
                raise self._two_readings(folder, outer, shared)
        for child in () if split else children:
            nested_alone = len(inner[child]) == counts.total() > 1 and not are_conditions(inner[child])
            if nested_alone and is_only_split(child.name, TRAIN):
                raise self._two_readings(folder, outer, inner[child])
            if is_only_split(child.name, TEST) and len(children) > 2:
                raise UnclearLayoutError(
                    f"{child} could be a class, or photos with no labels. If it is a class, use "
                    f"--class-level {level}; if not, move it out of {folder}"
                )
        return self._classes(folder, split)

    def _two_readings(
        self, folder: Path, outer: set[str], inner: set[str], apart: int = 1
    ) -> UnclearLayoutError:
        level = self._depth(folder)
        return UnclearLayoutError(
            f"{folder} can be read in two ways. If the classes are {some(outer)}, use --class-level {level}. "
            f"If they are {some(inner)}, use --class-level {level + apart}; a folder named test is then "
            "held out"
        )

    def _beside_classes(self, folder: Path, split: str, others: list[Path]) -> Reading:
        """Class folders, and among them `others` that hold the same classes again."""
        reading = self._classes(folder, split, leave=others)
        self.trained = self.trained or reading.classes()
        for other in others:
            if not split and split_of(other.name) in (TRAIN, VALIDATION, TEST):
                reading.add(self._classes(other, split_of(other.name)))
            else:
                reading.warnings.append(f"ignored {other}: it is no class, since it holds the class folders")
        return reading

    def _parts(self, folder: Path, children: list[Path], split: str) -> Reading:
        """Folders that each hold classes or a list."""
        names = some(child.name for child in children)
        reading = Reading([], [f"Took the classes from inside {names}."], self._loose(folder))
        self.walk.keep_out(children)
        for child in children:
            reading.add(self.read(child, split or split_of(child.name)))
        return reading

    def _classes(
        self, folder: Path, split: str, *, splits_inside: bool = False, leave: Sequence[Path] = ()
    ) -> Reading:
        reading = Reading(warnings=self._loose(folder))
        children = [folder / name for name in self.contents(folder).folders]
        self.walk.keep_out(children)
        self.class_level = self._depth(folder)
        for child in children:
            if (child.name == REVIEW and is_sorted_output(folder)) or is_unlabelled(child.name):
                reading.add(self._unlabelled(child))
            elif child not in leave:
                if not os.access(child, os.R_OK | os.X_OK):
                    raise InputError(f"you may not read the class folder {child}; ask for access, or move it")
                before = len(reading.entries)
                for path in self.walk.photos(child):
                    side = split_of(Path(path).relative_to(child).parent.as_posix()) if splits_inside else ""
                    reading.entries.append((split or side, Entry(path, child.name)))
                    self.count += 1
                    check_count(self.count, self.data)
                if len(reading.entries) == before:
                    reading.warnings.append(f"ignored the class folder {child}: it holds no photos")
        return reading

    def _unlabelled(self, folder: Path) -> Reading:
        count = sum(1 for _ in self.walk.photos(folder))
        return Reading(notes=[f"Left out {counted(count)} with no label in {folder}."] if count else [])

    def _loose(self, folder: Path) -> list[str]:
        count = len(self.contents(folder).photos)
        return [f"ignored {counted(count)} directly in {folder}, in no class folder"] if count else []

    def _children(self, folder: Path) -> list[Path]:
        """The subfolders that hold photos, other than links back up."""
        children = (folder / name for name in self.contents(folder).folders)
        return [
            child
            for child in children
            if not (child.is_symlink() and folder.resolve().is_relative_to(child.resolve()))
            and not (child.name == REVIEW and is_sorted_output(folder))
            and self._holds_photos(child)
        ]

    def _holds_photos(self, folder: Path) -> bool:
        if folder not in self.with_photos and (first := next(self.walk.photos(folder), None)):
            self.with_photos.update(Path(first).parents)  # so that a deep chain is walked once
        return folder in self.with_photos

    def _depth(self, folder: Path) -> int:
        """The level of a folder's children, counting DATA's own as 1."""
        return len(folder.parts) - len(self.data.parts) + 1

    # Lists

    def _lists(self, folder: Path) -> tuple[dict[Path, Reading], list[InputError]]:
        """The lists that label photos in a folder, and what is wrong with the others."""
        lists: dict[Path, Reading] = {}
        problems: list[InputError] = []
        bare = (folder / name for name in self.contents(folder).folders)
        homes = [folder, *(child for child in bare if not self._holds_photos(child))]
        for path in (home / name for home in homes for name in self.contents(home).lists):
            if self.choices.class_level or "submission" in path.name.lower():
                continue
            try:
                reading = read_rows(path, folder, self.choices)
                if reading.predicted:
                    raise NotAListError(
                        f"{path} holds a model's answers; to learn from them, give it as DATA"
                    )
                if not any(os.path.isfile(entry.path) for _, entry in reading.entries):  # noqa: PTH113
                    raise NotAListError(f"{path} labels none of the photos in {folder}")
                lists[path] = reading
            except InputError as error:
                if not (isinstance(error, NotAListError) and path.suffix == ".json"):
                    problems.append(error)
        return lists, sorted(problems, key=lambda error: isinstance(error, NotAListError))

    def _has_own_list(self, folder: Path) -> bool:
        return any(len(found.classes()) > 1 and not found.guessed for found in self.lists(folder)[0].values())

    def _lists_hold_the_labels(self, folder: Path, lists: dict[Path, Reading], by_folders: Reading) -> bool:
        """Decide between a folder's lists and its class folders, and say so in the latter's reading."""
        classes = by_folders.classes()
        no_classes = are_occasions if all(listed.guessed for listed in lists.values()) else are_conditions
        if self.choices.names_columns or len(classes) < 2 or no_classes(classes):
            return True
        class_of = {Path(entry.path): class_key(entry.label) for _, entry in by_folders.entries}
        for path, listed in lists.items():
            pairs = [
                (class_of[Path(entry.path)], class_key(entry.label))
                for _, entry in listed.entries
                if Path(entry.path) in class_of
            ]
            renamed = len(set(pairs)) == len(dict(pairs)) == len({label for _, label in pairs})
            rival = not (renamed or listed.guessed) and 1 < len(listed.classes()) < len(listed.entries)
            differing = sum(first != second for first, second in pairs) if rival else 0
            if 2 * differing > len(pairs):
                raise InputError(
                    f"{folder} can be read in two ways. If the classes are {some(listed.classes())}, give "
                    f"{path} as DATA. If they are the folders {some(classes)}, use --class-level "
                    f"{self.class_level}"
                )
            if differing:
                by_folders.warnings.append(f"{path} and the folders disagree on {counted(differing)}")
            by_folders.notes.append(f"Took the classes from the folders. To use {path}, give it as DATA.")
        return False

    def _by_lists(self, folder: Path, split: str, lists: dict[Path, Reading]) -> Reading:
        lists = {path: found for path, found in lists.items() if not found.guessed} or lists
        if len({split_of(path.stem) or TRAIN for path in lists}) < len(lists):
            names = some(path.name for path in lists)
            raise InputError(f"{folder} has several lists of labels: {names}. Give one of them as DATA")
        reading, top = Reading(), cache(lambda parent: os.path.relpath(parent, folder).split(os.sep)[0])  # noqa: PTH206
        for path, listed in lists.items():
            named = split or (split_of(path.stem) if len(lists) > 1 else "")
            entries = [
                (named or side or split_of(top(Path(entry.path).parent)), entry)
                for side, entry in listed.entries
            ]
            reading.add(Reading(entries, listed.notes))
        labelled = {Path(entry.path) for _, entry in reading.entries}
        others = Counter(top(path.parent) for path in map(Path, photos_under(folder)) if path not in labelled)
        if others:
            places = some(str(folder / name) for name in others)
            reading.notes.append(f"Left out {counted(others.total())} with no label in {places}.")
        return reading
