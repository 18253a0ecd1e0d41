import numpy as np
from pictures import noise
from scipy.stats import norm

from foveate.arrays import l2_normalize
from foveate.vision.colour import dense_colour
from foveate.vision.mixture import fisher_vector, fit_mixture

RNG = np.random.default_rng(0)
POINTS = (RNG.normal(size=(900, 5)) + np.repeat([[0], [9]], [600, 300], axis=0)).astype("f")


def test_the_mixture_finds_planted_clusters():
    mixture = fit_mixture(POINTS, 2, 5, np.random.default_rng(3))
    np.testing.assert_allclose(np.sort(mixture.priors.ravel()), [1 / 3, 2 / 3], atol=0.01)
    np.testing.assert_allclose(
        np.sort((mixture.means @ mixture.axes.T + mixture.centre)[:, 0]), [0, 9], atol=0.2
    )


def test_the_fisher_vector_equals_its_definition():
    mixture = centre, axes, priors, means, variances = fit_mixture(POINTS, 4, 3, np.random.default_rng(0))
    weights = RNG.random(90).astype("f")
    z = (((POINTS[::10] - centre) @ axes)[:, None] - means) / np.sqrt(variances)
    joint = priors.T * (norm.pdf(z) / np.sqrt(variances)).prod(axis=2)
    share = (joint / joint.sum(axis=1, keepdims=True) * weights[:, None] / weights.sum())[..., None]
    expected = np.ravel([(share * z).sum(0) / priors**0.5, (share * (z**2 - 1)).sum(0) / (2 * priors) ** 0.5])
    found = fisher_vector(mixture, POINTS[::10], weights)
    np.testing.assert_allclose(found, l2_normalize(np.sign(expected) * np.abs(expected) ** 0.5), atol=2e-3)


def test_colour_descriptors_hold_each_cells_mean_and_deviation():
    image = np.zeros((8, 8, 3), np.uint8)
    image[:4, 4:] = 255
    centres, descriptors = dense_colour(image, 4)
    assert centres.tolist() == [[3.5, 3.5]]
    np.testing.assert_allclose(descriptors[0], 100 * np.eye(24)[6], atol=0.01)
    assert dense_colour(noise(5, 100), 4)[1].shape == (0, 24)
