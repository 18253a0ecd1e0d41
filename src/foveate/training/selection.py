"""`auto`: choosing a recipe by validation on a sample of the training photos."""

from typing import NamedTuple

import numpy as np

from foveate.arrays import Array, softmax
from foveate.datasets.examples import Examples
from foveate.datasets.splits import balanced_sample
from foveate.encoders.deep import Vit
from foveate.features.table import extract_features
from foveate.features.view import View
from foveate.heads.calibration import view_weights
from foveate.heads.validation import Folds, class_weights
from foveate.models.recipe import Recipe
from foveate.photos.pool import Pool
from foveate.repeats.groups import join_groups
from foveate.steps.head import Head
from foveate.training.extraction import refitting
from foveate.training.methods import Plan
from foveate.training.places import find_places

_SAMPLE_PHOTOS, _SAMPLE_PER_CLASS = 400, 3
# Error rates at which the quick recipe is accepted: on photos like the others, and in new places.
_GOOD_ENOUGH, _GOOD_ENOUGH_ELSEWHERE = 0.015, 0.04
# The loss that 100 more tokens a photo must save, and that one more view must.
_PRICE_OF_100_TOKENS, _PRICE_OF_VIEW = 0.001, 0.002
# With this many validation photos, the default and the evidence have an equal say.
_TRUST_IN_DEFAULT = 20
# More tokens on the whole photo seldom cut its loss to less than this share.
_WITHIN_REACH = 0.85
# Attention cuts the loss to this share only where objects are small or backgrounds mislead,
# and the whole photo does so only where there is no object to single out.
_FAR_AHEAD, _WORTH_REFINING = 0.65, 0.05
_TOKENS_FOR_OTHER_WORK = 60
_BOOTSTRAPS = 200


class Selected(NamedTuple):
    recipe: Recipe
    shares: Array
    """The views' relative weights. Plain validation would hand them back to the background."""
    fitted: tuple[View, ...] = ()
    """The recipe's views, if choosing has already fitted them."""
    tried: dict[str, float] = {}  # noqa: RUF012 (never changed)
    """The validation accuracy of each recipe that was tried."""
    places_held_out: bool = False
    selection_bias: float = 0.0
    """By how much having been chosen raises the recipe's validation accuracy on all the photos."""


class _Trial(NamedTuple):
    """Held-out results for each scored photo, weighted so classes count alike, and the views' weights."""

    loss: Array
    right: Array
    weights: Array


def select_recipe(plan: Plan, examples: Examples, pool: Pool, seed: int) -> Selected:
    unopposed = Selected(plan.default, np.ones(len(plan.default.views)))
    if len(plan.recipes) == 1:
        return unopposed
    count = max(_SAMPLE_PHOTOS, _SAMPLE_PER_CLASS * len(np.unique(examples.labels)))
    sample = examples.take(balanced_sample(examples.labels, count, np.random.default_rng(seed)))
    selection = _Selection(plan, sample, pool, seed)
    if not len(selection.folds.scored):
        return unopposed
    if not (plan.quick and selection.settled_by(plan.quick)):
        selection.enter([plan.default, *plan.others])
        if plan.quick and plan.without_object and selection.filters_lose_to(plan.quick):
            selected = select_recipe(plan.without_object, examples, pool, seed)
            return selected._replace(tried=selection.accuracies() | selected.tried)
        if plan.quick:
            best, whole = selection.loss(selection.winner()), selection.loss(plan.quick)
            if best > _WITHIN_REACH * whole:
                selection.enter(list(plan.finer_whole))
            elif _WORTH_REFINING < best < _FAR_AHEAD * whole:
                selection.enter(list(plan.finer_object))
    winner = selection.winner()
    supervised = any(view.uses_labels for view in winner.views) and len(sample) < len(examples)
    return Selected(
        winner,
        selection.trials[winner].weights,
        () if supervised else tuple(selection.fitted[view] for view in winner.views),
        selection.accuracies(),
        selection.holds_out_places,
        selection.selection_bias() * len(sample) / len(examples),
    )


