"""Diagonal Gaussian mixtures and their Fisher vectors (Perronnin, Sanchez and Mensink, 2010).

Encoding needs weighted sufficient statistics, and a round of EM is those statistics and a
division, so fitting shares the code and stays in float32.
"""

from typing import NamedTuple

import numpy as np

from foveate.arrays import Array, l2_normalize

_ROUNDS = 15
# The least variance of a component, as a share of the data's. Flat areas would shrink one to a point.
_VARIANCE_FLOOR = 0.005


class Mixture(NamedTuple):
    """Gaussians on the principal axes of the descriptors."""

    centre: Array
    axes: Array
    priors: Array
    means: Array
    variances: Array


def fit_mixture(descriptors: Array, gaussians: int, dimensions: int, rng: np.random.Generator) -> Mixture:
    """Fit to (n, d) descriptors, n at least one, on their first `dimensions` principal axes."""
    centre = descriptors.mean(axis=0)
    centred = descriptors - centre
    axes = np.ascontiguousarray(np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :dimensions])
    points = centred @ axes
    spread = points.var(axis=0)
    floor = _VARIANCE_FLOOR * spread.mean() + np.float32(1e-8)
    starts = points[rng.choice(len(points), gaussians, replace=len(points) < gaussians)]
    priors = np.full((gaussians, 1), 1 / gaussians, np.float32)
    mixture = Mixture(centre, axes, priors, starts, np.full_like(starts, spread.mean() + floor))
    powers, weights = _powers(points), np.full(len(points), 1 / len(points), np.float32)
    for _ in range(_ROUNDS):
        mass, first, second = _moments(mixture, powers, weights)
        priors = mass + np.float32(1e-6)
        means = first / priors
        mixture = Mixture(centre, axes, priors, means, np.maximum(second / priors - means**2, 0) + floor)
    return mixture


def fisher_vector(mixture: Mixture, descriptors: Array, weights: Array) -> Array:
    """The gradient for means and deviations, signed square root, of length one. No descriptors give zeros."""
    centre, axes, priors, means, variances = mixture
    shares = weights / max(weights.sum(), np.float32(1e-12))
    mass, first, second = _moments(mixture, _powers((descriptors - centre) @ axes), shares)
    by_mean = (first - mass * means) / np.sqrt(priors * variances)
    by_deviation = ((second - 2 * means * first + mass * means**2) / variances - mass) / np.sqrt(2 * priors)
    gradient = np.concatenate([by_mean, by_deviation]).ravel()
    return l2_normalize(np.sign(gradient) * np.sqrt(np.abs(gradient)))


def _powers(points: Array) -> Array:
    """Each point as 1, x and x squared, in which a Gaussian's log density is linear."""
    return np.concatenate([np.ones((len(points), 1), np.float32), points, points**2], axis=1)


def _moments(mixture: Mixture, powers: Array, weights: Array) -> list[Array]:
    """Each component's weighted share of the points, and of their first and second powers."""
    _, _, priors, means, variances = mixture
    constant = np.log(priors) - 0.5 * (np.log(variances) + means**2 / variances).sum(axis=1, keepdims=True)
    odds = np.concatenate([constant, means / variances, -0.5 / variances], axis=1) @ powers.T
    odds -= odds.max(axis=0)
    # The bound keeps out subnormal numbers, which are many times slower to multiply.
    np.exp(np.maximum(odds, -25, out=odds), out=odds)
    odds *= weights / odds.sum(axis=0)
    return np.split(odds @ powers, [1, 1 + means.shape[1]], axis=1)
