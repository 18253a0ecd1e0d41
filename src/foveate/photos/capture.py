"""When a photo was taken, and by which camera."""

import math
import re
import struct
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from foveate.photos.sources import Source, exif_of, open_image, opened, rereadable

_TAG = ExifTags.Base
# Not DateTime, which is when the file was last edited.
_TIMES = (
    (_TAG.DateTimeOriginal, _TAG.SubsecTimeOriginal),
    (_TAG.DateTimeDigitized, _TAG.SubsecTimeDigitized),
)
_CAMERA = (_TAG.Make, _TAG.Model, _TAG.BodySerialNumber, _TAG.CameraSerialNumber)


class Capture(NamedTuple):
    time: float
    """Seconds since 1970 on the camera's clock, or NaN if unknown."""
    camera: str
    """Whatever tells this camera from others, or "" if the file has nothing."""


class _Layout(NamedTuple):
    """Where a Reconyx maker note keeps things. Its clock starts with the second and ends with the year."""

    clock: int
    packing: str
    month_first: bool
    serial: slice
    label: slice


_UNKNOWN = Capture(math.nan, "")
# By the note's first bytes, which for the first HyperFire are its version. Offsets are from ExifTool.
_RECONYX = {
    b"\x01\xf1": _Layout(22, "6H", True, slice(42, 72), slice(86, 108)),
    b"RECONYXUF": _Layout(59, "5BH", False, slice(75, 90), slice(90, 111)),
    b"RECONYXH2": _Layout(62, "6H", False, slice(126, 156), slice(104, 126)),
    b"RECONYXMF": _Layout(78, "6H", True, slice(140, 170), slice(118, 140)),
    b"RECONYXHF4K": _Layout(47, "5BH", False, slice(132, 147), slice(81, 132)),
}


def capture_of(source: Source) -> Capture:
    """Read a photo's headers. What is missing or damaged is unknown, and nothing is raised."""
    with suppress(Exception):
        source = rereadable(source)
        if isinstance(source, Image.Image):
            return _from_exif(exif_of(source))
        if not isinstance(source, np.ndarray):
            with opened(source) as file:
                return _from_exif(exif_of(open_image(file)))
    return _UNKNOWN


def _from_exif(exif: Image.Exif) -> Capture:
    tags = dict(exif)
    with suppress(Exception):  # a bad pointer
        tags |= exif.get_ifd(ExifTags.IFD.Exif)
    noted = _from_reconyx(tags.get(_TAG.MakerNote))
    times = (
        _seconds(re.findall(r"\d+", _text(tags.get(stamp)))[:6]) + _fraction(_text(tags.get(digits)))
        for stamp, digits in _TIMES
    )
    time = next((time for time in times if not math.isnan(time)), noted.time)
    return Capture(time, _joined([*map(tags.get, _CAMERA), noted.camera]))


def _from_reconyx(note: object) -> Capture:
    for start, layout in _RECONYX.items():
        if isinstance(note, bytes) and note.startswith(start):
            camera = _joined([note[layout.serial], note[layout.label]])
            for order in "<>":  # some firmware writes the clock alone big-endian
                with suppress(struct.error):
                    clock = list(struct.unpack_from(order + layout.packing, note, layout.clock))
                    if layout.month_first:
                        clock[3], clock[4] = clock[4], clock[3]
                    if not math.isnan(time := _seconds(clock[::-1])):
                        return Capture(time, camera)
            return Capture(math.nan, camera)
    return _UNKNOWN


def _seconds(fields: Iterable[str | int]) -> float:
    try:
        year, month, day, hour, minute, second = map(int, fields)
        return (datetime(year, month, day, hour, minute, second) - datetime(1970, 1, 1)).total_seconds()
    except (ValueError, OverflowError):
        return math.nan


def _fraction(digits: str) -> float:
    return float(f"0.{digits}") if digits.isdecimal() else 0.0


def _text(value: object) -> str:
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value or "")
    return text.replace("\0", "").strip()


def _joined(values: Iterable[object]) -> str:
    return " ".join(filter(None, map(_text, values)))
