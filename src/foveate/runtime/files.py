"""Writing files so that a reader sees the old one or the new one, never a part."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from foveate.errors import InputError


@contextmanager
def replacing(path: Path, *, durable: bool = True, like: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` once the block has succeeded.

    `durable` also survives a power cut, at the price of waiting for the disk.
    The file is no more public than one that it is `like`, or else as public as the one that it replaces.
    """
    if is_stream(path):
        yield path
        return
    path = real_path(path)
    partial = _partial_in(path.parent)
    try:
        create_like(partial, like or path, exactly=not like)
        yield partial
        if durable:
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def growing(path: Path) -> Iterator[TextIO]:
    """Open a text file whose lines others may read as they come.

    An earlier file stays whole: its successor grows beside it, and replaces it once the block has succeeded.
    """
    target = successor_of(path) if path.is_file() and path.stat().st_size else path
    successor_of(path).unlink(missing_ok=True)
    create_like(target, path, exactly=target != path)
    try:
        with open_text(target) as file:
            yield file
            if target != path:
                file.flush()
                os.fsync(file.fileno())
        if target != path:
            target.replace(real_path(path))
    finally:
        if target.is_file() and (target != path or not target.stat().st_size):
            target.unlink()


def open_text(path: Path) -> TextIO:
    """For appending, with paths written as the file system has them."""
    return path.open("a", encoding="utf-8", errors="surrogateescape", newline="")


def successor_of(path: Path) -> Path:
    return real_path(path).with_name(f".{path.name}.partial")


def real_path(path: Path) -> Path:
    """Where a name leads. Unlike `Path.resolve`, it leaves a loop of links to fail as any bad name does."""
    return Path(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """A pipe or a device must not be swapped for a file."""
    return path.exists() and not path.is_file() and not path.is_dir()


def is_descriptor(path: Path) -> bool:
    """Such a name may lead to a file, but that is the shell's to replace or to add to."""
    return bool(re.fullmatch(r"/dev/std(out|err)|/(dev|proc/[\w-]+)/fd/\d+", str(path)))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def short_hash(text: str | Path) -> str:
    """Keeps apart the files that are named after texts which differ only in what a name cannot hold."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def _partial_in(folder: Path) -> Path:
    return folder / f".foveate-{secrets.token_hex(6)}.partial"


def create_like(new: Path, earlier: Path, *, exactly: bool) -> None:
    """Give a file the permissions of another, less what the umask forbids unless `exactly`."""
    if earlier.exists():
        new.touch(mode=(mode := earlier.stat().st_mode & 0o666 | 0o600))
        with suppress(OSError):  # some drives have no permissions
            if exactly:
                new.chmod(mode)


def prepare_folder(folder: Path) -> None:
    """Create an output folder, or refuse it before any work is done."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Not tempfile, which on Windows tries name after name in a folder that it may not write in.
        (probe := _partial_in(folder)).touch()
        probe.unlink()
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}; choose another folder") from error
