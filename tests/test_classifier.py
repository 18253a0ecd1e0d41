import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from pictures import KINDS, as_jpeg, noise, shape_picture
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import foveate
from foveate.errors import FoveateError, InputError, SettingError, UnreadablePhotoError
from foveate.filters import FILTERS, Filter
from foveate.training.methods import METHODS

FRESH = [
    as_jpeg(shape_picture(kind, np.random.default_rng(seed))) for seed, kind in enumerate(KINDS * 2, 100)
]
ODD = [np.full((50, 50, 3), 9, np.uint8), noise(1, 1), noise(20, 4000), noise(4000, 20)]
SMALL = {"tokens": 64, "first_look": 64, "gaussians": 8, "words": 64}


def test_the_default_classifies_new_photos(fitted):
    assert fitted.predict(FRESH).tolist() == list(KINDS * 2)
    np.testing.assert_allclose(fitted.predict_proba(FRESH).sum(axis=1), 1)
    assert fitted.attend(FRESH[0]).mask.shape == (120, 160)
    assert fitted.predict([]).shape == (0,)


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("method", METHODS)
def test_any_filter_works_with_any_method_on_any_photo_and_is_saved_whole(labelled, tmp_path, method, filter):
    model = foveate.Classifier(method=method, filter=filter, **SMALL).fit(*labelled)
    assert model.score(FRESH, KINDS * 2) >= 5 / 6
    probabilities = model.predict_proba(FRESH + ODD)
    assert np.isfinite(probabilities).all()
    assert all(model.attend(photo).mask.shape == photo.shape[:2] for photo in ODD)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(foveate.load(tmp_path / "model").predict_proba(FRESH + ODD), probabilities)


def test_an_answer_depends_on_nothing_but_the_photo(fitted, labelled, model_file, tmp_path):
    paths = labelled[0][::4]
    expected = fitted.predict_proba(paths)
    variants = [
        np.concatenate([fitted.predict_proba([str(path)]) for path in paths]),
        fitted.predict_proba(paths[::-1])[::-1],
        fitted.predict_proba([foveate.read_image(path) for path in paths]),
        fitted.predict_proba(Image.open(path) for path in paths),
        pickle.loads(pickle.dumps(fitted)).predict_proba(paths),
        *(foveate.load(model_file).set_params(n_jobs=jobs).predict_proba(paths) for jobs in (1, 5)),
        *(foveate.load(model_file).set_params(cache=tmp_path).predict_proba(paths) for _ in range(2)),
    ]
    for found in variants:
        np.testing.assert_array_equal(found, expected)


def test_the_same_seed_gives_the_same_file_whatever_the_workers_or_cache(labelled, model_file, tmp_path):
    for jobs in (1, 3):
        foveate.Classifier(n_jobs=jobs, cache=tmp_path / "cache").fit(*labelled).save(tmp_path / "again")
        assert (tmp_path / "again").read_bytes() == model_file.read_bytes()


def test_scikit_learns_tools_work(labelled):
    model = foveate.Classifier(method="deep", filter="none", tokens=36)
    assert clone(model).get_params() == model.get_params()
    assert cross_val_score(model, *labelled, cv=2, scoring="neg_log_loss").min() > -0.5
    search = GridSearchCV(model, {"filter": ["none", "signature"], "sigma": [0.08]}, cv=2, n_jobs=2)
    assert search.fit(*labelled).best_score_ > 0.9
    assert make_pipeline(model, RidgeClassifier()).fit(*labelled).score(FRESH, KINDS * 2) == 1


def test_whole_number_labels_survive_a_save(labelled, tmp_path):
    numbers = [{"disc": 2, "grid": 10, "triangle": 7}[label] for label in labelled[1]]
    foveate.Classifier(method="deep", filter="none", tokens=64).fit(labelled[0], numbers).save(tmp_path / "m")
    assert foveate.load(tmp_path / "m").predict(FRESH[:3]).tolist() == [2, 10, 7]


class LeftHalf:
    def attend(self, photo):
        return foveate.Attention(photo.size, np.array([[1.0, 0.0]]))


class Colourfulness:
    def fit(self, photos, labels):
        self.bins = len(set(labels))

    def encode(self, photo, attention):
        pixels = photo.read()[attention.mask] // (256 // self.bins + 1)
        return np.bincount(pixels @ [9, 3, 1], minlength=27) > 20


def test_a_users_own_filter_and_encoder(labelled, tmp_path):
    assert foveate.Classifier(filter=LeftHalf(), **SMALL).fit(*labelled).attend(FRESH[0]).box == (
        0,
        0,
        80,
        120,
    )
    model = foveate.Classifier(method=Colourfulness(), filter="none").fit(*labelled)
    assert model.score(FRESH, KINDS * 2) == 1
    with pytest.raises(FoveateError, match="registered"):
        model.save(tmp_path / "model")


def test_a_registered_filter_is_saved_with_its_settings(labelled, tmp_path, monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Top(Filter):
        name = "top"
        rows: int = 2

        def attend(self, photo):
            return foveate.Attention(photo.size, np.eye(self.rows, 1))

    monkeypatch.setitem(FILTERS, "top", Top)
    foveate.Classifier(method="deep", filter=Top(rows=3), tokens=36).fit(*labelled).save(tmp_path / "model")
    assert foveate.load(tmp_path / "model").attend(FRESH[0]).box == (0, 0, 160, 40)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "magic"}, "unknown method 'magic'"),
        ({"filter": "magic"}, "unknown filter 'magic'"),
        ({"backbone": "magic"}, "unknown backbone 'magic'"),
        ({"tokens": 1.5}, "tokens must be a whole number"),
        ({"sigma": -1}, "sigma must be"),
        ({"paper": True}, "paper settings exist for"),
    ],
)
def test_bad_settings_are_named(labelled, settings, cause):
    with pytest.raises(SettingError, match=cause):
        foveate.Classifier(**settings).fit(*labelled)


def test_bad_calls_are_explained(fitted, labelled):
    with pytest.raises(NotFittedError):
        foveate.Classifier().predict(FRESH)
    with pytest.raises(InputError, match="put it in a list"):
        fitted.predict(labelled[0][0])
    with pytest.raises(UnreadablePhotoError, match=r"missing\.jpg"):
        fitted.predict(["missing.jpg"])
    with pytest.raises(InputError, match="6 photos but 2 labels"):
        foveate.Classifier().fit(FRESH, ["a", "b"])
    with pytest.raises(InputError, match="limit is 1,000"):
        foveate.Classifier().fit(["unread.jpg"] * 1001, range(1001))
