"""Repeat shots are found by default, so that arbitrary labels score about chance."""

import json
import re

import numpy as np
import pytest
from commands import QUICK
from hypothesis import given
from hypothesis import strategies as st
from pictures import KINDS, noise, shape_picture, smooth_picture
from PIL import ExifTags, Image, ImageDraw, ImageEnhance, ImageOps

import foveate
from foveate.datasets.examples import gather, load_examples
from foveate.datasets.lists import Entry
from foveate.photos.capture import Capture
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.repeats.bursts import find_bursts
from foveate.repeats.near_duplicates import Likeness, likeness_of

pytestmark = pytest.mark.filterwarnings("ignore:the background alone")


def scene(seed, size=(200, 150)):
    detail = Image.fromarray(noise(15, 20, seed)).resize(size, Image.Resampling.BICUBIC)
    return Image.blend(smooth_picture(size, seed), detail, 0.4)


def augmented(picture, rng):
    """As augmenting tools write them: turned, mirrored, tilted, trimmed and recoloured."""
    picture = picture.rotate(90 * rng.integers(4), expand=True).rotate(rng.uniform(-10, 10), Image.BILINEAR)
    share = rng.uniform(0.8, 1)
    corner = rng.uniform(0, 1 - share, 2)
    picture = picture.crop(tuple(np.concatenate([corner, corner + share]) * (picture.size * 2)))
    picture = ImageEnhance.Color(ImageEnhance.Brightness(picture).enhance(rng.uniform(0.6, 1.2)))
    picture = picture.enhance(rng.uniform(0, 1.5))
    return ImageOps.mirror(picture) if rng.random() < 0.5 else picture


def groups_of(pictures, labels):
    pool = Pool()
    return gather([Photo(picture) for picture in pictures], np.array(labels), pool).groups


def timed(second, model="A"):
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = model
    stamp = f"2024:05:01 {second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = stamp
    return exif


@pytest.mark.parametrize("seed", range(3))
def test_augmented_copies_stay_together_and_other_photos_apart(seed):
    rng = np.random.default_rng(seed)
    origins = rng.permutation(np.repeat(np.arange(16), 4))
    groups = groups_of([augmented(scene(100 * seed + origin), rng) for origin in origins], origins % 2)
    assert (groups[:, None] == groups).tolist() == (origins[:, None] == origins).tolist()


def test_a_fixed_camera_links_nothing_but_a_still_subject():
    rng, pictures = np.random.default_rng(0), []
    for index in range(24):
        picture = scene(0)
        picture.paste(scene(index + 1, (50, 50)), (int(rng.integers(30, 120)), int(rng.integers(25, 75))))
        pictures.append(picture)
    pictures.append(ImageEnhance.Brightness(pictures[0]).enhance(0.6))
    groups = groups_of(pictures, np.arange(25) % 2)
    assert groups[24] == groups[0] and len(set(groups)) >= 18


def test_drawn_figures_on_other_backgrounds_mostly_stay_apart():
    """One figure in two places is much like a trimmed copy, so a few are joined."""
    rng, labels = np.random.default_rng(0), KINDS * 8
    assert len(set(groups_of([shape_picture(kind, rng) for kind in labels], labels))) >= 20


def test_parts_that_a_jig_holds_alike_can_still_be_validated():
    labels = np.arange(80) % 2
    pictures = [Image.blend(scene(label), scene(index + 2), 0.2) for index, label in enumerate(labels)]
    summary = foveate.Classifier(method="deep", filter="none", tokens=16).fit(pictures, labels).model_.summary
    assert summary.expected_accuracy > 0.95


