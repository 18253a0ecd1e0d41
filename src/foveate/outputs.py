"""Claiming an output before the work starts: it is writable, of its own kind, and this run's alone."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from foveate.errors import InputError, SettingError
from foveate.photos.folders import has_photo_suffix
from foveate.runtime.files import is_stream, prepare_folder, real_path, short_hash


class Kind(NamedTuple):
    noun: str
    suffixes: tuple[str, ...]
    """The usual one first. Any other may be used too, unless it promises another format."""
    signature: bytes
    """A pattern for how such a file begins, in every release."""
    advice: str = ""
    """For a name that promises another format."""


_ROWS = rb"path,label,confidence,unfamiliar,error(,label_\d+,confidence_\d+)*\n|label +confidence  path\n"
_ROWS += rb'|\{"path": "[^\n]*", "label": [^\n]*, "confidence": [^\n]*, "unfamiliar": '

MODEL = Kind("a model", (".foveate", ".safetensors"), rb'.{8}\{"__metadata__":\{"foveate"')
REPORT = Kind("a report", (".html", ".htm"), rb"\s*<!doctype html>.*foveate report</title>")
TABLE = Kind("a table of answers", (".txt",), _ROWS, "name it .csv or .jsonl for those formats, or .txt")
CSV = Kind("a CSV list of answers", (".csv",), _ROWS)
JSONL = Kind("a JSON Lines list of answers", (".jsonl", ".ndjson"), _ROWS)
JOURNAL = Kind("a record for --resume", (".resume",), rb'\s*\{"model": ')
# NumPy passes over this field of a zip archive, by which foveate knows the file from a user's own arrays.
FEATURES_MARK = b"fv\x07\x00foveate"
FEATURES = Kind("a file of features", (".npz",), rb"PK\x03\x04.{26}paths\.npy" + FEATURES_MARK)
# A folder is claimed through the file that marks it.
SORTED = Kind("the mark of a sorted folder", ("",), rb'\{"model": ')
ATTENTION = Kind("an index of masks", (".jsonl",), rb'\{"path": "[^\n]*", "box": [^\n]*, "mask": "masks/')
DEMO = Kind("the demo's notice", (".txt",), rb"These pictures are synthetic")

_FORMATS = re.compile(
    r"\.(foveate|safetensors|onnx|pth?|pkl|pickle|joblib|h5|hdf5|keras|tflite|np[yz]|mat|rds|[ct]sv|xls[xmb]?|ods"
    r"|jsonl?|ndjson|xml|ya?ml|parquet|feather|arrow|db|sqlite3?|html?|pdf|docx?|md|zip|tar|gz|bz2|xz|zst)"
)
_HEAD_BYTES = 2**16

_held: ContextVar[Mapping[Path, Kind]] = ContextVar("held", default=MappingProxyType({}))


@contextmanager
def claim(path: Path | None, kind: Kind) -> Iterator[None]:
    """Hold `path`, if one is given, for a file of this `kind`, or refuse it. Claims on one path may nest."""
    held = _held.get()
    if path is None or is_stream(path) or held.get(real_path(path)) == kind:
        yield
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file to write")
    if other := held.get(real_path(path)):
        raise InputError(f"{path} is named twice, so {kind.noun} would replace {other.noun}; choose another")
    with _locked(path):
        _check_earlier(path, kind)
        _check_suffix(path, kind)
        token = _held.set({**held, real_path(path): kind})
        try:
            yield
        finally:
            _held.reset(token)


def check_reach(output: Path, photos: Iterable[str], inputs: Iterable[str]) -> None:
    """Refuse to lose what an earlier `output` says of `photos`, if a denial or a broken link hides one."""
    roots = list(map(os.path.abspath, inputs))

    def check(place: str) -> None:
        lost = not os.access(place, os.R_OK) and os.path.lexists(place)
        if lost and any(map(Path(place).is_relative_to, roots)):
            raise out_of_reach(output, place)
        if (folder := os.path.dirname(place)) != place:  # noqa: PTH120 (quicker)
            check_folder(folder)

    check_folder = cache(check)
    for photo in map(os.path.abspath, photos):
        check(photo)


def out_of_reach(output: Path, place: str) -> InputError:
    return InputError(
        f"cannot reach {place}, which {output} answers for; bring it back, or take it out of INPUT"
    )


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The lock lies beside the file, where other users and machines see it. It ends with the process."""
    from filelock import FileLock, Timeout

    real = real_path(path)
    prepare_folder(real.parent)
    lock_file = real.with_name(f".foveate-{short_hash(real.name.casefold())}.lock")
    try:
        lock = FileLock(lock_file, mode=0o666).acquire(blocking=False)  # any user may take one that is left
    except Timeout as error:
        raise InputError(f"another run is writing {path}; wait for it, or choose another output") from error
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows cannot remove it yet, and filelock does so there
                lock_file.unlink()


def _check_earlier(path: Path, kind: Kind) -> None:
    try:
        with path.open("r+b") as file:
            head = file.read(_HEAD_BYTES)
    except FileNotFoundError:
        return
    except PermissionError as error:
        raise InputError(
            f"{path} is read-only, or open in another program; close it, or choose another name"
        ) from error
    if head and not re.match(kind.signature, head, re.DOTALL):
        raise InputError(
            f"writing {path} would replace a file that is not {kind.noun} as foveate wrote it; "
            "choose another output, or move that file away"
        )


def _check_suffix(path: Path, kind: Kind) -> None:
    suffix = path.suffix.lower()
    if suffix not in kind.suffixes and (_FORMATS.fullmatch(suffix) or has_photo_suffix(path)):
        advice = kind.advice or f"end its name in {kind.suffixes[0]}"
        raise SettingError(f"{path} would hold {kind.noun}, not {suffix}; {advice}")
