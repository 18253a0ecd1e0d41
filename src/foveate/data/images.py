"""The one door through which every image enters: anything in, upright 8-bit RGB out."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from foveate.arrays import Array, Size
from foveate.errors import InputError, UnreadablePhotoError

Source = str | os.PathLike[str] | Array | Image.Image

MAX_PIXELS = 250_000_000
HEIC_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
HEIC_ADVICE = "HEIC needs the heic extra: pip install pillow-heif"

# Both black and white artwork stay visible on grey.
_BEHIND_ALPHA = (128, 128, 128)
# A smaller JPEG is always decoded whole, which is cheap and gives exactly the pixels of its array.
LARGE_PIXELS = 2_000_000
_ROUNDING = 1e-5
# If no high byte reaches this, 16 bits hold only 14 or fewer.
_DIMMEST_16_BITS = 64

if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

with suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener()


class Decoded(NamedTuple):
    image: Image.Image
    full_size: Size


def read_image(source: Source) -> Array:
    """Return a path, PIL image or array as upright uint8 RGB of shape (height, width, 3).

    Arrays may be uint8, uint16 or float in [0, 1], and grey, RGB or RGBA.
    """
    if isinstance(source, np.ndarray) and source.dtype == np.uint8 and source.shape[2:] == (3,):
        check_array(source)
        return source
    return np.array(decode(source).image)


def decode(source: Source, reduction: int = 1) -> Decoded:
    """Decode a source. A large JPEG comes back `reduction` (up to 8) times smaller, which is quicker."""
    if isinstance(source, np.ndarray):
        image = _from_array(source)
        return Decoded(image, image.size)
    if not isinstance(source, str | os.PathLike | Image.Image):
        raise InputError(f"a photo is a path, an array or a PIL image, not {type(source).__name__}")
    try:
        if isinstance(source, Image.Image):
            _check_size(source.size)
            image = _to_rgb(ImageOps.exif_transpose(source))
            return Decoded(image, image.size)
        return _from_file(Path(source), reduction)
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise many types on damaged files
        raise UnreadablePhotoError(describe(source), _cause(source, error)) from error


def check_array(array: Array) -> None:
    """Refuse an array that is not a picture."""
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise InputError(f"an image array has shape (height, width[, 1 to 4 channels]), not {array.shape}")
    _check_size((array.shape[1], array.shape[0]))
    if array.dtype.kind in "fb":
        if not -_ROUNDING <= array.min() <= array.max() <= 1 + _ROUNDING:
            found = "NaN" if np.isnan(array).any() else f"values from {array.min():g} to {array.max():g}"
            raise InputError(f"a float image must lie in [0, 1], but this one has {found}")
    elif array.dtype.kind != "u" and (array.dtype.kind != "i" or array.min() < 0):
        raise InputError(f"an image array is uint8, uint16 or float in [0, 1], not {array.dtype}")


def describe(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "an image in memory"


def reads_heic() -> bool:
    return "HEIF" in Image.OPEN


def _from_file(path: Path, reduction: int) -> Decoded:
    with path.open("rb") as file:
        image = Image.open(file)
        _check_size(image.size)
        width, height = stored = image.size
        if width * height > LARGE_PIXELS:
            image.draft(None, (max(1, width // reduction), max(1, height // reduction)))
        reduced = image.size != stored
        deep = image.mode == "RGB" and re.search("RGBX?;16[BLN]", str(image.tile[:1]))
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


def _cause(source: Source, error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f"it is over the limit of {MAX_PIXELS // 10**6} megapixels"
    if isinstance(error, UnidentifiedImageError):
        path = Path(describe(source))
        if path.stat().st_size == 0:
            return "the file is empty"
        if path.suffix.lower() in HEIC_SUFFIXES and not reads_heic():
            return HEIC_ADVICE
        return "it is not an image, or is a kind that Pillow cannot decode"
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def _check_size(size: Size) -> None:
    if not 0 < size[0] * size[1] <= MAX_PIXELS:
        limit = MAX_PIXELS // 10**6
        raise InputError(f"a photo must have 1 pixel to {limit} megapixels, not {size[0]}x{size[1]}")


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
