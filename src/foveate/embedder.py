"""The scikit-learn transformer."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from foveate.arrays import Array
from foveate.datasets.estimator_inputs import BLANK, map_sources, photo_tags, photos_in, seed_from
from foveate.datasets.examples import unlabelled
from foveate.errors import InputError
from foveate.features.view import View
from foveate.networks.backbones import DEFAULT_BACKBONE, find_backbone
from foveate.networks.text import embed_text
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.photos.sources import Source
from foveate.runtime.cache import Cache
from foveate.training.methods import make_view
from foveate.training.options import Options
from foveate.training.own import Attends


@dataclass(eq=False, repr=False)
class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Describe photos as vectors of length one, with no labels.

    Parameters
    ----------
    backbone
        A network's name, or a folder of weights, as for `Classifier`.
    filter
        Where to look: any filter of `Classifier` but "auto". Only one that learns needs `fit`.
    tokens, precision
        The network's settings, listed in docs/methods.md.
    random_state, n_jobs, cache
        As for `Classifier`.
    """

    backbone: str | os.PathLike[str] = DEFAULT_BACKBONE
    filter: str | Attends = "none"
    tokens: int | None = None
    precision: str | None = None
    random_state: int | np.random.RandomState | None = 0
    n_jobs: int | None = None
    cache: str | os.PathLike[str] | None = None

    def fit(self, X: Iterable[Source], y: Any = None) -> Self:
        """Let the filter learn from photos `X`, if it is one that does. `y` is ignored."""
        view, cache = self._unfitted(), Cache(self.cache)
        if view.filter.learns or view.uses_labels:
            photos, pool = [Photo(source, cache) for source in photos_in(X)], Pool(self.n_jobs)
            view = view.fit(unlabelled(photos), pool, seed_from(self.random_state))
        self.view_ = view
        return self

    def fit_transform(self, X: Iterable[Source], y: Any = None) -> Array:
        """`fit`, then `transform`. An iterator is read once."""
        sources = list(photos_in(X))
        return self.fit(sources)._features(sources)

    def transform(self, X: Iterable[Source]) -> Array:
        """Features of shape (photos, features)."""
        return self._features(X)

    def transform_words(self, phrases: Sequence[str]) -> Array:
        """Phrases as vectors in the same space, for a backbone that knows words."""
        if isinstance(phrases, str):
            raise InputError("expected a list of phrases but got a single one; put it in a list")
        phrases = list(phrases)
        if odd := [phrase for phrase in phrases if not isinstance(phrase, str)]:
            raise InputError(f"a phrase is text, not {odd[0]!r}")
        return embed_text(find_backbone(self.backbone), self._view.encoder.settings()["precision"], phrases)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "view_") or not self._unfitted().filter.learns

    def __sklearn_tags__(self) -> Any:
        return photo_tags(super().__sklearn_tags__())

    @property
    def _n_features_out(self) -> int:
        return self._features([BLANK]).size

    @property
    def _view(self) -> View:
        check_is_fitted(self)
        return self.view_ if hasattr(self, "view_") else self._unfitted()

    def _unfitted(self) -> View:
        return make_view(
            Options("deep", self.filter, backbone=self.backbone, tokens=self.tokens, precision=self.precision)
        )

    def _features(self, X: Iterable[Source]) -> Array:
        (view := self._view).prepare()
        rows = map_sources(view.features, X, self.n_jobs, self.cache)
        return np.array(rows) if rows else np.empty((0, self._n_features_out), np.float32)
