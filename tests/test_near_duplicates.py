import csv
import io
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import noise, smooth_picture
from PIL import Image, ImageDraw, ImageOps

from foveate.datasets.dataset import read_dataset
from foveate.datasets.examples import gather, load_examples
from foveate.errors import FoveateWarning
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.repeats import near_duplicates as copies


def scene(seed, size=(480, 360)):
    detail = Image.fromarray(noise(45, 60, seed)).resize(size, Image.Resampling.BICUBIC)
    return Image.blend(smooth_picture(size, seed), detail, 0.25)


def saved(picture, quality=85):
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality)
    return Image.open(file)


def copies_among(pictures):
    pool = Pool()
    return copies.find_near_duplicates([Photo(picture) for picture in pictures], pool).tolist()


@given(st.integers(0, 1000), st.floats(0.3, 2), st.integers(40, 95), st.booleans())
def test_a_resized_resaved_or_mirrored_photo_is_a_copy(seed, scale, quality, mirrored):
    copy = ImageOps.scale(scene(seed), scale)
    copy = saved(ImageOps.mirror(copy) if mirrored else copy, quality)
    assert copies_among([scene(seed + 1), scene(seed), copy]) == [0, 1, 1]


@pytest.mark.parametrize("moves", [True, False])
def test_another_small_object_on_the_same_background_is_no_copy(moves):
    rng, pictures = np.random.default_rng(0), []
    for colour in itertools.product((10, 128, 245), repeat=3):
        picture = scene(0)
        ImageDraw.Draw(picture).circle(tuple(rng.integers(30, 330, 2)) if moves else (200, 200), 11, colour)
        pictures.append(saved(picture))
    pictures.append(saved(ImageOps.scale(pictures[5], 0.8)))
    assert copies_among(pictures) == [*range(27), 5]


def test_many_photos_need_few_comparisons():
    rng = np.random.default_rng(0)
    sketches = rng.normal(size=(3000, 143))
    sketches = np.concatenate([sketches, sketches + rng.normal(0, 0.02, sketches.shape)])
    sketches /= np.linalg.norm(sketches, axis=1, keepdims=True)
    pairs = np.unique(np.concatenate(list(copies._candidates(sketches, rng))), axis=0)
    assert pairs.tolist() == [[index, index + 3000] for index in range(3000)]


def test_copies_are_grouped_and_reported_under_two_labels():
    pool = Pool()
    photos = [Photo(picture) for picture in (scene(0), scene(1), ImageOps.mirror(scene(0)))]
    with pytest.warns(FoveateWarning, match=r"different labels.*\(a\).*\(b\)"):
        assert gather(photos, np.array(["a", "a", "b"]), pool).groups.tolist() == [0, 1, 0]
    assert gather(photos, np.array(["a", "a", "b"]), pool, find_repeats=False).groups.tolist() == [0, 1, 2]


@pytest.mark.filterwarnings("ignore:the same photo")
def test_real_near_duplicates_are_found(real_data):
    entries = [entry for name in ("birds", "flowers17") for entry in read_dataset(real_data / name).train]
    groups = dict(
        zip((entry.path for entry in entries), load_examples(entries, Pool()).duplicates, strict=True)
    )
    with (real_data / "annotations" / "near_duplicates.csv").open() as file:
        found = [
            groups[str(real_data / row["a"])] == groups[str(real_data / row["b"])]
            for row in csv.DictReader(file)
        ]
    assert np.mean(found) >= 0.95
    assert len(entries) - len(set(groups.values())) < 1.1 * len(found)
