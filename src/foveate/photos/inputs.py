"""INPUT: any number of photos, streamed through a function here or on a cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from foveate.errors import InputError, UnreachablePhotoError, UnreadablePhotoError, warn
from foveate.photos.folders import count_readable_kinds, find_photos
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.runtime.cache import Cache
from foveate.runtime.parallel import Results, parallel_map

Result = TypeVar("Result")

_FEW, _SMALL_SHARE = 5, 0.01


class Outcome(NamedTuple, Generic[Result]):
    path: str
    stamp: str | None
    """Differs once the file has been changed or replaced. None if it cannot be reached."""
    result: Result | None
    error: str | None


def is_few(missing: int, total: int) -> bool:
    """Whether so many absent photos are strays, such as a broken link, and not a lost drive."""
    return missing <= max(_FEW, _SMALL_SHARE * total)


@dataclass
class _Attempt(Generic[Result]):
    """The work on one photo. It is the same object in a local thread and on a cluster's worker."""

    function: Callable[[Photo], Result]
    cache_folder: Path | None

    def __call__(self, photo: tuple[Path, bool] | None) -> tuple[Result | None, str | None]:
        if photo is None:
            return None, None
        path, was_there = photo
        try:
            return self.function(Photo(path, self._cache)), None
        except UnreadablePhotoError as error:
            if was_there and isinstance(error, UnreachablePhotoError):
                raise InputError(
                    f"{path} is not there to read ({error.cause}); "
                    "mount its drive at the same path, or take it out of INPUT"
                ) from error
            return None, error.cause

    @cached_property
    def _cache(self) -> Cache | None:
        return Cache.for_one_pass(self.cache_folder)


class InputPhotos:
    """The photos that INPUT names. They are listed anew for each pass, so any number fit in memory.

    A few that are out of reach from the start are skipped like damaged ones. Losing one later is an error.
    """

    def __init__(self, inputs: Sequence[str], skip: Sequence[Path] = ()) -> None:
        if not any(Path(name).exists() for name in inputs):
            problem = f"{inputs[0]} does not exist" if inputs else "no input was named"
            raise InputError(f"{problem}; give photos, or folders of them")
        self.inputs, self._skip = inputs, skip
        self._strays: set[str] = set()
        self.count = count_readable_kinds(map(self._note_if_stray, self))
        if not self.count:
            raise InputError(f"found no photos in {', '.join(inputs)}")
        if not is_few(len(self._strays), self.count):
            raise InputError(
                f"{len(self._strays)} of {self.count} photos are missing or denied, such as "
                f"{min(self._strays)}; mount their drive, or take them out of INPUT"
            )

    def __iter__(self) -> Iterator[str]:
        return find_photos(self.inputs, self._skip)

    def map(
        self,
        function: Callable[[Photo], Result],
        pool: Pool,
        title: str,
        cluster: str | None = None,
        *,
        cache: Path | None = None,
        recall: Callable[[str, str | None], Result | None] | None = None,
        writes_in: Sequence[Path] = (),
    ) -> Results[Outcome[Result]]:
        """Yield each photo's outcome, in order. A result that `recall` gives is not computed again."""
        stamped = ((path, None if path in self._strays else _stamp(path)) for path in self)
        listed, to_send = tee(
            Outcome(p, stamp, recall(p, stamp) if recall else None, None) for p, stamp in stamped
        )
        items = (None if o.result else (Path(o.path).absolute(), o.path not in self._strays) for o in to_send)
        Cache.for_one_pass(cache)  # refuses a folder that cannot be written
        attempt = _Attempt(function, cache.absolute() if cache else None)
        if cluster:
            from foveate.runtime.cluster import cluster_map

            results = cluster_map(attempt, items, cluster, [str(folder.absolute()) for folder in writes_in])
        else:
            workers = pool.workers if self.count > 1 else 1
            results = parallel_map(attempt, items, workers, trivial=lambda item: item is None)
        seen = skipped = 0
        with closing(results):
            for (result, cause), known in zip(pool.shown(results, title, self.count), listed, strict=True):
                seen += 1
                if cause is not None:
                    skipped += 1
                    warn(f"skipped {known.path}: {cause}")
                yield known._replace(result=known.result or result, error=cause)
        if seen < self.count:
            raise InputError(
                f"{self.count - seen} of {self.count} photos went away during the run; check their drive"
            )
        if skipped == seen:
            raise InputError("no photo could be read")
        if skipped:
            warn(f"skipped {skipped} of {seen} photos")

    def _note_if_stray(self, path: str) -> str:
        if not os.access(path, os.R_OK):
            self._strays.add(path)
        return path


def _stamp(path: str) -> str | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (twice as quick)
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
