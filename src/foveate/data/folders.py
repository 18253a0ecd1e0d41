"""Finding photos in folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from foveate.data.images import HEIC_ADVICE, HEIC_SUFFIXES, reads_heic
from foveate.errors import InputError, warn

_SUFFIXES = HEIC_SUFFIXES | {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".avif", ".gif", ".bmp"),
    *(".tif", ".tiff", ".jp2", ".j2k", ".ppm", ".pgm", ".pbm", ".pnm", ".tga", ".qoi"),
}
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN"})


def has_photo_suffix(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def subfolders(folder: Path) -> list[Path]:
    return [Path(entry.path) for entry in _entries(folder) if entry.is_dir()]


def photos_in(folder: Path) -> list[str]:
    """The photos directly in a folder."""
    return [entry.path for entry in _entries(folder) if _is_photo(entry)]


def photos_under(folder: str | Path, skip: Iterable[Path] = ()) -> Iterator[str]:
    """The photos in a folder and below, by name, following links. No folder is entered twice."""
    seen = {os.path.realpath(path) for path in skip} - {os.path.realpath(folder)}

    def walk(current: str | Path) -> Iterator[str]:
        real = os.path.realpath(current)
        if real in seen:
            return
        seen.add(real)
        try:
            entries = _entries(current)
        except OSError as error:
            warn(f"skipped the folder {current}: {error.strerror}")
            return
        for entry in entries:
            if _is_photo(entry):
                yield entry.path
            elif os.path.isdir(entry):  # noqa: PTH112 (unlike the entry's method, it survives a link loop)
                yield from walk(entry.path)

    return walk(folder)


def find_photos(inputs: Iterable[str], skip: Iterable[Path] = ()) -> Iterator[str]:
    """Files as they were given, and the photos under folders other than those to `skip`."""
    for name in inputs:
        if Path(name).is_dir():
            yield from photos_under(name, skip)
        else:
            yield name


def count_readable_kinds(paths: Iterable[str]) -> int:
    """Count the paths, and stop if HEIC photos among them would all be skipped."""
    total = heic = 0
    for path in paths:
        total += 1
        heic += Path(path).suffix.lower() in HEIC_SUFFIXES
    if heic and not reads_heic():
        raise InputError(f"{heic} of {total} photos cannot be read. {HEIC_ADVICE}")
    return total


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        visible = [e for e in entries if not e.name.startswith(".") and e.name not in _SYSTEM_FOLDERS]
    return sorted(visible, key=lambda entry: entry.name)


def _is_photo(entry: os.DirEntry[str]) -> bool:
    path = Path(entry)
    # A broken link counts, so that it is reported and not passed over.
    return has_photo_suffix(path) and (path.is_file() or not path.exists())
