"""Linear discriminant analysis."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foveate.arrays import Array
from foveate.steps.head import Linear


@dataclass(frozen=True, kw_only=True)
class Discriminant(Linear):
    """Linear discriminant analysis with equal priors, and a covariance shrunk toward a sphere.

    It has a closed form, so validating a dozen recipes takes moments, and on network features it
    is as accurate as logistic regression. With one photo a class it is the nearest class mean.
    """

    name = "discriminant"
    shrinkage: float = 400.0
    """How many photos' worth of spherical scatter is added to the real scatter."""

    def fit(self, features: Array, labels: Array) -> Self:
        means = class_means(features, labels)
        residuals = features - means[labels]
        (count, width), centre = features.shape, means.mean(axis=0)
        means = (means - centre).astype(float)
        scatter = (residuals @ residuals.T if count < width else residuals.T @ residuals).astype(float)
        variance = np.trace(scatter) / (max(1, count - len(means)) * width)
        ridge = self.shrinkage * max(variance, 1e-4 * np.mean(means**2), 1e-20)
        scatter[np.diag_indices_from(scatter)] += ridge
        if count < width:  # Woodbury's identity: solve over photos and not over features
            dual = np.linalg.solve(scatter, residuals @ means.T.astype(np.float32))
            weights = means.T - residuals.T @ dual.astype(np.float32)
        else:
            weights = ridge * np.linalg.solve(scatter, means.T)
        reach = (means * weights.T).sum(axis=1)
        lead = max(reach.mean() * len(means) / max(1, len(means) - 1), 1e-12)
        bias = -0.5 * reach - centre @ weights
        return self.having_learned(weights=(weights / lead).astype(np.float32), bias=bias / lead)


def class_means(features: Array, labels: Array) -> Array:
    return np.stack([features[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
