"""A synthetic photo set: small drawn beetles of four similar kinds, on real photos."""

import colorsys
from collections.abc import Iterator, Sequence
from importlib import resources

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from foveate.arrays import Box

KINDS = ("banded", "plain", "spotted", "striped")
SIZE = (800, 600)

_BACKGROUNDS = {
    "skimage.data": ("coffee.png", "rocket.jpg", "motorcycle_left.png", "astronaut.png", "chelsea.png"),
    "sklearn.datasets.images": ("china.jpg", "flower.jpg"),
}
_DARK = (28, 22, 18)


def shipped_backgrounds() -> list[Image.Image]:
    """Photos that scikit-image and scikit-learn install."""
    photos = []
    for package, names in _BACKGROUNDS.items():
        for name in names:
            with (resources.files(package) / name).open("rb") as file:
                photos.append(Image.open(file).convert("RGB"))
    return photos


def beetle_pictures(
    per_kind: int, backgrounds: Sequence[Image.Image], rng: np.random.Generator
) -> Iterator[tuple[Image.Image, str, Box]]:
    """Pictures with their kind and the beetle's box. Only the pattern tells the kinds apart."""
    for kind in KINDS * per_kind:
        background = backgrounds[int(rng.integers(len(backgrounds)))]
        picture = ImageOps.fit(background, SIZE, bleed=rng.uniform(0, 0.15), centering=tuple(rng.random(2)))
        if rng.random() < 0.5:
            picture = ImageOps.mirror(picture)
        side = int(rng.integers(150, 210))
        beetle = (
            _beetle(kind, rng).rotate(rng.uniform(0, 360), Image.Resampling.BILINEAR).resize((side, side))
        )
        x, y = (int(rng.integers(length - side)) for length in SIZE)
        picture.paste(beetle, (x, y), beetle)
        yield picture, kind, (x, y, x + side, y + side)


def _beetle(kind: str, rng: np.random.Generator) -> Image.Image:
    """Seen from above, head up, on a clear square of 400 pixels."""
    beetle = Image.new("RGBA", (400, 400))
    draw = ImageDraw.Draw(beetle)
    for side in (-1, 1):
        for hip, knee, foot in ((150, 115, 80), (210, 200, 235), (260, 290, 340)):
            bend = rng.uniform(-10, 10)
            leg = [(200, hip), (200 + side * 120, knee + bend), (200 + side * 142, foot + bend)]
            draw.line(leg, _DARK, 9, "curve")
        draw.line(
            [(200, 85), (200 + side * 35, 35), (200 + side * rng.uniform(50, 75), 22)], _DARK, 6, "curve"
        )
    draw.ellipse((168, 58, 232, 118), _DARK)
    draw.ellipse((138, 88, 262, 175), _DARK)
    shell = _shell(kind, rng)
    beetle.paste(shell, (105, 128), shell)
    return beetle


def _shell(kind: str, rng: np.random.Generator) -> Image.Image:
    colour = colorsys.hsv_to_rgb(rng.uniform(0, 0.3), rng.uniform(0.7, 1), rng.uniform(0.8, 1))
    shell = Image.new("RGB", (190, 235), tuple(round(255 * value) for value in colour))
    draw, shift = ImageDraw.Draw(shell), rng.uniform(-6, 6)
    for side in (-1, 1):
        for index, (across, down) in enumerate(((34, 52), (62, 115), (32, 178))):
            if kind == "spotted":
                draw.circle((95 + side * (across + shift), down + shift), rng.uniform(15, 20), _DARK)
            elif kind == "banded":
                draw.line([(95, down + 8), (95 + side * 95, down + 2 * shift - 8)], _DARK, 24)
            elif kind == "striped" and index < 2:
                x = 95 + side * (32 + 36 * index + shift / 2)
                draw.line([(x, 0), (x, 235)], _DARK, 15)
    draw.line([(95, 0), (95, 235)], _DARK, 4)
    y, x = np.mgrid[-1:1:235j, -1:1:190j]
    shade, gleam = 1 - 0.55 * (x**2 + y**2), 130 * np.exp(-28 * (x + 0.35) ** 2 - 12 * (y + 0.4) ** 2)
    lit = (np.asarray(shell) * shade[..., None] + gleam[..., None]).clip(0, 255)
    return Image.fromarray(np.dstack([lit, 255 * (x**2 + y**2 <= 1)]).astype(np.uint8))
