"""Draw docs/method.png from a real model's output. Every pixel of its photos is drawn here.

python docs/picture.py
"""

import colorsys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import foveate
from foveate.datasets.synthetic import SIZE, beetle_pictures
from foveate.report.pictures import contact_sheet, overlay


def leaf_litter(rng):
    ground, hue = Image.new("RGB", SIZE, (60, 48, 30)), rng.uniform(0.05, 0.25)
    for _ in range(260):
        shade = colorsys.hsv_to_rgb(
            hue + rng.uniform(-0.05, 0.08), rng.uniform(0.4, 0.8), rng.uniform(0.3, 0.8)
        )
        leaf = Image.new("RGBA", (160, 160))
        draw = ImageDraw.Draw(leaf)
        draw.chord((-10, 50, 170, 230), 222, 318, tuple(int(255 * value) for value in shade))
        draw.chord((-10, -70, 170, 110), 42, 138, tuple(int(215 * value) for value in shade))
        draw.line((4, 80, 146, 80), (50, 45, 20), 2)
        leaf = leaf.rotate(rng.uniform(0, 360), Image.Resampling.BILINEAR)
        ground.paste(leaf, tuple(int(rng.integers(-100, side)) for side in SIZE), leaf)
    return ground


def steps(model, picture):
    photo, used = foveate.Photo(picture), model.attend(picture)
    left, top, right, bottom = used.box
    kept = np.where(used.mask[..., None], picture, 255)[top:bottom, left:right].astype(np.uint8)
    probabilities = model.predict_proba([picture])[0]
    answer = f"{model.classes_[probabilities.argmax()]}, {probabilities.max():.2f}"
    return [
        (picture, "1. The photo"),
        (overlay(photo, used), "2. A first look finds the object"),
        (Image.fromarray(kept), f"3. Only it is read again: {answer}"),
    ]


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    grounds = [leaf_litter(generator) for _ in range(40)]
    pictures, labels, _ = zip(*beetle_pictures(13, grounds, generator), strict=True)
    fitted = foveate.Classifier(method="deep", filter="recurring").fit(pictures[:-2], labels[:-2])
    sheet = contact_sheet([steps(fitted, picture) for picture in pictures[-2:]])
    sheet.quantize(255).save(Path(__file__).with_name("method.png"), optimize=True)
