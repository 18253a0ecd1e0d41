"""What keeps a user from trusting an answer too much."""

import io
import warnings

import numpy as np
import pytest
from pictures import KINDS, shape_picture, smooth_picture
from PIL import Image

import foveate
from foveate.datasets.examples import gather
from foveate.errors import FoveateWarning
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.training import extraction
from foveate.training.background import check_background, join_same_places


def on_background(kind, place, rng):
    picture = smooth_picture((240, 180), place)
    picture.paste(shape_picture(kind, rng).resize((80, 60)), tuple(rng.integers(40, 80, 2)))
    return picture


@pytest.mark.parametrize("own_places", [True, False])
def test_a_background_that_gives_the_labels_away_is_named(own_places):
    rng, labels = np.random.default_rng(0), KINDS * 12
    photos = [on_background(k, KINDS.index(k) if own_places else rng.integers(5), rng) for k in labels]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        foveate.Classifier(method="fisher", filter="centre", gaussians=2).fit(photos, labels)
    assert any("background alone predicts" in str(each.message) for each in caught) == own_places


def test_photos_of_one_class_in_one_place_are_kept_together_but_not_the_whole_class():
    rng, places = np.random.default_rng(0), [0, 0, 1, 1, 2, 2, 3, 3] + [4] * 8
    labels, photos = np.repeat(["a", "b"], 8), [Photo(on_background("disc", place, rng)) for place in places]
    groups = join_same_places(gather(photos, labels, Pool(), find_repeats=False), Pool())
    assert groups[:8].tolist() == [0, 0, 2, 2, 4, 4, 6, 6] and 3 <= len(set(groups[8:])) < 8


@pytest.mark.parametrize("filter", ["auto", "glance", "recurring"])
def test_real_photos_of_other_things_are_unfamiliar(real_data, filter):
    birds = [sorted(folder.iterdir()) for folder in sorted((real_data / "birds").iterdir())]
    known, new = ([path for paths in birds for path in paths[part]] for part in (slice(20), slice(20, 30)))
    model = foveate.Classifier(method="deep", filter=filter).fit(known, [path.parent.name for path in known])
    others = sorted((real_data / "scenes").iterdir())[:20] + sorted((real_data / "soccer").glob("*/*"))[::14]
    assert model.unfamiliar(others).mean() >= 0.95
    assert model.unfamiliar(new).mean() <= 0.1


def test_attention_is_a_picture_in_a_notebook(fitted, labelled):
    photo = labelled[0][0]
    for attention in (fitted.attend(photo), foveate.auto_blur(photo)):
        picture = np.asarray(Image.open(io.BytesIO(attention._repr_png_())), int)
        assert picture.shape == (120, 160, 3)
        assert (picture[..., 0] - picture[..., 1]).max() > 100  # the red disc shows
    bare = np.asarray(Image.open(io.BytesIO(foveate.Attention((40, 20), np.eye(2))._repr_png_())))
    assert bare[5, 10, 0] > bare[5, 30, 0]


def test_features_beyond_the_memory_bound_are_sampled_and_the_user_is_told(labelled, monkeypatch):
    monkeypatch.setattr(extraction, "_ALWAYS_FIT", 1)
    monkeypatch.setattr(extraction, "MEMORY_BYTES", 12 * 384 * 4)
    with pytest.warns(FoveateWarning, match="12 of the 18 photos"):
        model = foveate.Classifier(method="deep", filter="none", tokens=36).fit(*labelled)
    assert model.model_.summary.photos == 12 and model.score(*labelled) == 1


@pytest.mark.filterwarnings("error::foveate.errors.FoveateWarning")
def test_an_object_that_reaches_the_rim_is_not_taken_for_background():
    rng, pool, labels = np.random.default_rng(0), Pool(), np.array(KINDS * 12)
    examples = gather([Photo(shape_picture(kind, rng)) for kind in labels], labels, pool)
    assert check_background(examples, pool) is None
