"""The features of photo files, with an index that spares a later run from opening them again."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.features.table import tabulate
from foveate.features.view import View
from foveate.photos.inputs import InputPhotos
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.runtime.cache import Cache


class Embedded(NamedTuple):
    paths: list[str]
    features: Array
    """A row for each path."""


def embed_files(
    view: View, photos: InputPhotos, pool: Pool, cache: Path | None, cluster: str | None = None
) -> Embedded:
    """The features of the photos that can be read.

    The cache keeps each photo's features by its content, which outlasts a move or an interrupted run.
    Reading 20,000 files to hash them takes too long, so it also keeps an index by path, size and times.
    """
    indexes = Cache.for_one_pass(cache)
    key = f"index {view.filter.key} {view.encoder.key} {[os.path.abspath(name) for name in photos.inputs]}"  # noqa: PTH100
    marks, known = (indexes and indexes.get(key)) or (np.empty(0, np.int64), np.empty((0, 0)))
    rows = dict(zip(marks.tolist(), range(len(marks)), strict=True))
    paths: list[str] = []
    found: list[int] = []

    def recall(path: str, stamp: str | None) -> list[Array] | None:
        if (row := rows.get(_mark(path, stamp))) is not None:
            return [known[row]]
        if not cluster:
            view.prepare()
        return None

    def readable() -> Iterator[list[Array]]:
        for path, stamp, vectors, _ in outcomes:
            if vectors:
                paths.append(path)
                found.append(_mark(path, stamp))
                yield vectors

    work = partial(_row, view=view)
    with closing(
        photos.map(work, pool, "Describing photos", cluster, cache=cache, recall=recall)
    ) as outcomes:
        (features,) = tabulate(readable(), photos.count)
    if indexes and found != marks.tolist():
        indexes.put(key, (np.array(found, np.int64), features))
    return Embedded(paths, features)


def _row(photo: Photo, view: View) -> list[Array]:
    return [view.features(photo)]


def _mark(path: str, stamp: str | None) -> int:
    digest = hashlib.blake2b(os.fsencode(f"{stamp} {path}"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
