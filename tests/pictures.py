"""Pictures that the tests draw for themselves."""

import io

import numpy as np
from PIL import Image, ImageDraw

KINDS = ("disc", "grid", "triangle")


def shape_picture(kind, rng, size=(160, 120)):
    """A large shape, with a colour and a texture of its own, on grey noise."""
    picture = Image.fromarray(rng.integers(110, 140, (size[1], size[0]), np.uint8)).convert("RGB")
    draw, radius = ImageDraw.Draw(picture), int(rng.integers(30, 40))
    x, y = (int(rng.integers(radius + 5, side - radius - 5)) for side in size)
    if kind == "disc":
        draw.circle((x, y), radius, "red", "black", 3)
    elif kind == "triangle":
        draw.regular_polygon((x, y, radius), 3, fill="yellow", outline="black", width=3)
    else:
        for offset in range(-radius, radius, 9):
            draw.line((x + offset, y - radius, x + offset, y + radius), "blue", 3)
            draw.line((x - radius, y + offset, x + radius, y + offset), "blue", 3)
    return picture


def as_jpeg(picture):
    """The picture after the same compression that the training files went through."""
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=92)
    return Image.open(file).convert("RGB")


def noise(height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def smooth_picture(size=(96, 64), seed=0):
    """A colourful picture with no symmetry, which survives lossy formats."""
    return Image.fromarray(noise(4, 6, seed)).resize(size, Image.Resampling.BICUBIC)


def overlap(a, b):
    """Intersection over union of two boxes."""
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return shared / (np.prod(np.subtract(a[2:], a[:2])) + np.prod(np.subtract(b[2:], b[:2])) - shared)
