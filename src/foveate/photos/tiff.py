"""Scientific TIFFs: deep or float samples, bands, and channels kept as pages."""

import itertools
import math
from contextlib import suppress
from typing import IO, Any

import numpy as np
import tifffile
from PIL import ExifTags, Image, TiffImagePlugin
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from foveate.arrays import Array
from foveate.photos.budget import Reserve
from foveate.photos.depth import to_eight_bits
from foveate.photos.sources import MAX_PIXELS, check_size

_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_PILLOW_COMPRESSIONS = set(TiffImagePlugin.COMPRESSION_INFO) - {tifffile.COMPRESSION.WEBP}
_MOST_PREVIEWS = 8


def read_scientific(file: IO[bytes], reserve: Reserve) -> Image.Image | None:
    """The first frame in 8 bits, not yet upright. None for an ordinary TIFF, which Pillow reads."""
    file.seek(0)
    with tifffile.TiffFile(file, name="photo.tif", _multifile=False) as tiff:
        whole = (
            page for page in itertools.islice(tiff.pages, _MOST_PREVIEWS) if not page.aspage().is_reduced
        )
        page = next(whole, tiff.pages.first).aspage()
        pages = [page] if page.index else _channel_pages(tiff)
        rgb, samples = page.photometric == PHOTOMETRIC.RGB, page.samplesperpixel
        if not rgb and page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
            return None
        ordinary = page.dtype in (np.uint8, bool) and page.compression in _PILLOW_COMPRESSIONS
        if ordinary and not page.index and len(pages) * samples <= (4 if rgb else 1):
            return None
        if page.dtype is None or page.dtype.kind == "c":
            raise ValueError("its samples are neither integers nor real numbers")
        extras = dict(enumerate(page.extrasamples, samples - len(page.extrasamples)))
        alpha = next((index for index, kind in extras.items() if kind in _ALPHAS), None)
        channels = 3 if rgb else len(pages) * samples - (alpha is not None)
        if channels > 3:
            raise ValueError(f"it has {channels} channels; save the one, two or three that matter")
        check_size((page.imagewidth, page.imagelength))
        if page.size > 4 * MAX_PIXELS:
            raise ValueError(f"it is over the limit of {4 * MAX_PIXELS // 10**6} million samples")
        reserve(page.imagewidth * page.imagelength + len(pages) * page.nbytes // 4)
        planes = [_samples(each, page.shaped) for each in pages]
        values = planes[0] if len(planes) == 1 else np.dstack(planes)
        no_data = math.nan
        with suppress(ValueError):
            no_data = float(page.tags.valueof("GDAL_NODATA", "nan"))
        image = to_eight_bits(
            values[..., [0, 1, 0] if channels == 2 else slice(channels)],
            None if alpha is None else values[..., alpha],
            no_data,
            premultiplied=alpha is not None and extras[alpha] == EXTRASAMPLE.ASSOCALPHA,
        )
        if page.tags.valueof("PhotometricInterpretation") == PHOTOMETRIC.MINISWHITE:
            image = image.point(
                [i if band == "A" else 255 - i for band in image.getbands() for i in range(256)]
            )
        image.getexif()[ExifTags.Base.Orientation] = page.tags.valueof("Orientation", 1)
        return image


def _channel_pages(tiff: tifffile.TiffFile) -> list[Any]:
    """The page of each channel at the first time and depth, if the metadata says that pages are channels."""
    first = tiff.pages.first
    if first.samplesperpixel == 1 and (tiff.is_imagej or tiff.is_ome or tiff.is_shaped):
        series = tiff.series[0]
        axes, shape = series.axes[:-2], series.shape[:-2]
        if "C" in axes:
            stride = math.prod(shape[axes.index("C") + 1 :])
            pages = [series[channel * stride] for channel in range(shape[axes.index("C")])]
            return [page for page in pages if page is not None]  # the others are in other files
    return [first]


def _samples(page: Any, shaped: tuple[int, ...]) -> Array:
    """Height, width and samples, whether those are stored together or apart."""
    values = page.asarray(maxworkers=1).reshape(shaped)[:, 0]
    return values[0] if len(values) == 1 else np.moveaxis(values[..., 0], 0, 2)
