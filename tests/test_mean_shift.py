import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import noise, smooth_picture
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

import foveate
from foveate.papers.shared.fusion import fuse_regions
from foveate.papers.shared.mean_shift import to_luv
from foveate.papers.shared.modes import find_modes

sides, seeds = st.integers(1, 22), st.integers(0, 99)


def slow_modes(luv, spatial, colour):
    points = np.dstack([*np.indices(luv.shape[:2]), luv]).reshape(-1, 5).astype(float)
    for at in points:
        for _ in range(100):
            squares = (points - at) ** 2 * [1, 1, 4 if at[2] > 80 else 1, 1, 1]
            inside = (squares[:, :2].sum(axis=1) < spatial**2) & (squares[:, 2:].sum(axis=1) < colour**2)
            before, at = at, points[inside].mean(axis=0) if inside.any() else at
            if ((at - before) ** 2).sum() < 0.01:
                break
        yield at[2:]


def slow_regions(modes, bandwidth, min_size):
    places, colours = np.indices(modes.shape[:2]).reshape(2, -1).T, modes.reshape(-1, 3).astype(float)
    apart = np.abs(places[:, None] - places)
    close = (apart.max(axis=2) == 1) & (np.abs(colours[:, None] - colours).max(axis=2) < 1)
    labels = connected_components(close)[1]
    colours = colours[np.unique(labels, return_index=True)[1]]
    for step in range(99):
        member, areas = np.eye(len(colours))[labels], np.bincount(labels)
        touching = (member.T @ (apart.sum(axis=2) == 1) @ member > 0) & ~np.eye(len(areas), dtype=bool)
        squares = (colours[:, None] - colours) ** 2
        if step < 2:
            bright = np.minimum.outer(colours[:, 0], colours[:, 0]) > 80
            join = touching & (squares.sum(axis=2) + 3 * bright * squares[..., 0] < (bandwidth / 2) ** 2)
        elif len(areas) > 1 and areas.min() < min_size:
            nearest = np.where(touching, squares.sum(axis=2), np.inf).argmin(axis=1)
            join = np.eye(len(areas), dtype=bool)[nearest] & (areas < min_size)[:, None]
        else:
            break
        names = connected_components(join)[1]
        weights = np.eye(names.max() + 1)[names].T * areas
        labels, colours = names[labels], weights @ colours / weights.sum(axis=1, keepdims=True)
    return labels.reshape(modes.shape[:2])


@given(sides, sides, st.sampled_from([1.5, 4, 9.3, 40]), st.sampled_from([2, 8, 30]), seeds)
def test_exact_modes_equal_the_definition(height, width, spatial, colour, seed):
    luv = to_luv(np.asarray(smooth_picture((60, 60), seed))[:height, :width])
    found = find_modes(luv, spatial, colour, exact=True).reshape(-1, 3)
    # Rounding decides for a pixel that lies exactly on a window's edge.
    assert (np.abs(found - list(slow_modes(luv, spatial, colour))).max(axis=1) < 0.01).mean() > 0.97


@given(sides, sides, st.sampled_from([3, 6]), st.integers(0, 12), seeds)
def test_fusion_equals_the_definition(height, width, bandwidth, min_size, seed):
    modes = np.random.default_rng(seed).normal((80, 0, 0), 1.3, (height, width, 3)).astype("f")
    np.testing.assert_array_equal(
        fuse_regions(modes, bandwidth, min_size), slow_regions(modes, bandwidth, min_size)
    )


@pytest.mark.parametrize("exact", [False, True])
def test_noisy_quarters_are_found_and_a_speck_is_pruned(exact):
    truth = np.kron([[0, 1], [2, 3]], np.ones((40, 50), int))
    image = (
        np.uint8([(200, 40, 40), (40, 200, 40), (40, 40, 200), (90, 90, 90)])[truth] + noise(80, 100) // 50
    )
    image[10:14, 10:14] = 255
    np.testing.assert_array_equal(foveate.mean_shift(image, exact=exact), truth)


@pytest.mark.parametrize(
    "image", [noise(1, 1), noise(1, 30), noise(5, 5), np.zeros((60, 70)), np.ones((60, 70))]
)
def test_a_flat_or_tiny_image_is_one_region(image):
    assert not foveate.mean_shift(image).any()


def test_white_and_black_have_no_chroma():
    np.testing.assert_allclose(
        to_luv(np.uint8([[[255] * 3, [0] * 3]]))[0], [[100, 0, 0], [0, 0, 0]], atol=0.01
    )


def test_a_bad_bandwidth_is_refused():
    with pytest.raises(ValueError, match="range_bandwidth"):
        foveate.mean_shift(noise(5, 5), range_bandwidth=0)


@pytest.mark.parametrize(("exact", "floor"), [(False, 0.8), (True, 0.9)])
def test_real_photos_agree_with_edison(real_data, exact, floor):
    files = list((real_data / "reference").glob("edison_*.npz"))
    assert files
    for reference in map(np.load, files):
        labels = foveate.mean_shift(real_data / str(reference["path"]), exact=exact)
        assert adjusted_rand_score(reference["exact"].ravel(), labels.ravel()) >= floor
        assert labels.max() + 1 == pytest.approx(len(np.unique(reference["exact"])), rel=0.2)
