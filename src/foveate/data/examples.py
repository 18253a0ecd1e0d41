"""Labelled photos, ready to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from foveate.arrays import Array
from foveate.data.lists import Entry
from foveate.data.photo import Photo
from foveate.data.run import Run
from foveate.data.splits import join_groups
from foveate.errors import InputError, UnreadablePhotoError, warn

_BURST_SECONDS = 60


@dataclass(frozen=True)
class Examples:
    """Photos with their labels, and the groups that no split may divide."""

    photos: Sequence[Photo]
    labels: Array
    groups: Array

    def __len__(self) -> int:
        return len(self.photos)

    def take(self, indices: Array) -> "Examples":
        return Examples([self.photos[index] for index in indices], self.labels[indices], self.groups[indices])


def gather(photos: Sequence[Photo], labels: Array, run: Run, *groupings: Array) -> Examples:
    """Make examples in which copies of one file are grouped too."""
    digests = np.array(list(run.map(lambda photo: photo.digest, photos, "Comparing photos")))
    return Examples(photos, labels, join_groups(digests, *groupings))


def load_examples(entries: Sequence[Entry], run: Run, group_by: str | None = None) -> Examples:
    """Open the listed photos, and group them by "folder" or "time" if asked.

    Unreadable ones are named in a warning and left out.
    """
    photos = [run.photo(entry.path) for entry in entries]
    errors = list(run.map(_error_of, photos, "Checking photos"))
    kept = [index for index, error in enumerate(errors) if error is None]
    if not kept:
        raise InputError(f"none of the {len(photos)} photos can be read; for example, {errors[0]}")
    for error in filter(None, errors):
        warn(f"skipped {error.name}: {error.cause}")
    if len(kept) < len(photos):
        warn(f"skipped {len(photos) - len(kept)} of {len(photos)} photos")
    entries, photos = [entries[index] for index in kept], [photos[index] for index in kept]
    groupings = [np.array([f"={entry.group}" if entry.group else str(i) for i, entry in enumerate(entries)])]
    if group_by == "folder":
        groupings.append(_folders(entries))
    elif group_by == "time":
        groupings.append(_bursts(np.array(list(run.map(_time_taken, photos, "Reading times")))))
    return gather(photos, np.array([entry.label for entry in entries]), run, *groupings)


def _error_of(photo: Photo) -> UnreadablePhotoError | None:
    try:
        _ = photo.size
    except UnreadablePhotoError as error:
        return UnreadablePhotoError(error.name, error.cause)  # without the traceback, which holds pixels
    return None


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
