"""Pictures of where a filter or a model looked."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageOps

from foveate.photos.photo import Photo
from foveate.vision.attention import Attention

_OVERLAY_PIXELS = 1_000_000
_TILE, _CAPTION, _GAP = (288, 216), 26, 6


def overlay(photo: Photo, attention: Attention, pixels: int = _OVERLAY_PIXELS) -> Image.Image:
    return attention.overlay(photo.read(photo.size_within(pixels)))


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
