"""Labelled photos, ready to learn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from foveate.arrays import Array, at_most
from foveate.datasets.labels import class_key
from foveate.datasets.lists import Entry
from foveate.errors import InputError, UnreachablePhotoError, UnreadablePhotoError, warn
from foveate.photos.capture import capture_of
from foveate.photos.inputs import InputPhotos
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.photos.sources import describe
from foveate.repeats.bursts import find_bursts
from foveate.repeats.groups import join_groups, members_of
from foveate.repeats.lookalikes import join_lookalikes
from foveate.repeats.near_duplicates import find_near_duplicates, likeness_of, miniature_of
from foveate.runtime.cache import Cache

_NAMED_CONFLICTS, _UNLABELLED_SAMPLE = 10, 400

Loader = Callable[..., "Examples"]
"""`load_examples`, with its pool, cache and grouping already given."""


@dataclass(frozen=True)
class Examples:
    """Photos with their labels, and the groups that no split may divide."""

    photos: Sequence[Photo]
    labels: Array
    groups: Array
    duplicates: Array
    """A number that each photo shares with its near-duplicates, if they were looked for."""
    skipped: tuple[UnreadablePhotoError, ...] = ()

    def __len__(self) -> int:
        return len(self.photos)

    def take(self, indices: Array) -> "Examples":
        photos = [self.photos[index] for index in indices]
        return Examples(photos, self.labels[indices], self.groups[indices], self.duplicates[indices])

    def sample(self, count: int, rng: np.random.Generator) -> Sequence[Photo]:
        """Up to `count` random photos, and one more of each class that those leave out."""
        chosen = at_most(count, len(self), rng)
        classes, first = np.unique(self.labels, return_index=True)
        return self.take(np.union1d(chosen, first[~np.isin(classes, self.labels[chosen])])).photos

    def sets_of_duplicates(self) -> list[Array]:
        return [members for members in members_of(self.duplicates) if len(members) > 1]


def gather(
    photos: Sequence[Photo], labels: Array, pool: Pool, *groupings: Array, find_repeats: bool = True
) -> Examples:
    """Make examples in which, unless told otherwise, copies and repeat shots are grouped too."""
    alone = np.arange(len(photos))
    examples = Examples(photos, labels, join_groups(alone, *groupings), alone)
    if not find_repeats:
        return examples
    examples = with_duplicates_together(examples, pool)
    bursts = find_bursts([capture_of(photo.source) for photo in photos], labels, cut_sittings=True)
    groups = join_groups(examples.groups, bursts)
    return replace(examples, groups=join_lookalikes(groups, photos, labels, pool))


def with_duplicates_together(examples: Examples, pool: Pool) -> Examples:
    duplicates = find_near_duplicates(examples.photos, pool)
    examples = replace(examples, groups=join_groups(examples.groups, duplicates), duplicates=duplicates)
    torn = [members for members in examples.sets_of_duplicates() if len(set(examples.labels[members])) > 1]
    for members in torn[:_NAMED_CONFLICTS]:
        differing = examples.take(members[np.unique(examples.labels[members], return_index=True)[1]])
        named = (
            f"{describe(p.source)} ({label})"
            for p, label in zip(differing.photos, differing.labels, strict=True)
        )
        warn(f"{likeness_of(differing.photos)} have different labels: {', '.join(named)}")
    if len(torn) > _NAMED_CONFLICTS:
        warn(f"{len(torn)} sets of photos in all look alike but have different labels")
    return examples


def load_examples(
    entries: Sequence[Entry],
    pool: Pool,
    cache: Cache | None = None,
    group_by: str | None = None,
    *,
    find_repeats: bool = True,
) -> Examples:
    """Open the listed photos, and group them by "folder" or "time" if asked.

    Unreadable ones are named in a warning and left out.
    """

    def error_of(photo: Photo) -> UnreadablePhotoError | None:
        try:
            _ = miniature_of(photo)  # while its pixels are at hand
        except UnreadablePhotoError as error:
            return type(error)(error.name, error.cause)  # without the traceback, which holds pixels
        return None

    photos = [Photo(entry.path, cache) for entry in entries]
    errors = list(pool.map_photos(error_of, photos, "Checking photos"))
    kept, skipped = [index for index, error in enumerate(errors) if not error], tuple(filter(None, errors))
    if not kept:
        raise InputError(f"none of the {len(photos)} photos can be read; for example, {errors[0]}")
    readable = {entries[index].label for index in kept}
    for entry, error in zip(entries, errors, strict=True):
        if isinstance(error, UnreachablePhotoError) and entry.label not in readable:
            raise InputError(f"no photo of {entry.label} can be read; for example, {error}")
    for error in skipped:
        warn(f"skipped {error.name}: {error.cause}")
    if skipped:
        warn(f"skipped {len(skipped)} of {len(photos)} photos")
    entries, photos = [entries[index] for index in kept], [photos[index] for index in kept]
    groupings = [np.array([f"={entry.group}" if entry.group else str(i) for i, entry in enumerate(entries)])]
    labels = np.array([entry.label for entry in entries])
    if group_by == "folder":
        groupings.append(_folders(entries))
    elif group_by == "time":
        captures = [capture_of(photo.source) for photo in photos]
        if undated := sum(np.isnan(capture.time) for capture in captures):
            warn(f"{undated} of {len(photos)} photos have no capture time, so they are not grouped by time")
        groupings.append(find_bursts(captures, labels, cut_sittings=False))
    return replace(gather(photos, labels, pool, *groupings, find_repeats=find_repeats), skipped=skipped)


def _folders(entries: Sequence[Entry]) -> Array:
    """Photos in one subfolder form a group. A class's own folder does not."""
    parents = [Path(entry.path).parent for entry in entries]
    own = [
        class_key(parent.name) == class_key(entry.label)
        for parent, entry in zip(parents, entries, strict=True)
    ]
    if all(own):
        warn("grouping by folder does nothing: no class has subfolders")
    return np.array([str(index) if own[index] else f"={parent}" for index, parent in enumerate(parents)])


def unlabelled(photos: Sequence[Photo]) -> Examples:
    """Photos for a filter to learn from without labels."""
    if not photos:
        raise InputError("there are no photos to learn from")
    return Examples(photos, np.zeros(len(photos), int), np.arange(len(photos)), np.arange(len(photos)))


def sample_of(photos: InputPhotos, pool: Pool, cache: Cache | None, seed: int) -> Examples:
    """Some readable photos of a command's input, for a filter to learn from."""
    wanted = set(at_most(_UNLABELLED_SAMPLE, photos.count, np.random.default_rng(seed)).tolist())
    entries = [Entry(path, "") for index, path in enumerate(photos) if index in wanted]
    return load_examples(entries, pool, cache, find_repeats=False)
