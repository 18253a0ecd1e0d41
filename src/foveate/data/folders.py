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


def has_photo_suffix(path: str | Path) -> bool:
    return _suffix(path) in _SUFFIXES


def subfolders(folder: Path) -> list[Path]:
    return [folder / name for name, is_folder in _entries(folder) if is_folder]


def photos_in(folder: Path) -> list[str]:
    """The photos directly in a folder."""
    return [str(folder / name) for name, is_folder in _entries(folder) if not is_folder]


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
        for name, is_folder in entries:
            path = os.path.join(current, name)  # noqa: PTH118 (a Path would tidy what the user typed)
            yield from walk(path) if is_folder else (path,)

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
        heic += _suffix(path) in HEIC_SUFFIXES
    if heic and not reads_heic():
        raise InputError(f"{heic} of {total} photos cannot be read. {HEIC_ADVICE}")
    return total


def _entries(folder: str | Path) -> Iterator[tuple[str, bool]]:
    """The names of the visible photos and folders, in order, and whether each is a folder.

    A folder may hold a million photos, so only their names are kept, and few are asked about.
    """
    names, folders = [], set()
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            if entry.is_symlink():  # a broken one counts as a file, so that it is reported
                is_folder, is_file = Path(entry).is_dir(), Path(entry).is_file() or not Path(entry).exists()
            else:
                is_folder, is_file = entry.is_dir(), entry.is_file()
            if is_folder:
                folders.add(entry.name)
            if is_folder or (is_file and has_photo_suffix(entry.name)):
                names.append(entry.name)
    names.sort()
    return ((name, name in folders) for name in names)


def _suffix(path: str | Path) -> str:
    return os.path.splitext(path)[1].lower()  # noqa: PTH122 (ten times quicker)
