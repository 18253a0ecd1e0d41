"""Finding photos in folders."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from foveate.errors import InputError, warn
from foveate.photos.images import HEIC_ADVICE, HEIC_SUFFIXES
from foveate.photos.sources import reads_heic

REVIEW = "_review"
SORTED_MARK = ".foveate-sorted"

WORKBOOK_SUFFIXES, JSON_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), (".json", ".jsonl", ".ndjson")
LIST_SUFFIXES = frozenset({".csv", ".tsv", *WORKBOOK_SUFFIXES, *JSON_SUFFIXES})
_SUFFIXES = HEIC_SUFFIXES | {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".avif", ".gif", ".bmp"),
    *(".tif", ".tiff", ".jp2", ".j2k", ".ppm", ".pgm", ".pbm", ".pnm", ".tga", ".qoi"),
}
_UNREAD = {
    **dict.fromkeys((".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv", ".asf", ".flv"), "video"),
    **dict.fromkeys((".mpg", ".mpeg", ".mts", ".m2ts", ".3gp", ".ogv", ".h264", ".tlv"), "video"),
    **dict.fromkeys((".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".pef"), "RAW file"),
}
_SYSTEM_FOLDERS = frozenset(
    {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "lost+found", "System Volume Information"}
)
_ATTEND_INDEX, _ATTEND_FOLDERS = "attention.jsonl", {"masks", "crops", "overlays"}


class Contents(NamedTuple):
    """What is directly in a folder. It may hold a million photos, so only their names are kept."""

    photos: list[str]
    folders: list[str]
    lists: list[str]


class Walk:
    """One look through folders, which keeps count of what it passes over."""

    def __init__(self, skip: Iterable[Path] = ()) -> None:
        self._skip = {_identity(path) for path in skip}
        self._unread: dict[str, Counter[str]] = {}
        self._said: set[str] = set()

    def keep_out(self, folders: Iterable[Path]) -> None:
        """Enter these only when asked for them, and not by way of a link."""
        self._skip.update(map(_identity, folders))

    def contents(self, folder: str | Path) -> Contents:
        """The visible contents, in order, without foveate's own outputs."""
        found, unread = Contents([], [], []), Counter[str]()
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if not entry.name.startswith((".", "~$")) and entry.name not in _SYSTEM_FOLDERS:
                        self._file_under(found, unread, entry)
        except PermissionError as error:
            self._warn_once(f"skipped the folder {folder}: {error.strerror}")
        except OSError as error:
            raise InputError(f"cannot list the folder {folder}: {error.strerror}") from error
        if unread:
            self._unread[os.fspath(folder)] = unread
        own = _ATTEND_FOLDERS if _ATTEND_INDEX in found.lists else ()
        found.folders[:] = (name for name in found.folders if name not in own)
        for names in found:
            names.sort()
        return found

    def photos(self, folder: str | Path) -> Iterator[str]:
        """The photos in a folder and below, by name, following links. No folder is entered twice."""
        seen, stack = {_identity(folder)}, [self._children(folder)]
        while stack:
            for path, is_folder in stack[-1]:
                if not is_folder:
                    yield path
                elif (identity := _identity(path)) not in seen and identity not in self._skip:
                    seen.add(identity)
                    stack.append(self._children(path))
                    break
            else:
                stack.pop()

    def report(self, where: object) -> None:
        """Warn of the videos and RAW files that were met."""
        total = Counter[str]()
        for unread in self._unread.values():
            total.update(unread)
        warn_of_unread(total, where)

    def _children(self, folder: str | Path) -> Iterator[tuple[str, bool]]:
        names, folders, _ = self.contents(folder)
        names += folders
        names.sort()
        is_folder = set(folders).__contains__
        # A Path would tidy what the user typed.
        return ((os.path.join(folder, name), is_folder(name)) for name in names)  # noqa: PTH118

    def _file_under(self, found: Contents, unread: Counter[str], entry: os.DirEntry[str]) -> None:
        suffix = _suffix(entry.name)
        if entry.is_symlink() and not os.path.exists(entry):  # noqa: PTH110 (never raises)
            if suffix in _SUFFIXES:
                found.photos.append(entry.name)  # so that it is reported with the other unreadable ones
            else:
                self._warn_once(f"skipped the link {entry.path}: it leads nowhere")
        elif entry.is_dir():
            if not is_sorted_output(entry.path):
                found.folders.append(entry.name)
            elif _identity(entry.path) not in self._skip:
                self._warn_once(f"skipped {entry.path}, which --sort-into wrote; name it to have it read")
        elif entry.is_file():
            if suffix in _SUFFIXES:
                found.photos.append(entry.name)
            elif suffix in LIST_SUFFIXES:
                found.lists.append(entry.name)
            elif suffix in _UNREAD:
                unread[_UNREAD[suffix]] += 1

    def _warn_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            warn(message)


def has_photo_suffix(path: str | Path) -> bool:
    return _suffix(path) in _SUFFIXES


def unread_kind(path: str) -> str | None:
    """The kind of file, if it is one that cameras write and foveate does not read."""
    return _UNREAD.get(_suffix(path))


def warn_of_unread(kinds: Counter[str], where: object) -> None:
    for kind, count in sorted(kinds.items()):
        warn(f"ignored {counted(count, kind)} in {where}: foveate does not read {kind}s")


def counted(count: int, thing: str = "photo") -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def is_sorted_output(folder: str | Path) -> bool:
    marks = (SORTED_MARK, f"{REVIEW}/unfamiliar", f"{REVIEW}/unsure")
    return any(os.path.lexists(f"{folder}/{mark}") for mark in marks)


def refuse_stream(path: str | Path) -> None:
    """Opening a pipe waits for ever, and photos are read more than once."""
    if os.path.exists(path) and not (Path(path).is_file() or Path(path).is_dir()):  # noqa: PTH110
        raise InputError(f"{path} is a pipe or a device; save what it gives to a file, and name that")


def photos_under(folder: str | Path, skip: Iterable[Path] = ()) -> Iterator[str]:
    """The photos in a folder and below, other than in the folders to `skip`."""
    return Walk(skip).photos(folder)


def find_photos(inputs: Iterable[str], skip: Iterable[Path] = ()) -> Iterator[str]:
    """Files as they were given, and the photos under folders other than those to `skip`."""
    walk, folders = Walk(skip), []
    for name in inputs:
        if Path(name).is_dir():
            folders.append(name)
            yield from walk.photos(name)
        elif has_photo_suffix(name) or Path(name).exists():
            refuse_stream(name)
            yield name
        else:
            raise InputError(f"{name} does not exist; give photos, or folders of them")
    walk.report(folders[0] if len(folders) == 1 else f"{len(folders)} folders")


def count_readable_kinds(paths: Iterable[str]) -> int:
    """Count the paths, and stop if HEIC photos among them would all be skipped."""
    total = heic = 0
    for path in paths:
        total += 1
        heic += _suffix(path) in HEIC_SUFFIXES
    if heic and not reads_heic():
        raise InputError(f"{heic} of {total} photos cannot be read. {HEIC_ADVICE}")
    return total


def _identity(folder: str | Path) -> object:
    try:
        status = Path(folder).stat()
    except OSError:  # listing it will say why
        return os.fspath(folder)
    # Some network drives number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(folder)


def _suffix(path: str | Path) -> str:
    return os.path.splitext(path)[1].lower()  # noqa: PTH122 (ten times quicker)
