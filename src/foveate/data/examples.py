"""Labelled photos, ready to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from foveate.arrays import Array
from foveate.data.copies import find_copies, sketch_of
from foveate.data.images import describe
from foveate.data.lists import Entry
from foveate.data.photo import Photo
from foveate.data.run import Run
from foveate.data.splits import join_groups, members_of
from foveate.errors import InputError, UnreadablePhotoError, warn

_BURST_SECONDS = 60
_NAMED_CONFLICTS = 10


@dataclass(frozen=True)
class Examples:
    """Photos with their labels, and the groups that no split may divide."""

    photos: Sequence[Photo]
    labels: Array
    groups: Array
    copies: Array
    """A number that each photo shares with its copies, if they were looked for."""
    skipped: tuple[UnreadablePhotoError, ...] = ()

    def __len__(self) -> int:
        return len(self.photos)

    def take(self, indices: Array) -> "Examples":
        photos = [self.photos[index] for index in indices]
        return Examples(photos, self.labels[indices], self.groups[indices], self.copies[indices])

    def sets_of_copies(self) -> list[Array]:
        return [members for members in members_of(self.copies) if len(members) > 1]


def gather(
    photos: Sequence[Photo], labels: Array, run: Run, *groupings: Array, copies_together: bool = True
) -> Examples:
    """Make examples in which, unless told otherwise, copies of one photo are grouped too."""
    alone = np.arange(len(photos))
    examples = Examples(photos, labels, join_groups(alone, *groupings), alone)
    return with_copies_together(examples, run) if copies_together else examples


def with_copies_together(examples: Examples, run: Run) -> Examples:
    copies = find_copies(examples.photos, run)
    examples = replace(examples, groups=join_groups(examples.groups, copies), copies=copies)
    torn = [members for members in examples.sets_of_copies() if len(set(examples.labels[members])) > 1]
    for members in torn[:_NAMED_CONFLICTS]:
        _, one_of_each = np.unique(examples.labels[members], return_index=True)
        named = (
            f"{describe(examples.photos[i].source)} ({examples.labels[i]})" for i in members[one_of_each]
        )
        warn(f"the same photo has different labels: {', '.join(named)}")
    if len(torn) > _NAMED_CONFLICTS:
        warn(f"{len(torn)} photos in all have copies with different labels")
    return examples


def load_examples(
    entries: Sequence[Entry], run: Run, group_by: str | None = None, *, copies_together: bool = True
) -> Examples:
    """Open the listed photos, and group them by "folder" or "time" if asked.

    Unreadable ones are named in a warning and left out.
    """

    def error_of(photo: Photo) -> UnreadablePhotoError | None:
        try:
            _ = sketch_of(photo) if copies_together else photo.size  # while its pixels are at hand
        except UnreadablePhotoError as error:
            return UnreadablePhotoError(error.name, error.cause)  # without the traceback, which holds pixels
        return None

    photos = [run.photo(entry.path) for entry in entries]
    errors = list(run.map(error_of, photos, "Checking photos"))
    kept, skipped = [index for index, error in enumerate(errors) if not error], tuple(filter(None, errors))
    if not kept:
        raise InputError(f"none of the {len(photos)} photos can be read; for example, {errors[0]}")
    for error in skipped:
        warn(f"skipped {error.name}: {error.cause}")
    if skipped:
        warn(f"skipped {len(skipped)} of {len(photos)} photos")
    entries, photos = [entries[index] for index in kept], [photos[index] for index in kept]
    groupings = [np.array([f"={entry.group}" if entry.group else str(i) for i, entry in enumerate(entries)])]
    if group_by == "folder":
        groupings.append(_folders(entries))
    elif group_by == "time":
        groupings.append(_bursts(np.array(list(run.map(_time_taken, photos, "Reading times")))))
    labels = np.array([entry.label for entry in entries])
    return replace(gather(photos, labels, run, *groupings, copies_together=copies_together), skipped=skipped)


def _folders(entries: Sequence[Entry]) -> Array:
    """Photos in one subfolder form a group. A class's own folder does not."""
    parents = [Path(entry.path).parent for entry in entries]
    own = [parent.name == entry.label for parent, entry in zip(parents, entries, strict=True)]
    if all(own):
        warn("grouping by folder does nothing: no class has subfolders")
    return np.array([str(index) if own[index] else f"={parent}" for index, parent in enumerate(parents)])


def _time_taken(photo: Photo) -> float:
    with Image.open(str(photo.source)) as image:
        exif = image.getexif()
        stamp = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    try:
        taken = datetime.strptime(str(stamp or exif.get(ExifTags.Base.DateTime))[:19], "%Y:%m:%d %H:%M:%S")
    except ValueError:
        return np.nan
    return (taken - datetime.min).total_seconds()


def _bursts(times: Array) -> Array:
    if undated := np.isnan(times).sum():
        warn(f"{undated} of {len(times)} photos have no EXIF time, so they are not grouped by time")
    order = np.argsort(times)
    bursts = np.zeros(len(times), int)
    bursts[order[1:]] = np.cumsum(~(np.diff(times[order]) <= _BURST_SECONDS))
    return bursts
