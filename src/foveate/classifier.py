"""The scikit-learn estimator."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from PIL import Image
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, column_or_1d

from foveate.arrays import Array
from foveate.data.examples import gather
from foveate.data.images import Source
from foveate.data.photo import Photo
from foveate.data.run import Run
from foveate.errors import InputError
from foveate.parallel import serial_blas
from foveate.recipes.background import check_background
from foveate.recipes.model import Answer, Model
from foveate.recipes.model_file import load_model, save_model
from foveate.recipes.options import Options
from foveate.recipes.training import check_labels, train
from foveate.vision.attention import SHOWN_PIXELS, Attention

Result = TypeVar("Result")


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, TransformerMixin, BaseEstimator, Options):  # type: ignore[misc]
    """Classify photos by the object in them.

    Photos are paths, arrays or PIL images, of any sizes.

    Parameters
    ----------
    method
        How to describe a photo: "auto", a method's name, or an object with `encode(photo, attention)`.
    filter
        Where to look: "auto", a filter's name, or an object with `attend(photo)`.
    backbone
        "dinov2-small", "dinov2-base", "vgg16", or a folder of such weights.
    paper
        Use a named method's published settings, and no filter unless one is named.
    random_state
        The same seed gives the same model.
    n_jobs
        Threads to use; by default, one for each core. It never changes a result.
    cache
        A folder in which to keep per-photo work between runs.

    The other parameters are settings of single steps, listed in docs/methods.md. One that the
    recipe has no use for is ignored.

    Attributes
    ----------
    classes_
        The labels, in the order of the columns of `predict_proba`.
    model_
        The trained recipe. `model_.recipe` is what was chosen, and `model_.summary` has what
        the alternatives scored and the accuracy to expect.
    """

    random_state: int | np.random.RandomState | None = 0
    n_jobs: int | None = None
    cache: str | os.PathLike[str] | None = None

    def fit(self, X: Iterable[Source], y: Any, groups: Any = None) -> Self:
        """Learn from photos `X` and their labels. Validation keeps photos of one group together."""
        sources, labels = _as_list(X), column_or_1d(y, warn=True)
        groupings = [] if groups is None else [column_or_1d(groups)]
        for name, values in zip(("labels", "groups"), (labels, *groupings), strict=False):
            if len(values) != len(sources):
                raise InputError(f"there are {len(sources)} photos but {len(values)} {name}")
        if labels.dtype.kind in "fO":
            check_classification_targets(labels)
        check_labels(labels)
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        run = Run(seed=int(seed), n_jobs=self.n_jobs, cache=self.cache)
        photos = [run.photo(source) for source in sources]
        examples = gather(photos, labels, run, *groupings, copies_together=not self.paper)
        check_background(examples, run)
        self.model_: Model = train(self, examples, run).model
        return self

    @property
    def classes_(self) -> Array:
        return self._model.classes

    def predict(self, X: Iterable[Source]) -> Array:
        """The best class of each photo."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Iterable[Source]) -> Array:
        """Probabilities of shape (photos, classes)."""
        return np.reshape([answer.probabilities for answer in self._answers(X)], (-1, len(self.classes_)))

    def unfamiliar(self, X: Iterable[Source]) -> Array:
        """For each photo, whether it resembles none of the classes."""
        return np.array([answer.unfamiliar for answer in self._answers(X)], bool)

    def transform(self, X: Iterable[Source]) -> Array:
        """The features that the head sees, of shape (photos, features)."""
        return np.array(self._each(self._model.features, X))

    def attend(self, photo: Source) -> Attention:
        """The pixels of one photo that this model uses."""
        opened = Photo(photo)
        with serial_blas():
            return self._model.attend(opened).showing(opened.read(opened.size_within(SHOWN_PIXELS)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file. An earlier file stays whole until the new one is."""
        save_model(self._model, Path(path))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.three_d_array = True
        return tags

    @property
    def _model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def _answers(self, X: Iterable[Source]) -> list[Answer]:
        return self._each(self._model.answer, X)

    def _each(self, function: Callable[[Photo], Result], X: Iterable[Source]) -> list[Result]:
        run = Run(n_jobs=self.n_jobs, cache=self.cache, single_pass=True)
        return list(run.map(function, map(run.photo, _as_iterable(X)), "Classifying"))


def load(path: str | os.PathLike[str]) -> Classifier:
    """Open a model file as a fitted `Classifier`."""
    model = load_model(Path(path))
    classifier = Classifier(**model.options)
    classifier.model_ = model
    return classifier


def _as_iterable(photos: Any) -> Iterable[Source]:
    """One photo is refused: a path would be read letter by letter, and an image row by row."""
    if getattr(photos, "ndim", 0) == 2 and photos.shape[1] == 1:  # one column of a table
        return np.asarray(photos)[:, 0]
    pixels = isinstance(photos, np.ndarray) and photos.dtype.kind in "uifb"
    one_image = pixels and (photos.ndim == 2 or (photos.ndim == 3 and photos.shape[2] <= 4))
    if one_image or isinstance(photos, str | os.PathLike | Image.Image):
        raise InputError("expected a list of photos but got a single one; put it in a list")
    return photos


def _as_list(photos: Any) -> list[Source]:
    return list(_as_iterable(photos))
