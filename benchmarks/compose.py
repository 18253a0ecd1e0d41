"""Compose stress sets from real photos. The photos are real; their arrangement is not.

    python benchmarks/compose.py DATA OUT [--seed N]

DATA holds `scenes`, `caltech10` and `flowers17`. Each set is a folder of class folders:

trail-camera    four fixed backgrounds, a time banner, grey night frames, an `empty` class
places          no object at all: each class is random views of one scene
far-things      small objects of unrelated classes in cluttered scenes
far-flowers     small flowers in cluttered scenes
several         three small flowers of one kind in each scene
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

CANVAS = (1024, 768)
PER_CLASS = 24
ANIMALS = ("dalmatian", "elephant", "kangaroo", "llama", "wild_cat")
Pictures = Iterator[tuple[str, Image.Image]]


def view_of(scene: Path, zoom: float, rng: random.Random) -> Image.Image:
    photo = Image.open(scene).convert("RGB")
    width, height = photo.width * zoom, photo.height * zoom
    x, y = rng.uniform(0, photo.width - width), rng.uniform(0, photo.height - height)
    return photo.resize(CANVAS, box=(x, y, x + width, y + height))


def paste(canvas: Image.Image, photo: Path, share: float, rng: random.Random) -> None:
    """Fade the middle of a photo into the canvas, with no straight edge to give it away."""
    side = round(share * canvas.width)
    thing = ImageOps.contain(Image.open(photo).convert("RGB"), (side, side))
    alpha = Image.new("L", thing.size)
    edge = min(thing.size) / 25
    ImageDraw.Draw(alpha).ellipse((edge, edge, thing.width - edge, thing.height - edge), 255)
    where = rng.randint(0, canvas.width - thing.width), rng.randint(0, canvas.height - thing.height)
    canvas.paste(thing, where, alpha.filter(ImageFilter.GaussianBlur(edge / 2)))


def scattered(classes: list[Path], scenes: list[Path], count: int, rng: random.Random) -> Pictures:
    for folder in classes:
        photos = rng.sample(sorted(folder.iterdir()), count * PER_CLASS)
        for _ in range(PER_CLASS):
            canvas = view_of(rng.choice(scenes), rng.uniform(0.7, 1), rng)
            for _ in range(count):
                paste(canvas, photos.pop(), rng.uniform(0.2, 0.32), rng)
            yield folder.name, canvas


def trail_camera(animals: Path, scenes: list[Path], rng: random.Random) -> Pictures:
    cameras = [view_of(scene, 1, rng) for scene in rng.sample(scenes, 4)]
    for label in (*ANIMALS, "empty"):
        photos = [] if label == "empty" else rng.sample(sorted((animals / label).iterdir()), 32)
        for _ in range(32):
            frame = rng.choice(cameras).copy()
            if photos:
                paste(frame, photos.pop(), rng.uniform(0.18, 0.45), rng)
            frame = ImageEnhance.Brightness(frame).enhance(rng.uniform(0.7, 1.15))
            if rng.random() < 0.35:
                frame = ImageEnhance.Brightness(frame.convert("L")).enhance(0.6).convert("RGB")
            draw = ImageDraw.Draw(frame)
            draw.rectangle((0, CANVAS[1] - 56, *CANVAS), "black")
            stamp = f"2024-06-{rng.randint(1, 30):02}  {rng.randrange(24):02}:{rng.randrange(60):02}"
            draw.text((20, CANVAS[1] - 48), f"TRAILCAM  {rng.randint(4, 29)} C  {stamp}", font_size=36)
            yield label, frame


def places(scenes: list[Path], rng: random.Random) -> Pictures:
    for scene in rng.sample(scenes, 16):
        for _ in range(PER_CLASS):
            view = view_of(scene, rng.uniform(0.2, 0.4), rng).reduce(2)
            yield f"place-{scene.stem}", ImageEnhance.Brightness(view).enhance(rng.uniform(0.7, 1.2))


def compose(data: Path, out: Path, seed: int) -> None:
    rng = random.Random(seed)
    scenes = sorted((data / "scenes").iterdir())
    flowers = sorted((data / "flowers17").iterdir())
    sets = {
        "trail-camera": trail_camera(data / "caltech10", scenes, rng),
        "places": places(scenes, rng),
        "far-things": scattered(sorted((data / "caltech10").iterdir()), scenes, 1, rng),
        "far-flowers": scattered(rng.sample(flowers, 10), scenes, 1, rng),
        "several": scattered(rng.sample(flowers, 10), scenes, 3, rng),
    }
    for name, pictures in sets.items():
        for index, (label, picture) in enumerate(pictures):
            (out / name / label).mkdir(parents=True, exist_ok=True)
            picture.save(out / name / label / f"{index:04}.jpg", quality=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    compose(arguments.data, arguments.out, arguments.seed)
