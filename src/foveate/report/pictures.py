"""Pictures of where a filter or a model looked."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from foveate.data.photo import Photo
from foveate.vision.attention import Attention
from foveate.vision.resampling import resize_nearest

_OVERLAY_PIXELS = 1_000_000
_IGNORED, _FAINTEST = 0.25, 0.45
_OUTLINE = (255, 200, 0)
_TILE, _CAPTION, _GAP = (288, 216), 26, 6


def overlay(photo: Photo, attention: Attention, pixels: int = _OVERLAY_PIXELS) -> Image.Image:
    """The photo, dark outside the mask and brighter with each pixel's weight, with the box drawn in."""
    size = photo.size_within(pixels)
    light = np.where(attention.mask_grid, _FAINTEST + (1 - _FAINTEST) * attention.weight_grid**0.5, _IGNORED)
    picture = Image.fromarray((photo.read(size) * resize_nearest(light, size)[..., None]).astype(np.uint8))
    if not attention.is_whole:
        left, top, right, bottom = attention.box * np.tile(np.divide(size, photo.size), 2)
        corners = left, top, max(left, right - 1), max(top, bottom - 1)
        ImageDraw.Draw(picture).rectangle(corners, outline=_OUTLINE, width=max(1, max(size) // 200))
    return picture


def contact_sheet(rows: Sequence[Sequence[tuple[Image.Image, str]]]) -> Image.Image:
    """A grid of captioned pictures."""
    width, height = _TILE[0] + _GAP, _TILE[1] + _CAPTION + _GAP
    sheet = Image.new("RGB", (width * max(map(len, rows)) + _GAP, height * len(rows) + _GAP), "white")
    draw = ImageDraw.Draw(sheet)
    for row, tiles in enumerate(rows):
        for column, (picture, caption) in enumerate(tiles):
            x, y = _GAP + column * width, _GAP + row * height
            sheet.paste(ImageOps.pad(picture, _TILE, color="white"), (x, y))
            draw.text((x, y + _TILE[1] + 4), caption, "black", font_size=15)
    return sheet
