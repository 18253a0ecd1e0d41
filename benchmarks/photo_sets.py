"""Sets of any count and photo size, cut from one labelled folder. Each is made once in a work folder."""

import csv
import random
from pathlib import Path

from PIL import Image

TILE = (500, 375)


def _once(folder, fill):
    if not folder.exists():
        partial = folder.with_name(folder.name + ".partial")
        partial.mkdir(parents=True, exist_ok=True)
        fill(partial)
        partial.rename(folder)
    return folder


def _crop(photo, rng):
    image = Image.open(photo).convert("RGB")
    width, height = (round(side * rng.uniform(0.7, 0.95)) for side in image.size)
    left, top = rng.randint(0, image.width - width), rng.randint(0, image.height - height)
    return image.crop((left, top, left + width, top + height))


def crops(photos, folder, count, size=None):
    """Class folders with `count` distinct random crops in all, of the photos in turn."""

    def fill(root):
        rng = random.Random(folder.name)
        order = rng.sample(photos, len(photos))
        for index in range(count):
            photo = order[index % len(order)]
            (root / photo.parent.name).mkdir(exist_ok=True)
            crop = _crop(photo, rng)
            (crop.resize(size) if size else crop).save(root / photo.parent.name / f"{index}.jpg", quality=90)

    return _once(folder, fill)


def mosaics(photos, folder, count, size):
    """Large JPEGs with detail in every pixel. An enlarged photo would decode much faster than a camera's."""

    def fill(root):
        rng = random.Random(folder.name)
        for index in range(count):
            mosaic = Image.new("RGB", size)
            for left in range(0, size[0], TILE[0]):
                for top in range(0, size[1], TILE[1]):
                    mosaic.paste(_crop(rng.choice(photos), rng).resize(TILE), (left, top))
            mosaic.save(root / f"{index}.jpg", quality=90)

    return _once(folder, fill)


def links(source, folder, count):
    """One flat folder of `count` links to the photos under `source`."""

    def fill(root):
        photos = sorted(source.rglob("*.jpg"))
        for index in range(count):
            (root / f"{index:06}.jpg").symlink_to(photos[index % len(photos)].resolve())

    return _once(folder, fill)


def listed(folder):
    """A `path,label` list of a folder of class folders, as peers take it."""
    path = Path(f"{folder}.csv")
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(
            [("path", "label"), *((p, p.parent.name) for p in sorted(folder.glob("*/*")))]
        )
    return path
