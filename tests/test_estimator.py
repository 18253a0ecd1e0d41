"""What programs pass to the classifier, and what scikit-learn expects of it."""

import io
import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
import sklearn
from PIL import Image, ImageSequence
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils import InputTags, get_tags
from sklearn.utils.estimator_checks import estimator_checks_generator

import foveate
from foveate.datasets.estimator_inputs import groups_in, photos_in
from foveate.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::foveate.errors.FoveateWarning")

GREYS = [*range(10, 70, 10), *range(180, 240, 10)]
PHOTOS = [np.full((12, 12, 3), grey, np.uint8) for grey in GREYS]
LABELS = ["dark"] * 6 + ["light"] * 6
GROUPS = np.arange(12) % 6


class Row:
    def encode(self, photo, attention):
        return photo.read()[0, :, 0] / 255


def quick():
    return foveate.Classifier(method=Row(), filter="none")


@pytest.fixture(scope="module")
def model():
    return quick().fit(PHOTOS, LABELS)


def encoded(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "png")
    return file.getvalue()


def one_buffer():
    buffer = np.empty_like(PHOTOS[0])
    for photo in PHOTOS:
        buffer[:] = photo
        yield buffer


def closed_images():
    for photo in PHOTOS:
        with io.BytesIO(encoded(photo)) as file, Image.open(file) as image:
            yield image


def gif_frames():
    first, *rest = map(Image.fromarray, PHOTOS)
    first.save(file := io.BytesIO(), "gif", save_all=True, append_images=rest)
    return ImageSequence.Iterator(Image.open(file))


def closed_files():
    for photo in PHOTOS:
        with io.BytesIO(encoded(photo)) as file:
            yield file


class Camera:
    """It has a length and can be read again, but is no list."""

    def __len__(self):
        return len(PHOTOS)

    def __iter__(self):
        return one_buffer()


GIVEN = {
    **{make.__name__: make for make in (one_buffer, closed_images, gif_frames, closed_files, Camera)},
    "bytes": lambda: [encoded(photo) for photo in PHOTOS],
    "files": lambda: [io.BytesIO(encoded(photo)) for photo in PHOTOS],
    "stack": lambda: np.stack(PHOTOS),
    "series": lambda: pd.Series([encoded(photo) for photo in PHOTOS], index=GREYS),
    "table": lambda: pd.DataFrame({"read": [encoded(photo) for photo in PHOTOS]}),
}


@pytest.mark.parametrize("given", GIVEN.values(), ids=GIVEN)
def test_photos_given_in_any_way_are_the_same_as_a_list(model, given):
    expected = np.repeat(np.float32(np.divide(GREYS, 255))[:, None], 12, axis=1)
    np.testing.assert_array_equal(model.transform(given()), expected)
    np.testing.assert_array_equal((again := quick()).fit_transform(given(), LABELS), expected)
    np.testing.assert_array_equal(again.predict_proba(given()), model.predict_proba(PHOTOS))


def test_a_list_is_not_copied_and_an_iterator_is_not_read_ahead():
    assert all(found is photo for found, photo in zip(photos_in(PHOTOS), PHOTOS, strict=True))
    next(iter(photos_in(rest := iter(PHOTOS))))
    assert len(list(rest)) == 11


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        *((one, "put it in a list") for one in ("a.jpg", b"\x89PNG", io.BytesIO(b"a\nb"), PHOTOS[0])),
        *((one, "put it in a list") for one in (PHOTOS[0][..., 0], Image.fromarray(PHOTOS[0]))),
        (pd.DataFrame({"path": ["a.jpg"], "label": ["a"]}), "has 2 columns"),
        (None, "got NoneType"),
    ],
)
def test_what_is_no_list_of_photos_is_refused(model, X, cause):
    with pytest.raises(InputError, match=cause):
        model.predict(X)


@pytest.mark.parametrize(
    ("pair", "dtype", "kinds"),
    [
        ((7, 2**53 + 1), "Int64", "i"),
        ((7, 2), "UInt8", "u"),
        ((7, 2), "category", "i"),
        ((7, 2), object, "i"),
        ((7.0, 2.0), float, "f"),
        *(((True, False), dtype, "b") for dtype in (bool, "boolean", object, "category")),
        *((("007", "nan"), dtype, "UO") for dtype in ("string", "category", object)),
        (("Cat", "cat "), "string", "UO"),
    ],
)
def test_labels_come_back_as_they_went_in(pair, dtype, kinds):
    labels = pd.Series([pair[0]] * 6 + [pair[1]] * 6, index=GREYS[::-1], dtype=dtype)
    found = quick().fit(PHOTOS, labels).predict(PHOTOS)
    assert found.tolist() == labels.tolist() and found.dtype.kind in kinds


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "string"])
def test_pandas_labels_can_be_scored_and_saved(labelled, tmp_path, dtype):
    photos, labels = labelled[0][3:9], pd.Series([0, 0, 0, 1, 1, 1]).astype(dtype)
    foveate.Classifier(method="deep", filter="none", tokens=36).fit(photos, labels).save(tmp_path / "model")
    loaded = foveate.load(tmp_path / "model")
    assert repr(loaded.predict(photos).tolist()) == repr(labels.tolist())
    assert loaded.score(photos, labels) == 1


