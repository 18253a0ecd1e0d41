"""Writing files so that a reader sees the old one or the new one, never a part."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foveate.errors import InputError


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` once the block has succeeded.

    `durable` also survives a power cut, at the price of waiting for the disk.
    """
    if path.exists() and not path.is_file():  # a pipe or a device must not be swapped for a file
        yield path
        return
    path = path.resolve()
    partial = path.with_name(f".foveate-{secrets.token_hex(6)}.partial")
    try:
        if path.exists():
            partial.touch(mode=path.stat().st_mode & 0o777 | 0o600)
        yield partial
        if durable:
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def prepare_folder(folder: Path) -> None:
    """Create an output folder, or refuse it before any work is done."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}; choose another folder") from error


def prepare_file(path: Path) -> None:
    """Refuse an output file that could not be written, before any work is done."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file to write")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only; choose another name")
    if path.is_file() or not path.exists():
        prepare_folder(path.resolve().parent)
