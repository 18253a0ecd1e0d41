"""The scikit-learn estimator."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from foveate.arrays import Array
from foveate.datasets.estimator_inputs import (
    BLANK,
    groups_in,
    labels_in,
    map_sources,
    photo_tags,
    photos_in,
    seed_from,
)
from foveate.datasets.examples import gather
from foveate.models.model import Model, Prediction
from foveate.models.model_file import load_model, save_model
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.photos.sources import Source
from foveate.report.card import card_as_html
from foveate.runtime.blas import serial_blas
from foveate.runtime.cache import Cache
from foveate.training.background import check_background
from foveate.training.options import Options
from foveate.training.train import check_labels, train
from foveate.vision.attention import SHOWN_PIXELS, Attention

Result = TypeVar("Result")


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, Options):  # type: ignore[misc]
    """Classify photos by the object in them.

    Photos are paths, bytes, binary files, arrays or PIL images, of any sizes.

    Parameters
    ----------
    method
        How to describe a photo: "auto", a method's name, or an object with `encode(photo, attention)`.
    filter
        Where to look: "auto", a filter's name, or an object with `attend(photo)`.
    backbone
        "dinov2-small", "dinov2-base", "dinov2-large", "siglip2", "vgg16", or a folder of such weights.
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

    __metadata_request__fit = {"groups": True}  # noqa: RUF012 (scikit-learn's way to ask by default)

    def fit(self, X: Iterable[Source], y: Any, groups: Any = None) -> Self:
        """Learn from photos `X` and their labels. Validation keeps photos of one group together."""
        sources = list(photos_in(X))
        labels = labels_in(y, len(sources))
        groupings = [] if groups is None else [groups_in(groups, len(sources))]
        check_labels(labels)
        pool, cache = Pool(self.n_jobs), Cache(self.cache)
        photos = [Photo(source, cache) for source in sources]
        examples = gather(photos, labels, pool, *groupings, find_repeats=not self.paper)
        check_background(examples, pool)
        self.model_: Model = train(self, examples, pool, seed_from(self.random_state)).model
        (features,) = pool.map_photos(self.model_.features, photos[:1], "Describing photos")
        self._n_features_out = len(features)
        return self

    def fit_transform(self, X: Iterable[Source], y: Any, groups: Any = None) -> Array:
        """`fit`, then `transform`. An iterator is read once."""
        sources = list(photos_in(X))
        return self.fit(sources, y, groups)._features(sources)

    @property
    def classes_(self) -> Array:
        return self._model.classes

    def predict(self, X: Iterable[Source]) -> Array:
        """The best class of each photo."""
        return self.classes_[[answer.scores.argmax() for answer in self._answers(X)]]

    def predict_proba(self, X: Iterable[Source]) -> Array:
        """Probabilities of shape (photos, classes)."""
        return np.reshape([answer.probabilities for answer in self._answers(X)], (-1, len(self.classes_)))

    def unfamiliar(self, X: Iterable[Source]) -> Array:
        """For each photo, whether it resembles none of the classes."""
        return np.array([answer.unfamiliar for answer in self._answers(X)], bool)

    def transform(self, X: Iterable[Source]) -> Array:
        """The features that the head sees, of shape (photos, features)."""
        return self._features(X)

    def attend(self, photo: Source) -> Attention:
        """The pixels of one photo that this model uses."""
        opened = Photo(photo)
        with serial_blas():
            return self._model.attend(opened).showing(opened.read(opened.size_within(SHOWN_PIXELS)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file. An earlier file stays whole until the new one is."""
        save_model(self._model, Path(path))

    def __sklearn_tags__(self) -> Any:
        return photo_tags(super().__sklearn_tags__())

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """How a notebook shows this: once fitted, as `foveate inspect` does."""
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        return bundle | {"text/html": self._repr_html_()} if "text/html" in bundle else bundle

    def _repr_html_(self) -> str:
        return card_as_html(self.model_) if hasattr(self, "model_") else super()._repr_html_()

    @property
    def _model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    @cached_property
    def _n_features_out(self) -> int:
        """`fit` sets this. A model file does not record it, so a blank photo is measured."""
        return self._features([BLANK]).size

    def _features(self, X: Iterable[Source]) -> Array:
        rows = self._each(self._model.features, X)
        return np.array(rows) if rows else np.empty((0, self._n_features_out), np.float32)

    def _answers(self, X: Iterable[Source]) -> list[Prediction]:
        return self._each(self._model.predict, X)

    def _each(self, function: Callable[[Photo], Result], X: Iterable[Source]) -> list[Result]:
        self._model.prepare()
        return map_sources(function, X, self.n_jobs, self.cache)


def load(path: str | os.PathLike[str]) -> Classifier:
    """Open a model file as a fitted `Classifier`."""
    model = load_model(Path(path))
    classifier = Classifier(**model.options)
    classifier.model_ = model
    return classifier