@pytest.mark.parametrize("gap", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, "", " \t"], ids=repr)
@pytest.mark.parametrize("column", [list, lambda values: np.array(values, object), pd.Series, pd.Categorical])
def test_a_missing_label_or_group_is_refused_before_a_photo_is_read(gap, column):
    for a, b in (("a", "b"), (1, 2)):
        whole, holed = [a, a, b, b], column([a, a, gap, b])
        with pytest.raises(InputError, match="label is missing for 1 of 4 photos, first at position 2"):
            quick().fit(["unread.jpg"] * 4, holed)
        with pytest.raises(InputError, match="group is missing for 1 of 4 photos, first at position 2"):
            quick().fit(["unread.jpg"] * 4, whole, holed)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (pd.Series([1, None], dtype="Int64"), "label is missing"),
        (["1", 1], "make them one kind"),
        ([0.5, 1], "continuous, such as 0.5"),
        ([np.inf, 1], "such as inf"),
        ([date(2020, 1, 1), date(2020, 1, 2)], "label type: date"),
        (np.eye(2), "one label for each photo"),
        ("ab", "one label for each photo"),
        (None, "one label for each photo"),
    ],
)
def test_labels_that_are_no_classes_are_refused(labels, cause):
    with pytest.raises(InputError, match=cause):
        quick().fit(["unread.jpg"] * 2, labels)


def test_groups_may_be_of_any_kinds():
    groups = ["1", 1, date(2020, 1, 1), 1, date(2020, 1, 1), ("site", 3)]
    assert groups_in(pd.Series(groups), 6).tolist() == [0, 1, 2, 1, 2, 3]


def test_features_come_as_a_table_with_the_photos_index(model, quick_model, labelled):
    photos = GIVEN["series"]()
    steps = quick().set_output(transform="pandas")
    for table in (steps.fit_transform(photos, LABELS), steps.transform(photos)):
        assert table.index.tolist() == GREYS and list(table) == [f"classifier{n}" for n in range(12)]
        np.testing.assert_array_equal(table, model.transform(PHOTOS))
    assert steps.transform([]).shape == (0, 12)
    loaded = foveate.load(quick_model)
    assert len(loaded.get_feature_names_out()) == loaded.transform(labelled[0][:1]).shape[1]


class Watched(foveate.Classifier):
    def fit(self, X, y, groups=None):
        self.groups_ = groups
        return super().fit(X, y, groups)


def test_groups_reach_fit_through_scikit_learns_tools():
    model, folds = Watched(method=Row(), filter="none"), GroupKFold(2)

    def received(**how):
        done = cross_validate(model, PHOTOS, LABELS, cv=folds, return_estimator=True, **how)
        return [fitted.groups_.tolist() for fitted in done["estimator"]]

    expected = [GROUPS[train].tolist() for train, _ in folds.split(PHOTOS, LABELS, GROUPS)]
    assert received(groups=GROUPS, params={"groups": GROUPS}) == expected
    with sklearn.config_context(enable_metadata_routing=True):
        assert received(params={"groups": GROUPS}) == expected
        search = GridSearchCV(model, {"random_state": [1]}, cv=folds).fit(PHOTOS, LABELS, groups=GROUPS)
        pipeline = make_pipeline(model, RidgeClassifier()).fit(PHOTOS, LABELS, groups=GROUPS)
        assert search.best_estimator_.groups_.tolist() == pipeline[0].groups_.tolist() == GROUPS.tolist()
    assert search.fit(PHOTOS, LABELS, groups=GROUPS).best_estimator_.groups_ is None  # as the docs warn


def test_the_tags_say_that_it_takes_no_matrix_of_features():
    tags = get_tags(foveate.Classifier()).input_tags
    assert tags.string and tags.one_d_array and tags.three_d_array and not tags.two_d_array


def as_photos(X):
    return list(np.tanh(np.asarray(X, float) / 5)[:, None, :] / 2 + 0.5)


class OnRows(foveate.Classifier):
    """scikit-learn's checks give only matrices, so this shows each row as a photo one pixel high."""

    def fit(self, X, y, groups=None):
        return super().fit(as_photos(X), y, groups)

    def fit_transform(self, X, y):
        return super().fit_transform(list(np.asarray(X)), y)

    def _each(self, function, X):
        return super()._each(function, as_photos(X))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags = InputTags()
        return tags


# These demand a fixed number of columns, or one of scikit-learn's messages about a matrix.
ABOUT_MATRICES = "n_features_in|transformer_general|sparse|complex|nan_inf|empty_data|fit1d|predict1d"
CHECKS = {
    check.func.__name__: check
    for _, check in estimator_checks_generator(OnRows())
    if not check.keywords and not re.search(ABOUT_MATRICES, check.func.__name__)
}


@pytest.mark.parametrize("name", CHECKS)
def test_scikit_learns_checks(name):
    CHECKS[name](OnRows(method=Row(), filter="none", n_jobs=1))
