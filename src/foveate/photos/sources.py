"""What may be given as a photo, how it is opened, and why that failed."""

import errno
import io
import logging
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageFile

from foveate.arrays import Array, Size
from foveate.errors import InputError, UnreachablePhotoError, UnreadablePhotoError

Encoded = str | os.PathLike[str] | bytes
Source = Encoded | IO[bytes] | Array | Image.Image

MAX_PIXELS = 250_000_000
# Pillow knows more, and runs Ghostscript for one of them. TGA has no signature, so it comes last.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000", "QOI", "TGA")

if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

# Their remarks on files that they go on to read would otherwise reach the terminal.
for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

with suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener()


def reads_heic() -> bool:
    return "HEIF" in Image.OPEN


def describe(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "an image in memory"


def snapshot(source: Source) -> Source:
    """The photo as it is now, whatever the caller then does with its buffer, image or file object."""
    if isinstance(source, np.ndarray):
        return source.copy()
    if not isinstance(source, Image.Image):
        return rereadable(source)
    with reading(source):
        check_size(source.size)
        copy = source.copy()
    with suppress(Exception):  # damaged EXIF stays as it was
        if exif := source.getexif():
            copy.info["exif"] = exif.tobytes()
    return copy


def rereadable(source: Source) -> Encoded | Array | Image.Image:
    """A file object or a buffer becomes bytes. What is no photo at all is refused."""
    if isinstance(source, str | os.PathLike | np.ndarray | Image.Image):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        kinds = "a path, bytes, a binary file, an array or a PIL image"
        raise InputError(f"a photo is {kinds}, not {type(source).__name__}")
    with reading(source):
        with suppress(AttributeError, OSError):  # a stream is read from where it is
            source.seek(0)
        return bytes(source.read())


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """Turn any failure into an error that names the photo, and tells a lost file from a damaged one."""
    try:
        yield
    except (MemoryError, UnreadablePhotoError):
        raise
    except Image.DecompressionBombError as error:
        cause = f"it is over the limit of {MAX_PIXELS // 10**6} megapixels"
        raise UnreadablePhotoError(describe(source), cause) from error
    except Exception as error:  # decoders raise many types on damaged files
        # EINVAL comes of seeking to a damaged offset.
        lost = isinstance(error, OSError) and error.errno not in (None, errno.EINVAL)
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise (UnreachablePhotoError if lost else UnreadablePhotoError)(describe(source), cause) from error


@contextmanager
def opened(source: Encoded) -> Iterator[io.BufferedReader | io.BytesIO]:
    """The content, as a file. Failures within the block are reported as by `reading`."""
    with reading(source):
        if not isinstance(source, bytes) and not stat.S_ISREG(Path(source).stat().st_mode):
            raise ValueError("it is a folder, a pipe or a device, not a file")
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            yield file


def open_image(file: IO[bytes]) -> ImageFile.ImageFile:
    """Read the header of a file in one of the documented formats."""
    return Image.open(file, formats=[name for name in _FORMATS if name != "HEIF" or reads_heic()])


def exif_of(image: Image.Image) -> Image.Exif:
    """Without decoding, which a PNG's own method does to look behind the pixels."""
    return Image.Image.getexif(image)


def check_size(size: Size) -> None:
    if not 0 < size[0] * size[1] <= MAX_PIXELS:
        limit = MAX_PIXELS // 10**6
        raise InputError(f"a photo must have 1 pixel to {limit} megapixels, not {size[0]}x{size[1]}")
