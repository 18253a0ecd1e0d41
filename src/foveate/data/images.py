"""The one door through which every image enters: anything in, upright 8-bit RGB out."""

import re
import sys
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from foveate.arrays import Array, Size
from foveate.data.sources import Source as Source
from foveate.data.sources import check_size, open_image, opened, reading, rereadable
from foveate.data.sources import describe as describe
from foveate.data.sources import reads_heic as reads_heic
from foveate.data.sources import snapshot as snapshot
from foveate.errors import InputError

HEIC_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
HEIC_ADVICE = "HEIC needs the heic extra: pip install pillow-heif"

# Both black and white artwork stay visible on grey.
_BEHIND_ALPHA = (128, 128, 128)
# A smaller JPEG is always decoded whole, which is cheap and gives exactly the pixels of its array.
LARGE_PIXELS = 2_000_000
_ROUNDING = 1e-5
# If no high byte reaches this, 16 bits hold only 14 or fewer.
_DIMMEST_16_BITS = 64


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
    return np.array(decode(source).image)


def decode(source: Source, reduction: int = 1) -> Decoded:
    """Decode a source. A large JPEG comes back `reduction` (up to 8) times smaller, which is quicker."""
    source = rereadable(source)
    if isinstance(source, np.ndarray):
        image = _from_array(source)
    elif isinstance(source, Image.Image):
        with reading(source):
            check_size(source.size)
            image = _to_rgb(ImageOps.exif_transpose(source))
    else:
        with opened(source) as file:
            try:
                return _from_file(file, reduction)
            except UnidentifiedImageError as error:
                raise ValueError(_why_unknown(file, describe(source))) from error
    return Decoded(image, image.size)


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


def _from_file(file: IO[bytes], reduction: int) -> Decoded:
    image = open_image(file)
    check_size(image.size)
    width, height = stored = image.size
    if width * height > LARGE_PIXELS:
        image.draft(None, (max(1, width // reduction), max(1, height // reduction)))
    reduced = image.size != stored
    deep = image.mode == "RGB" and re.search("RGBX?;16[BLN]", str(getattr(image, "tile", [])[:1]))
    image.load()
    turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    ImageOps.exif_transpose(image, in_place=True)
    if deep and np.asarray(image).max() < _DIMMEST_16_BITS:
        return decode(np.asarray(image, np.uint16) << 8 | _low_bytes(file))
    full_size = ((height, width) if turned else stored) if reduced else image.size
    return Decoded(_to_rgb(image), full_size)


def _low_bytes(file: IO[bytes]) -> Array:
    """Pillow keeps the high bytes of 16-bit colour. With the byte order swapped, it keeps the low ones."""

    def swapped(mode: str) -> str:
        little = mode.endswith("L") or (mode.endswith("N") and sys.byteorder == "little")
        return mode[:-1] + ("B" if little else "L")

    image = Image.open(file)
    for index, tile in enumerate(image.tile):
        given: Any = tile.args
        image.tile[index] = tile._replace(
            args=swapped(given) if isinstance(given, str) else (swapped(given[0]), *given[1:])
        )
    return np.asarray(ImageOps.exif_transpose(image))


def _why_unknown(file: IO[bytes], name: str) -> str:
    file.seek(0)
    if not file.read(1):
        return "the file is empty"
    if Path(name).suffix.lower() in HEIC_SUFFIXES and not reads_heic():
        return HEIC_ADVICE
    return "it is not an image, or is a kind that Pillow cannot decode"


def _from_array(array: Array) -> Image.Image:
    check_array(array)
    if array.dtype != np.uint8:
        array = _to_eight_bits(array)
    return _to_rgb(Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array))


def _to_eight_bits(values: Array) -> Array:
    """Scale by the fewest bits that hold the values: sensors store 10, 12 or 14 bits in 16."""
    integral = values.dtype.kind in "ui"
    values = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    low, high = min(0.0, float(values.min())), float(values.max())
    depths = (8, 10, 12, 14, 16) if integral else (1, 8, 10, 12, 14, 16)
    white = next((2**bits - 1 for bits in depths if high < 2**bits - 0.99), high) if low == 0 else high
    return np.rint(np.minimum((values - low) * (255 / max(white - low, 1e-30)), 255)).astype(np.uint8)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        values, clear = np.asarray(image), image.info.get("transparency")
        grey = _to_eight_bits(values if clear is None else np.where(values == clear, 0, values))
        image = Image.fromarray(grey)
        if clear is not None:
            image.putalpha(Image.fromarray(values != clear))
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, _BEHIND_ALPHA)
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")
