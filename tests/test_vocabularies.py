"""Visual words, sparse codes, and the encoders and head built on them."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.sparse import csr_array
from sklearn.linear_model import LassoLars

import foveate
from foveate.arrays import l2_normalize
from foveate.datasets.examples import gather
from foveate.papers.fidalgo.bovw import Bovw
from foveate.papers.fidalgo.patch_sift import patch_sift
from foveate.papers.fidalgo.scspm import max_pool
from foveate.papers.fidalgo.sparse import Coder, learn_atoms
from foveate.papers.shared.vocabulary import Vocabulary, learn_words, to_bytes
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool

seeds = st.integers(0, 99)


def descriptors(count, rng, width=128):
    return l2_normalize(rng.random((count, width), "f") ** 4)


@given(st.integers(0, 300), st.sampled_from([2, 37, 8192]), seeds)
def test_assignment_equals_brute_force(count, word_count, seed):
    rng = np.random.default_rng(seed)
    floats = descriptors(count, rng)
    points, words = to_bytes(floats), to_bytes(descriptors(word_count, rng))
    np.testing.assert_allclose(points, np.minimum(256 * floats, 127), atol=0.501)
    closeness = 2 * points.astype(float) @ words.T - (words.astype(float) ** 2).sum(axis=1)
    np.testing.assert_array_equal(
        Vocabulary(words).nearest(points), (closeness.argmax(axis=1), closeness.max(axis=1))
    )


def test_k_means_ends_with_each_word_at_the_mean_of_its_descriptors():
    rng = np.random.default_rng(0)
    points = to_bytes(descriptors(6, rng))[np.arange(600) % 6] + rng.integers(0, 3, (600, 128), np.uint8)
    words = learn_words(np.minimum(points, 127), 4, rng)
    nearest, _ = Vocabulary(words).nearest(points)
    np.testing.assert_allclose(words, [points[nearest == word].mean(axis=0) for word in range(4)], atol=1)


@given(st.integers(2, 24), st.integers(1, 150), st.sampled_from([0.02, 0.15, 0.6]), st.booleans(), seeds)
def test_sparse_codes_reach_the_exact_lassos_objective(width, count, sparsity, signed, seed):
    rng = np.random.default_rng(seed)
    atoms, points = (l2_normalize(rng.random((n, width), "f") - np.float32(signed / 2)) for n in (count, 5))
    exact = LassoLars(sparsity / width, fit_intercept=False).fit(atoms.T.astype(float), points.T).coef_

    def objective(codes):
        return 0.5 * ((points - codes @ atoms) ** 2).sum(axis=1) + sparsity * np.abs(codes).sum(axis=1)

    assert (objective(Coder(atoms, sparsity).code(points).toarray()) <= 1.002 * objective(exact)).all()


def test_repeated_atoms_and_flat_descriptors_are_coded():
    atoms = np.repeat(np.eye(4, dtype="f"), 3, axis=0)
    codes = Coder(atoms, 0.15).code(np.array([[1, 0, 0, 0], [0, 0, 0, 0]], "f"))
    np.testing.assert_allclose(codes @ atoms, [[0.85, 0, 0, 0], [0, 0, 0, 0]], atol=1e-3)


def test_dictionary_learning_recovers_planted_atoms():
    rng = np.random.default_rng(0)
    planted = l2_normalize(rng.normal(size=(12, 32)))
    mixed = l2_normalize(
        np.einsum("nk,nkd->nd", rng.normal(size=(2000, 2)), planted[rng.integers(12, size=(2000, 2))])
    )
    atoms = learn_atoms(mixed.astype("f"), 16, 0.15, rng)
    assert np.abs(planted @ atoms.T).max(axis=1).min() > 0.95


@given(st.integers(0, 60), seeds)
def test_pyramid_pooling_equals_the_definition(count, seed):
    rng = np.random.default_rng(seed)
    codes, places = rng.normal(size=(count, 5)) * (rng.random((count, 5)) < 0.3), rng.random((count, 2))
    expected = [
        np.abs(codes[(np.floor(places * level) == (column, row)).all(axis=1)]).max(axis=0, initial=0)
        for level in (1, 2, 4)
        for row in range(level)
        for column in range(level)
    ]
    np.testing.assert_allclose(max_pool(csr_array(codes), places), np.ravel(expected), rtol=1e-6)


@given(st.integers(3, 30), st.integers(2, 9), st.integers(4, 17), st.sampled_from([0.02, 1]), seeds)
def test_patch_sift_equals_the_definition(side, step, patch, contrast, seed):
    grey = contrast * np.random.default_rng(seed).random((side, side + 5), "f")
    bell = np.exp(-(np.arange(-2, 3) ** 2) / (2 * 0.8**2))
    gy, gx = (
        ndimage.correlate(grey, 2 * k / np.abs(k).sum(), mode="nearest")
        for k in np.gradient(np.outer(bell, bell))
    )
    cosines = np.cos(np.arctan2(gy, gx)[..., None] - np.arange(8) * np.pi / 4)
    planes = np.maximum(cosines, 0) ** 9 * np.hypot(gx, gy)[..., None]
    tent = np.maximum(1 - np.abs((np.arange(patch) + 0.5) * 4 / patch - 0.5 - np.arange(4)[:, None]), 0)
    centres, found = patch_sift(grey, step, patch)
    assert len(found) == np.prod([max(0, (length - patch) // step + 1) for length in grey.shape])
    for (x, y), descriptor in zip((centres - (patch - 1) / 2).astype(int), found, strict=True):
        bins = np.einsum("jy,ix,yxo->jio", tent, tent, planes[y : y + patch, x : x + patch]).ravel()
        strong = np.linalg.norm(bins) >= 1
        expected = l2_normalize(np.minimum(l2_normalize(bins), 0.2)) if strong else np.minimum(bins, 0.2)
        np.testing.assert_allclose(descriptor, expected, atol=1e-4)


def test_words_are_learned_and_counted_inside_the_mask_alone():
    pixels = np.zeros((100, 200), np.uint8)
    pixels[:, :100] = 255 * (np.arange(100) % 8 < 4)
    pool, flat_side = Pool(), foveate.Attention((200, 100), np.array([[0, 0, 0, 1]]))
    examples = gather([Photo(pixels)], np.zeros(1), pool)
    assert not Bovw(words=4).fit_unsupervised(examples, lambda _: flat_side, pool, 0).learned["words"].any()
    encoder = Bovw(words=4).fit_unsupervised(
        examples, lambda photo: foveate.Attention.whole(photo.size), pool, 0
    )
    assert np.count_nonzero(encoder.encode(examples.photos[0], flat_side)) == 1
    assert np.count_nonzero(encoder.encode(examples.photos[0], foveate.Attention.whole((200, 100)))) > 1
