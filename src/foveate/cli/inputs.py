"""INPUT: any number of photos, streamed through a function here or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import Generic, TypeVar

from foveate.cli.resume import Done
from foveate.data.folders import count_readable_kinds, find_photos
from foveate.data.photo import Photo
from foveate.data.run import Run
from foveate.errors import InputError, UnreadablePhotoError, warn
from foveate.parallel import Results, parallel_map

Result = TypeVar("Result")


@dataclass
class _Attempt(Generic[Result]):
    """The work on one photo. It is the same object in a local thread and on a cluster's worker."""

    function: Callable[[Photo], Result]
    cache: Path | None

    def __call__(self, photo: tuple[Path, bool]) -> tuple[Result | None, str | None]:
        path, exists = photo
        try:
            return self.function(self._run.photo(path)), None
        except UnreadablePhotoError as error:
            if exists and not path.exists():
                raise InputError(f"{path} is not there; mount the photos at the same path") from error
            return None, error.cause

    @cached_property
    def _run(self) -> Run:
        return Run(cache=self.cache, single_pass=True)


class InputPhotos:
    """The photos that INPUT names. They are listed anew for each pass, so any number fit in memory."""

    def __init__(self, inputs: Sequence[str], skip: Sequence[Path] = ()) -> None:
        if not any(Path(name).exists() for name in inputs):
            raise InputError(f"{inputs[0]} does not exist; give photos, or folders of them")
        self._inputs, self._skip = inputs, skip
        self.count = count_readable_kinds(self)
        if not self.count:
            raise InputError(f"found no photos in {', '.join(inputs)}")

    def __iter__(self) -> Iterator[str]:
        return find_photos(self._inputs, self._skip)

    def map(
        self,
        function: Callable[[Photo], Result],
        run: Run,
        title: str,
        cluster: str | None = None,
        *,
        done: Done | tuple[()] = (),
        writes_in: Sequence[Path] = (),
    ) -> Results[tuple[str, Result | None, str | None]]:
        """Yield each path that is not `done` with its result, or else with why it cannot be read."""
        paths, to_send = tee(path for path in self if path not in done)
        # Only a cluster needs to know if a missing photo is missing here too.
        items = ((Path(path).absolute(), bool(cluster) and Path(path).exists()) for path in to_send)
        attempt = _Attempt(function, run.cache)
        if cluster:
            from foveate.cluster import cluster_map

            results = cluster_map(attempt, items, cluster, [str(folder.absolute()) for folder in writes_in])
        else:
            results = parallel_map(attempt, items, run.workers)
        skipped = 0
        with closing(results):
            for (result, cause), path in zip(
                run.shown(results, title, self.count - len(done)), paths, strict=True
            ):
                if cause is not None:
                    skipped += 1
                    warn(f"skipped {path}: {cause}")
                yield path, result, cause
        if skipped == self.count:
            raise InputError("no photo could be read")
        if skipped:
            warn(f"skipped {skipped} of {self.count} photos")
