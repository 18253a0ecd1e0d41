import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import noise
from scipy import ndimage
from skimage.filters import threshold_otsu

import foveate
from foveate.papers.fidalgo.autoblur import SIGMAS, choose_sigma, otsu_threshold
from foveate.papers.fidalgo.signature import saliency_map


def test_the_signature_matches_the_reference_program(real_data):
    files = list((real_data / "reference").glob("signature_*.npz"))
    assert files
    for reference in map(np.load, files):
        for sigma, expected in zip(reference["sigmas"], reference["maps"], strict=True):
            found = foveate.image_signature(reference["thumbnail"], sigma)
            assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.999


def test_auto_blur_finds_a_patch_on_a_plain_ground():
    image = np.full((500, 666, 3), 120, np.uint8)
    image[300:380, 420:500] = np.kron(noise(8, 8), np.ones((10, 10, 1), np.uint8))
    found = foveate.auto_blur(image)
    left, top, right, bottom = found.box
    assert found.sigma == 0.04
    assert found.mask.shape == (500, 666) and found.mask[340, 460]
    assert np.abs(np.subtract((left, top, right, bottom), (420, 300, 500, 380))).max() < 30
    assert foveate.image_signature(image).shape == (49, 64)


@pytest.mark.parametrize(("gap", "sigma"), [(0, 0.04), (6, 0.08), (12, 0.16), (24, 0.32)])
def test_the_blur_is_twice_the_first_that_joins_two_points(gap, sigma):
    energy = np.zeros((48, 64), np.float32)
    energy[24, [32 - gap // 2, 32 + gap // 2]] = 1
    assert choose_sigma(energy) == sigma


def test_an_even_kernel_is_off_centre_as_in_matlab():
    energy = np.zeros((64, 64), np.float32)
    energy[32, 32] = 1
    assert np.flatnonzero(saliency_map(energy, 0.04)[32]).tolist() == list(range(27, 37))


@pytest.mark.parametrize("shape", [(1, 1), (300, 400), (4000, 20), (20, 4000), (90_000, 1), (2, 90_000)])
def test_a_flat_image_is_kept_whole(shape):
    found = foveate.auto_blur(np.full((*shape, 3), (200, 30, 90), np.uint8))
    assert found.fell_back and found.box == (0, 0, shape[1], shape[0])


@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 99))
def test_auto_blur_ends_with_a_tight_box_on_any_image(height, width, seed):
    found = foveate.auto_blur(noise(height, width, seed))
    ((rows, columns),) = ndimage.find_objects(found.mask.astype(int))
    assert found.box == (columns.start, rows.start, columns.stop, rows.stop)
    assert found.sigma in SIGMAS
    assert 0 <= found.weights.min() <= found.weights.max() <= 1


@given(st.integers(0, 99))
def test_otsu_divides_values_as_scikit_image_does(seed):
    levels = (np.random.default_rng(seed).beta(0.5, 2, 3000) * 255).astype(np.uint8)
    assert ((levels / 255 > otsu_threshold(levels / 255)) == (levels > threshold_otsu(levels))).all()
