"""JPEG and PNG files that Pillow refuses, though every pixel is there."""

import io
import re
import zlib
from typing import IO

from PIL import Image

from foveate.photos.sources import open_image

_JPEG, _PNG, _END = b"\xff\xd8", b"\x89PNG\r\n\x1a\n", b"\xff\xd9"
_EXIF, _ADOBE, _SCAN = 0xE1, 0xEE, 0xDA
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
# Arbitrary data, also behind each restart marker. A decoder that has all it needs skips it.
_FILLER = b"".join(bytes(range(37, 255, 7)) + bytes([0xFF, 0xD0 + number % 8]) for number in range(9))


def without_metadata(file: IO[bytes]) -> tuple[bytes, bytes] | None:
    """A file that holds only the picture, with its ending restored, and the EXIF block that it had."""
    file.seek(0)
    start = file.read(len(_PNG))
    if start.startswith(_JPEG):
        return _bare_jpeg(start + file.read())
    return _bare_png(file.read()) if start == _PNG else None


def is_whole(content: bytes) -> bool:
    """Decoders fill in a JPEG that ends early. It is whole if what follows its data makes no difference."""
    if not content.startswith(_JPEG):
        return True
    padded = content.removesuffix(_END) + _FILLER + _END
    return _has_every_scan(content) and _checksum(content) == _checksum(padded)


def _bare_jpeg(content: bytes) -> tuple[bytes, bytes]:
    kept, exif, at = [_JPEG], b"", len(_JPEG)
    while content[at] == 0xFF and (marker := content[at + 1]) != _SCAN:
        segment = content[at : at + 2 + int.from_bytes(content[at + 2 : at + 4])]
        if marker < 0xE0 or marker == _ADOBE:  # which says how colour is coded
            kept.append(segment)
        elif marker == _EXIF and segment[4:].startswith(b"Exif"):
            exif = exif or segment[4:]
        at += len(segment)
    scans, end, _ = content[at:].partition(_END)
    # Zeros that pad a file are no data, but one may belong to the last byte.
    return b"".join([*kept, scans if end else scans.rstrip(b"\0") + b"\0", _END]), exif


def _bare_png(chunks: bytes) -> tuple[bytes, bytes]:
    kept, exif, at = [_PNG], b"", 0
    while chunk := chunks[at : at + 12 + int.from_bytes(chunks[at : at + 4])]:
        if chunk[4:8] in _PIXEL_CHUNKS:
            kept.append(chunk)
        elif chunk[4:8] == b"eXIf":
            exif = chunk[8:-4]
        at += len(chunk)
    return b"".join([*kept, bytes(4), b"IEND", zlib.crc32(b"IEND").to_bytes(4)]), exif


def _has_every_scan(content: bytes) -> bool:
    """Whether the scans bring all 64 coefficients of every component down to their last bit."""
    finished = 0
    for scan in re.finditer(rb"\xff\xda\x00[\x08\x0a\x0c\x0e]", content):
        components = content[scan.end()]
        first, last, bits = content[scan.end() + 1 + 2 * components :][:3]
        finished += components * (last - first + 1) * (bits & 15 == 0)
    return finished >= 64 * Image.getmodebands(open_image(io.BytesIO(content)).mode)


def _checksum(content: bytes) -> int:
    return zlib.crc32(open_image(io.BytesIO(content)).tobytes())
