import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import foveate
from foveate.vision.smoothing import gaussian_blur


def slow_sift(grey, step, size):
    """The definition, one bin at a time, with a true arctangent."""
    gy, gx = np.gradient(grey)
    angle = np.arctan2(gy, gx)[..., None] * 4 / np.pi
    planes = np.hypot(gx, gy)[..., None] * np.maximum(0, 1 - np.abs((angle - np.arange(8) + 4) % 8 - 4))
    planes, u = np.pad(planes, ((size, size), (size, size), (0, 0)), "edge"), np.arange(1 - size, size)
    windows = [(1 - abs(u) / size) * np.exp(-((u + size * (i - 1.5)) ** 2) / (8 * size**2)) for i in range(4)]
    for y in range(0, grey.shape[0] - 3 * size, step):
        for x in range(0, grey.shape[1] - 3 * size, step):
            rows = [planes[y + size * (j + 1) + u].transpose(1, 2, 0) @ windows[j] for j in range(4)]
            bins = np.ravel([windows[i] @ row[x + size * (i + 1) + u] for row in rows for i in range(4)])
            bins = np.minimum(bins / np.linalg.norm(bins), 0.2)
            yield x + 1.5 * size, y + 1.5 * size, *(bins / np.linalg.norm(bins))


@given(st.integers(2, 40), st.integers(2, 40), st.integers(2, 25), st.integers(1, 7), st.integers(0, 99))
def test_dense_sift_equals_the_definition(height, width, step, size, seed):
    grey = np.random.default_rng(seed).random((height, width))
    expected = np.reshape(list(slow_sift(grey, step, size)), (-1, 130))
    centres, descriptors = foveate.dense_sift(grey, step, size)
    np.testing.assert_array_equal(centres, expected[:, :2])
    np.testing.assert_allclose(descriptors, expected[:, 2:], atol=0.01)
    assert (descriptors >= 0).all()


def test_a_flat_image_has_vlfeats_frames_and_zero_descriptors():
    centres, descriptors = foveate.dense_sift(np.full((500, 666, 3), 77, np.uint8))
    assert descriptors.shape == (6417, 128) and not descriptors.any()
    assert centres[:2].tolist() == [[10.5, 10.5], [17.5, 10.5]]


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([0.25, 1.25, 2]))
def test_the_blur_equals_scipys(height, width, sigma):
    grey = np.random.default_rng(0).random((height, width), "f")
    np.testing.assert_allclose(
        gaussian_blur(grey, sigma), gaussian_filter(grey, sigma, mode="nearest"), atol=1e-5
    )


def test_rounding_noise_is_no_gradient():
    assert not foveate.dense_sift(0.5 + 1e-5 * np.random.default_rng(0).random((40, 40)))[1].any()


def test_a_bad_step_is_refused():
    with pytest.raises(ValueError, match="step"):
        foveate.dense_sift(np.zeros((50, 50)), step=0)
