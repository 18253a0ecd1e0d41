"""The threads that work on photos, and the progress display."""

from collections.abc import Callable, Iterable, Iterator, Sized
from functools import cached_property
from typing import Any

from foveate.photos.photo import Photo
from foveate.runtime.parallel import Item, Result, parallel_map, worker_count

Progress = Callable[[Iterator[Any], str, int | None], Iterator[Any]]
"""Passes results through while it shows a title and how many of the total are done."""


class Pool:
    def __init__(self, n_jobs: int | None = None, progress: Progress | None = None) -> None:
        if n_jobs is not None:
            self.workers = worker_count(n_jobs)
        self._progress = progress

    @cached_property
    def workers(self) -> int:
        """Cores are counted only if that is needed, since it takes an import."""
        return worker_count(None)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Apply a function to chunks of work that are not photos."""
        return list(parallel_map(function, items, self.workers))

    def map_photos(
        self, function: Callable[[Photo], Result], photos: Iterable[Photo], title: str
    ) -> Iterator[Result]:
        """Yield `function(photo)` in order, and free each photo's pixels."""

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
