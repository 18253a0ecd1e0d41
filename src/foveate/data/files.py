"""Writing files so that a reader sees the old one or the new one, never a part."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from foveate.errors import InputError


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` once the block has succeeded.

    `durable` also survives a power cut, at the price of waiting for the disk.
    """
    if is_stream(path):
        yield path
        return
    path = path.resolve()
    partial = _partial_in(path.parent)
    try:
        _create_like(partial, path)
        yield partial
        if durable:
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def growing(path: Path, unfinished: Path | None = None) -> Iterator[tuple[Path, TextIO]]:
    """Open a text file whose lines others may read as they come, or go on with an `unfinished` one.

    An earlier file stays whole: its successor grows beside it, and replaces it once the block has succeeded.
    """
    target = unfinished or (successor_of(path) if path.is_file() and path.stat().st_size else path)
    if not (unfinished or is_stream(path)):
        successor_of(path).unlink(missing_ok=True)
        _create_like(target, path)
    try:
        with target.open("a", encoding="utf-8", errors="surrogateescape", newline="") as file:
            yield target, file
            if target != path:
                file.flush()
                os.fsync(file.fileno())
        if target != path:
            target.replace(path.resolve())
    finally:
        if not is_stream(path) and target.exists() and not target.stat().st_size:
            target.unlink()


def successor_of(path: Path) -> Path:
    return path.resolve().with_name(f".{path.name}.partial")


def is_stream(path: Path) -> bool:
    """A pipe or a device must not be swapped for a file."""
    return path.exists() and not path.is_file()


def short_hash(text: str | Path) -> str:
    """Keeps apart the files that are named after texts which differ only in what a name cannot hold."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def _partial_in(folder: Path) -> Path:
    return folder / f".foveate-{secrets.token_hex(6)}.partial"


def _create_like(new: Path, earlier: Path) -> None:
    if earlier.exists():
        new.touch(mode=earlier.stat().st_mode & 0o777 | 0o600)


def prepare_folder(folder: Path) -> None:
    """Create an output folder, or refuse it before any work is done."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Not tempfile, which on Windows tries name after name in a folder that it may not write in.
        (probe := _partial_in(folder)).touch()
        probe.unlink()
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}; choose another folder") from error
