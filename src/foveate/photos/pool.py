"""What one run shares: its workers, its store, its seed and its progress display."""

import os
from collections.abc import Callable, Iterable, Iterator, Sized
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from foveate.photos.photo import Photo
from foveate.photos.sources import Source
from foveate.runtime.cache import Cache, Work
from foveate.runtime.parallel import parallel_map, worker_count

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[Iterator[Any], str, int | None], Iterator[Any]]
"""Passes results through while it shows a title and how many of the total are done."""


class Run:
    """Does work on many photos.

    A `single_pass` run sees each photo once, so it keeps nothing in memory between photos.
    """

    def __init__(
        self,
        *,
        seed: int = 0,
        n_jobs: int | None = None,
        cache: str | os.PathLike[str] | None = None,
        progress: Progress | None = None,
        single_pass: bool = False,
    ) -> None:
        self.seed = seed
        if n_jobs is not None:
            self.workers = worker_count(n_jobs)
        self._progress = progress
        self.cache = folder = None if cache is None else Path(cache).absolute()
        self._cache: Cache | None = None
        if not single_pass:
            self._cache = Cache(folder)
        elif folder:
            self._cache = Cache(folder, memory_bytes=0)

    @cached_property
    def workers(self) -> int:
        """Cores are counted only if that is needed, since it takes an import."""
        return worker_count(None)

    def spread(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Apply a function to chunks of work that are not photos, using every worker."""
        return list(parallel_map(function, items, self.workers))

    def rng(self) -> np.random.Generator:
        """A fresh generator, so that no step's draws depend on which steps ran before it."""
        return np.random.default_rng(self.seed)

    def remember(self, key: str, compute: Callable[[], Work]) -> Work:
        """Return `compute()`, or the stored result for `key`, which must name all that affects it."""
        return self._cache.remember(key, compute) if self._cache else compute()

    def photo(self, source: Source) -> Photo:
        return Photo(source, self._cache)

    def map(
        self, function: Callable[[Photo], Result], photos: Iterable[Photo], title: str
    ) -> Iterator[Result]:
        """Yield `function(photo)` in order, using every worker, and free each photo's pixels."""

        def apply(photo: Photo) -> Result:
            try:
                return function(photo)
            finally:
                photo.release()

        results = parallel_map(apply, photos, self.workers)
        return self.shown(results, title, len(photos) if isinstance(photos, Sized) else None)

    def shown(self, results: Iterator[Result], title: str, total: int | None) -> Iterator[Result]:
        """Pass results through the progress display."""
        return self._progress(results, title, total) if self._progress else results
