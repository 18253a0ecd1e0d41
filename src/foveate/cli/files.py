"""Checking a command's inputs and outputs before its work starts."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from foveate.data.files import prepare_file
from foveate.data.folders import count_readable_kinds, find_photos, has_photo_suffix
from foveate.data.photo import Photo
from foveate.data.run import Run
from foveate.errors import InputError, UnreadablePhotoError, warn

Result = TypeVar("Result")


def prepare_output(output: Path, *inputs: Path) -> None:
    """Refuse an output that cannot be written, or that would replace an input or a photo."""
    if output.is_file() and (
        has_photo_suffix(output) or any(i.exists() and output.samefile(i) for i in inputs)
    ):
        raise InputError(f"writing {output} would replace a photo or an input; choose another name")
    prepare_file(output)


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
        self, function: Callable[[Photo], Result], run: Run, title: str
    ) -> Iterator[tuple[str, Result | None, str | None]]:
        """Yield each path with its result, or else with the reason why it cannot be read."""

        def attempt(photo: Photo) -> tuple[str, Result | None, str | None]:
            try:
                return str(photo.source), function(photo), None
            except UnreadablePhotoError as error:
                return str(photo.source), None, error.cause

        skipped = 0
        for path, result, cause in run.map(attempt, map(run.photo, self), title, self.count):
            if cause is not None:
                skipped += 1
                warn(f"skipped {path}: {cause}")
            yield path, result, cause
        if skipped == self.count:
            raise InputError("no photo could be read")
        if skipped:
            warn(f"skipped {skipped} of {self.count} photos")
