"""A linear support vector machine."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foveate.arrays import Array
from foveate.steps.head import Linear

_MAX_STEPS, _TOLERANCE = 300, 1e-5


@dataclass(frozen=True, kw_only=True)
class Svm(Linear):
    """One class against the rest, with squared hinge loss and a free bias, as in Yang's ScSPM code.

    Photos are weighted so that every class counts the same in all.

    All classes are solved at once by L-BFGS, whose steps are then matrix products. That is
    repeatable in threads, which liblinear is not, and many times faster on dense features.
    """

    name = "svm"
    C: float = 5.0

    def fit(self, features: Array, labels: Array) -> Self:
        from scipy.linalg import solve_triangular

        centre = features.mean(axis=0)
        centred = features - centre
        signs = np.where(labels[:, None] == np.arange(labels.max() + 1), 1, -1).astype(np.float32)
        # The weights lie in the span of the photos, so with fewer photos than features, solve there.
        if len(features) < features.shape[1]:
            gram = (centred @ centred.T).astype(float)
            gram[np.diag_indices_from(gram)] += 1e-4 * gram.diagonal().mean() + 1e-12
            factor = np.linalg.cholesky(gram)
            weights, bias = self._solve(factor.astype(np.float32), signs)
            weights = centred.T @ solve_triangular(factor.T, weights).astype(np.float32)
        else:
            weights, bias = self._solve(centred, signs)
        return self.having_learned(weights=weights, bias=bias - centre @ weights)

    def _solve(self, features: Array, signs: Array) -> tuple[Array, Array]:
        from scipy.optimize import minimize

        # The bias is scaled to have about the curvature of a weight.
        unit = np.float32(np.sqrt(np.vdot(features, features) / len(features) / 30) + 1e-6)

        sizes = (signs > 0).sum(axis=0)
        costs = ((signs > 0) @ (self.C * sizes.mean() / sizes)).astype(np.float32)[:, None]

        def unpack(values: Array) -> tuple[Array, Array, Array]:
            table = values.reshape(-1, signs.shape[1]).astype(np.float32)
            weights, bias = table[:-1], unit * table[-1]
            return weights, bias, 2 * costs * signs * np.maximum(1 - signs * (features @ weights + bias), 0)

        def loss(values: Array) -> tuple[float, Array]:
            weights, _, slack = unpack(values)
            value = np.square(weights).sum(dtype=float) / 2 + (np.square(slack) / costs).sum(dtype=float) / 4
            return value, np.append(weights - features.T @ slack, -unit * slack.sum(axis=0)).astype(float)

        start = np.zeros((features.shape[1] + 1, signs.shape[1]))
        start[-1] = signs.mean(axis=0) / unit
        options = {"maxiter": _MAX_STEPS, "ftol": _TOLERANCE, "maxcor": 5}
        return unpack(minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options).x)[:2]