@pytest.mark.parametrize("kind", ["turns", "bursts"])
def test_arbitrary_labels_give_about_chance(cli, tmp_path, kind):
    rng = np.random.default_rng(0)
    for subject in range(40):
        (folder := tmp_path / "data" / "ab"[subject % 2]).mkdir(parents=True, exist_ok=True)
        for shot in range(4):
            if kind == "turns":
                scene(subject).rotate(90 * shot, expand=True).save(folder / f"{subject}-{shot}.jpg")
            else:  # alike only in their colours, so nothing but the clock can tell
                tints = np.random.default_rng(subject).integers(0, 255, (2, 3)).tolist()
                picture = ImageOps.colorize(scene(rng.integers(10**6)).convert("L"), *map(tuple, tints))
                picture.save(folder / f"{subject}-{shot}.jpg", exif=timed(1800 * subject + 2 * shot))
    said = cli("train", tmp_path / "data", "-o", tmp_path / "model", *QUICK).stdout
    assert 35 <= int(re.search(r"they count as (\d+)", said)[1]) <= 40  # some tints are alike by chance
    assert float(re.search(r"Expect about ([\d.]+)%", said)[1]) < 66
    assert (
        json.loads(cli("evaluate", tmp_path / "data", *QUICK, "--json").stdout)["results"][0]["accuracy"]
        < 0.66
    )


def bursts(times, labels, cameras=None, cut=True):
    captures = [
        Capture(time, camera) for time, camera in zip(times, cameras or "A" * len(times), strict=True)
    ]
    return find_bursts(captures, np.array(labels), cut_sittings=cut)


def test_simultaneous_cameras_and_undated_photos_stay_apart():
    times = [0, 1, 2, 3, np.nan, np.nan, 500, 530]
    assert bursts(times, [0] * 8, "ABABAAAA").tolist() == [0, 1, 0, 1, 4, 5, 6, 6]


def test_a_long_sitting_is_cut_and_a_stuck_clock_ignored():
    labels = [0] * 30 + [1] * 30
    assert len(set(bursts(10 * np.arange(60), labels))) >= 6
    assert len(set(bursts(10 * np.arange(60), labels, cut=False))) == 1
    assert len(set(bursts([0] * 60, labels))) == 60


@given(st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 2)), min_size=1, max_size=40), st.booleans())
def test_a_burst_never_has_a_long_pause(shots, cut):
    times, labels = np.array(shots).T
    groups = bursts(times, labels, cut=cut)
    assert all((np.diff(np.sort(times[groups == group])) <= 60).all() for group in groups)


def test_identical_files_copies_and_frames_are_told_apart(tmp_path):
    picture = scene(0)
    picture.save(tmp_path / "a.jpg", exif=timed(0))
    picture.save(tmp_path / "same.jpg", exif=timed(0))
    picture.resize((160, 120)).save(tmp_path / "small.jpg")
    ImageOps.mirror(picture).save(tmp_path / "mirrored.jpg")
    picture.save(tmp_path / "later.jpg", exif=timed(300))
    found = [
        likeness_of([Photo(tmp_path / "a.jpg"), Photo(tmp_path / f"{name}.jpg")])
        for name in ("same", "small", "mirrored", "later")
    ]
    assert found == [Likeness.IDENTICAL, Likeness.COPIES, Likeness.COPIES, Likeness.SIMILAR]


@pytest.mark.filterwarnings("error::foveate.errors.FoveateWarning")
def test_a_dim_animal_is_no_copy_of_the_empty_frame():
    empty = ImageEnhance.Brightness(scene(0)).enhance(0.05)
    animal = empty.copy()
    ImageDraw.Draw(animal).circle((100, 80), 6, (11, 11, 11))
    assert groups_of([empty, animal], ["empty", "skunk"]).tolist() == [0, 1]


def test_a_class_folder_is_no_group_however_its_accents_are_stored(tmp_path):
    (folder := tmp_path / "he\u0301ron").mkdir()
    for seed in range(3):
        scene(seed).save(folder / f"{seed}.jpg")
    entries = [Entry(str(path), "h\u00e9ron") for path in folder.iterdir()]
    with pytest.warns(UserWarning, match="does nothing"):
        assert load_examples(entries, Pool(), group_by="folder").groups.tolist() == [0, 1, 2]


def test_real_tiles_at_several_exposures_are_found(real_data):
    paths = sorted((real_data / "field/magnetic_tile").glob("*/*"))
    groups = groups_of(paths, [path.parent.name for path in paths])
    rows = (real_data / "field/magnetic_tile.csv").read_text().splitlines()[1:]
    tiles = np.array([dict(row.split(",")[::2] for row in rows)["/".join(path.parts[-3:])] for path in paths])
    found, true = (np.triu(each[:, None] == each, 1) for each in (groups, tiles))
    assert (found & true).sum() > 0.85 * max(found.sum(), true.sum())
