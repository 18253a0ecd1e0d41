"""The one door through which every image enters: anything in, upright 8-bit RGB out."""

import io
import math
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from foveate.arrays import Array, Size
from foveate.errors import InputError
from foveate.photos.budget import Reserve, Slot
from foveate.photos.depth import to_eight_bits
from foveate.photos.salvage import is_whole, without_metadata
from foveate.photos.sources import Source as Source
from foveate.photos.sources import check_size, exif_of, open_image, opened, reading, rereadable
from foveate.photos.sources import describe as describe
from foveate.photos.sources import reads_heic as reads_heic
from foveate.photos.sources import snapshot as snapshot

HEIC_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
HEIC_ADVICE = "HEIC needs the heic extra: pip install pillow-heif"

# Both black and white artwork stay visible on grey.
_BEHIND_ALPHA = (128, 128, 128)
# A smaller JPEG is always decoded whole, which is cheap and gives exactly the pixels of its array.
LARGE_PIXELS = 2_000_000
_ROUNDING = 1e-5
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# The start of a codestream, whose first component has 9 to 16 bits.
_DEEP_JPEG2000 = re.compile(rb"\xff\x4f\xff\x51.{38}[\x08-\x0f]", re.DOTALL)
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Decoded(NamedTuple):
    image: Image.Image
    full_size: Size


def read_image(source: Source) -> Array:
    """Return a path, bytes, binary file, PIL image or array as upright uint8 RGB of shape (height, width, 3).

    Arrays may be uint8, uint16 or float in [0, 1], and grey, RGB or RGBA.
    """
    if isinstance(source, np.ndarray) and source.dtype == np.uint8 and source.shape[2:] == (3,):
        check_array(source)
        return source
    with Slot[Decoded]().using(lambda reserve: decode(source, 1, reserve)) as decoded:
        return np.array(decoded.image)


def decode(source: Source, reduction: int = 1, reserve: Reserve = lambda pixels: None) -> Decoded:
    """Decode a source. A large JPEG comes back `reduction` (up to 8) times smaller, which is quicker."""
    source = rereadable(source)
    if isinstance(source, np.ndarray):
        check_array(source)
        reserve(math.prod(source.shape[:2]))
        return _finished(_from_samples(source))
    if isinstance(source, Image.Image):
        with reading(source):
            check_size(source.size)
            reserve(math.prod(source.size))
            return _finished(source.copy(), _orientation(source))
    with opened(source) as file:
        try:
            return _from_file(file, reduction, reserve)
        except UnidentifiedImageError:
            failure: Exception = ValueError(_why_unknown(file, describe(source)))
        except (OSError, ValueError, SyntaxError) as error:
            failure = error.with_traceback(None)  # which holds pixels
        with suppress(OSError, ValueError, SyntaxError, IndexError):
            if salvaged := _salvaged(file, reduction, reserve):
                return salvaged
        raise failure


def check_array(array: Array) -> None:
    """Refuse an array that is not a picture."""
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise InputError(f"an image array has shape (height, width[, 1 to 4 channels]), not {array.shape}")
    check_size((array.shape[1], array.shape[0]))
    if array.dtype.kind in "fb":
        if not -_ROUNDING <= array.min() <= array.max() <= 1 + _ROUNDING:
            found = "NaN" if np.isnan(array).any() else f"values from {array.min():g} to {array.max():g}"
            raise InputError(f"a float image must lie in [0, 1], but this one has {found}")
    elif array.dtype.kind != "u" and (array.dtype.kind != "i" or array.min() < 0):
        raise InputError(f"an image array is uint8, uint16 or float in [0, 1], not {array.dtype}")


def _from_file(file: IO[bytes], reduction: int, reserve: Reserve, exif: bytes = b"") -> Decoded:
    if file.read(4) in _TIFF_STARTS:
        from foveate.photos.tiff import read_scientific

        if scientific := read_scientific(file, reserve):
            return _finished(scientific, _orientation(scientific))
    image = open_image(file)
    check_size(stored := image.size)
    if exif:
        image.info["exif"] = exif
    # Only for JPEG is a draft the same picture. For HEIC it is the thumbnail.
    if image.format in ("JPEG", "MPO") and math.prod(stored) > LARGE_PIXELS:
        image.draft(None, (max(1, image.width // reduction), max(1, image.height // reduction)))
    full_size = stored if image.size != stored else None
    if image.mode in ("RGB", "RGBA") and (read_samples := _deep_decoder(image, file)):
        reserve(3 * math.prod(stored))
        orientation = _orientation(image)
        file.seek(0)
        return _finished(_from_samples(read_samples(file.read())), orientation)
    reserve(math.prod(image.size))
    image.load()
    return _finished(image, _orientation(image), full_size)


def _deep_decoder(image: ImageFile.ImageFile, file: IO[bytes]) -> Callable[[bytes], Array] | None:
    """Of 16-bit colour, Pillow keeps only the high bytes."""
    if image.format == "PPM" and (tile := image.tile[0]).codec_name == "ppm" and "65535" in str(tile.args):
        shape = (image.height, image.width, 3)
        return lambda content: np.frombuffer(content, ">u2", math.prod(shape), tile.offset).reshape(shape)
    if image.format == "PNG" and ";16" in str(image.tile):
        from imagecodecs import png_decode

        return png_decode
    if image.format == "JPEG2000":
        file.seek(0)
        if _DEEP_JPEG2000.search(file.read(2**16)):
            from imagecodecs import jpeg2k_decode

            return jpeg2k_decode
    return None


def _salvaged(file: IO[bytes], reduction: int, reserve: Reserve) -> Decoded | None:
    if not (bare := without_metadata(file)):
        return None
    content, exif = bare
    check_size(size := open_image(io.BytesIO(content)).size)
    reserve(2 * math.prod(size))
    return _from_file(io.BytesIO(content), reduction, reserve, exif) if is_whole(content) else None


def _why_unknown(file: IO[bytes], name: str) -> str:
    file.seek(0)
    if not file.read(1):
        return "the file is empty"
    if Path(name).suffix.lower() in HEIC_SUFFIXES and not reads_heic():
        return HEIC_ADVICE
    return "it is not an image, or is in a format that foveate does not read"


def _orientation(image: Image.Image) -> int:
    with suppress(Exception):  # damaged EXIF does the pixels no harm
        return int(exif_of(image).get(ExifTags.Base.Orientation, 1))
    return 1


def _from_samples(values: Array, alpha: Array | None = None) -> Image.Image:
    """From grey or RGB samples of any type. A second or fourth channel is alpha."""
    values = np.atleast_3d(values)
    if values.shape[2] in (2, 4):
        values, alpha = values[..., :-1], values[..., -1]
    return to_eight_bits(values, alpha)


def _finished(image: Image.Image, orientation: int = 1, full_size: Size | None = None) -> Decoded:
    """Make an image upright, opaque RGB. `full_size` is that of the file, if the image is a draft."""
    if image.mode.startswith(("I", "F")):
        values, clear = np.asarray(image), image.info.get("transparency")
        image = _from_samples(values, None if clear is None else values != clear)
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, _BEHIND_ALPHA)
        image.paste(layer, mask=layer)
    if orientation in _TURNS:
        image = image.transpose(_TURNS[orientation])
        if full_size and orientation >= 5:
            full_size = full_size[1], full_size[0]
    return Decoded(image if image.mode == "RGB" else image.convert("RGB"), full_size or image.size)