class _Selection:
    """A view that uses no labels is fitted once, and serves every fold."""

    def __init__(self, plan: Plan, sample: Examples, pool: Pool, seed: int) -> None:
        self._default, self._sample, self._pool, self._seed = plan.default, sample, pool, seed
        self._labels, groups = np.unique(sample.labels, return_inverse=True)[1], sample.groups
        encoder, self.holds_out_places = plan.quick.views[0].encoder if plan.quick else None, False
        if isinstance(encoder, Vit) and encoder.backbone.has_class_attention:
            self.holds_out_places = True
            groups = join_groups(groups, find_places(sample, encoder, pool))
        self.folds = Folds(self._labels, groups, np.random.default_rng(seed))
        self._weights = class_weights(self.folds.truth) * len(self.folds.truth)
        self.fitted: dict[View, View] = {}
        self.trials: dict[Recipe, _Trial] = {}
        self._prices = {recipe: _price(recipe) for recipe in plan.recipes}
        self._features: dict[View, Array] = {}
        self._scores: dict[tuple[View, Head], Array] = {}

    def settled_by(self, recipe: Recipe) -> bool:
        """Enter a recipe, and say whether enough photos show that there is nothing left to gain."""
        self.enter([recipe])
        if 1 - self.trials[recipe].right.mean() > _GOOD_ENOUGH_ELSEWHERE:
            return False
        plain = Folds(self._labels, self._sample.groups, np.random.default_rng(self._seed))
        wrong = self._scores_in(plain, recipe.views[0], recipe.head).argmax(axis=1) != plain.truth
        balanced = class_weights(plain.truth) @ wrong
        return bool(max(wrong.mean(), balanced) + 1 / len(wrong) <= _GOOD_ENOUGH)

    def enter(self, recipes: list[Recipe]) -> None:
        views = list(dict.fromkeys(v for recipe in recipes for v in recipe.views if v not in self.fitted))
        if views:
            self.fitted |= {view: view.fit(self._sample, self._pool, self._seed) for view in views}
            matrices = extract_features(
                [self.fitted[v] for v in views], self._sample.photos, self._pool, "Trying recipes"
            )
            self._features |= dict(zip(views, matrices, strict=True))
        truth = self.folds.truth
        for recipe in recipes:
            scores = np.stack([self._held_out(view, recipe.head) for view in recipe.views])
            weights = view_weights(scores, truth)
            probabilities = softmax(np.tensordot(weights, scores, 1))
            # Half the Brier score: on the scale of the error rate, and far less noisy.
            loss = 0.5 * ((probabilities - np.eye(scores.shape[2])[truth]) ** 2).sum(axis=1)
            right = probabilities.argmax(axis=1) == truth
            self.trials[recipe] = _Trial(loss * self._weights, right * self._weights, weights)

    def _held_out(self, view: View, head: Head) -> Array:
        if (view, head) not in self._scores:
            self._scores[view, head] = self._scores_in(self.folds, view, head)
        return self._scores[view, head]

    def _scores_in(self, folds: Folds, view: View, head: Head) -> Array:
        features = refitting(view, self._sample, self._pool, self._seed) or self._features[view]
        return folds.scores(head, features, self._pool.workers)

    def accuracies(self) -> dict[str, float]:
        return {str(recipe): float(trial.right.mean()) for recipe, trial in self.trials.items()}

    def filters_lose_to(self, whole: Recipe) -> bool:
        """Whether the whole photo is far ahead of each filter by itself."""
        alone = [self.loss(recipe) for recipe in self.trials if len(recipe.views) == 1 and recipe != whole]
        return self.loss(whole) < _FAR_AHEAD * min(alone)

    def loss(self, recipe: Recipe) -> float:
        return float(self.trials[recipe].loss.mean())

    def winner(self, rows: Array | slice = slice(None)) -> Recipe:
        """The lowest loss plus cost, where a rival to the default must also overcome the doubt."""
        standard = self.trials.get(self._default, next(iter(self.trials.values()))).loss[rows]

        def handicap(recipe: Recipe) -> float:
            excess = self.trials[recipe].loss[rows] - standard
            count = len(excess)
            doubt = (excess.std() / count**0.5 + 1 / count) * _TRUST_IN_DEFAULT / (count + _TRUST_IN_DEFAULT)
            return float(excess.mean() + doubt * (recipe != self._default) + self._prices[recipe])

        return min(self.trials, key=handicap)

    def selection_bias(self) -> float:
        """Choose again on resampled photos and score on those left out (Tsamardinos et al., 2018)."""
        rng, count, fair = np.random.default_rng(self._seed), len(self.folds.truth), []
        for rows in rng.integers(count, size=(_BOOTSTRAPS, count)):
            left_out = np.bincount(rows, minlength=count) == 0
            fair += self.trials[self.winner(rows)].right[left_out].tolist()
        return max(0.0, float(self.trials[self.winner()].right.mean() - np.mean(fair))) if fair else 0.0


def _price(recipe: Recipe) -> float:
    """The work for each photo, on the scale of the loss. Views share their first look."""
    whole, focused = set(), 0
    for view in recipe.views:
        tokens = view.encoder.settings().get("tokens", _TOKENS_FOR_OTHER_WORK)
        whole.add(tokens if view.filter.name == "none" else view.filter.settings().get("first_look", 0))
        focused += 0 if view.filter.name == "none" else tokens
    return _PRICE_OF_100_TOKENS * (sum(whole) + focused) / 100 + _PRICE_OF_VIEW * len(recipe.views)
