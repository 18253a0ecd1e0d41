import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import KINDS, shape_picture
from sklearn.svm import LinearSVC

import foveate
from foveate.arrays import l2_normalize
from foveate.errors import SettingError
from foveate.papers.zhou import training
from foveate.papers.zhou.inference import best_by_cut, best_on_grid
from foveate.papers.zhou.latent_svm import LatentSvm
from foveate.papers.zhou.region_bags import RegionBags, chi_square, likeness_of
from foveate.papers.zhou.score import best_scores
from foveate.papers.zhou.terms import Entries, distances_to_mean, histogram_sums, shares_of_region

SEEDS = st.integers(0, 10**6)
WORDS = 30


def total(unary, pair, likeness, labels):
    labels = np.array(labels)
    return unary[range(len(labels)), labels].sum() + (pair[np.ix_(labels, labels)] * likeness).sum() / 2


def brute_force(unary, pair, likeness):
    choices = itertools.product(range(len(pair)), repeat=len(unary))
    return max(total(unary, pair, likeness, labels) for labels in choices)


def planted(count, rng, regions=16):
    """Photos of two classes, whose own words fill a random 2 x 2 block of a 4 x 4 grid. The hint is noisy."""
    features, blocks, labels = [], [], np.arange(count) % 2
    for label in labels:
        block = np.zeros((4, 4), bool)
        row, column = rng.integers(3, size=2)
        block[row : row + 2, column : column + 2] = True
        counts, places, hint = np.zeros((regions, WORDS)), np.full(regions, -1), np.zeros(regions)
        for cell, inside in enumerate(block.ravel()):
            words = rng.integers(5 * label, 5 * label + 5, 30) if inside else rng.integers(10, WORDS, 30)
            counts[cell] = np.bincount([*words, *rng.integers(WORDS, size=6)], minlength=WORDS)
        places[:16], hint[:16] = range(16), block.ravel() ^ (rng.random(16) < 0.15)
        features.append(
            RegionBags(counts, likeness_of(counts, np.arange(16).reshape(4, 4)), places, hint).pack()
        )
        blocks.append(block.ravel())
    return np.array(features), labels, np.array(blocks)


@given(SEEDS, st.sampled_from([(1, 1, 3), (3, 3, 2), (2, 3, 3), (3, 2, 3), (4, 1, 4), (2, 2, 4), (1, 5, 2)]))
def test_inference_on_a_grid_equals_brute_force(seed, shape):
    (rows, columns, kinds), rng = shape, np.random.default_rng(seed)
    cells = rows * columns
    likeness = likeness_of(rng.random((cells, 4)), np.arange(cells).reshape(rows, columns)).astype(float)
    unary, pair, labels = (
        rng.normal(size=(cells, kinds)),
        rng.normal(size=(kinds, kinds)),
        np.empty(cells, "i1"),
    )
    best_on_grid(unary, pair + pair.T, likeness, columns, labels)
    assert total(unary, pair + pair.T, likeness, labels) == pytest.approx(
        brute_force(unary, pair + pair.T, likeness)
    )


@given(SEEDS, st.integers(1, 9))
def test_a_cut_on_any_graph_equals_brute_force(seed, count):
    rng = np.random.default_rng(seed)
    likeness = np.triu(rng.random((count, count)) * (rng.random((count, count)) < 0.5), 1)
    likeness += likeness.T
    unary, same, labels = rng.normal(size=(count, 2)), rng.normal(size=2), np.empty(count, "i1")
    differ = same.mean() - rng.exponential()
    pair = np.array([[same[0], differ], [differ, same[1]]])
    best_by_cut(unary, pair, likeness, labels)
    assert total(unary, pair, likeness, labels) == pytest.approx(brute_force(unary, pair, likeness))


def test_the_intra_class_distance_is_eq_4_without_the_photo_itself():
    features, labels, _ = planted(8, np.random.default_rng(0))
    bags = RegionBags.unpack(features, 16)
    entries, histograms = Entries.of(bags), bags.counts / bags.counts.sum(axis=2, keepdims=True)
    sums = histogram_sums(bags, entries, labels, 16)[0]
    found = distances_to_mean(entries, shares_of_region(entries), sums, labels == 0, 16)
    for photo, own in enumerate(histograms):
        others = histograms[(labels == 0) & (np.arange(8) != photo)]
        np.testing.assert_allclose(found[photo], chi_square(own, others.mean(axis=0)), atol=1e-5)


@pytest.mark.parametrize(("regions", "kinds"), [("grid", 2), ("grid", 3), ("segments", 2)])
@pytest.mark.parametrize("seed", range(3))
def test_the_objective_never_rises_and_is_that_of_the_weights(regions, kinds, seed):
    rng, count = np.random.default_rng(seed), 16 if regions == "grid" else 32
    features, labels, _ = planted(30, rng, count)
    terms = LatentSvm(regions=regions, labels=kinds, pyramid=False)._read(features)[2]
    signs, costs = np.where(labels ^ (rng.random(30) < 0.2), 1.0, -1.0), np.full(30, 2.0)
    deviations, start = rng.normal(0, 0.02, (30, count)), rng.integers(kinds, size=(30, count))
    weights, objectives = training.train_one(terms, deviations, signs, costs, start, 8, gap=1e-3)
    assert len(objectives) > 2
    assert objectives == sorted(objectives, reverse=True)
    hinges = np.maximum(1 - signs * best_scores(terms, deviations, weights)[0], 0)
    assert objectives[-1] == pytest.approx(weights @ weights / 2 + costs @ hinges)
    if regions == "segments":
        assert weights[-4] + weights[-1] >= 2 * weights[-3] - 1e-9


def test_one_label_is_a_linear_svm_on_hellinger_histograms():
    rng = np.random.default_rng(0)
    features, labels, _ = planted(40, rng)
    signs = np.where(labels ^ (rng.random(40) < 0.2), 1.0, -1.0)
    bags, _, terms = LatentSvm(labels=1, pairwise=False, prior="none", pyramid=False)._read(features)
    nothing = np.zeros((40, 16))
    weights, _ = training.train_one(terms, nothing, signs, np.full(40, 2.0), nothing, 1, gap=1e-7)
    histograms = l2_normalize(np.sqrt(bags.counts.sum(axis=1)))
    svm = LinearSVC(loss="hinge", C=2, tol=1e-8, max_iter=10**6).fit(histograms, signs)
    np.testing.assert_allclose(weights[: WORDS + 1], [*svm.intercept_, *svm.coef_[0]], atol=1e-3)


@pytest.mark.parametrize(("regions", "count"), [("grid", 16), ("segments", 32)])
def test_planted_regions_are_recovered(regions, count):
    rng = np.random.default_rng(1)
    head = LatentSvm(regions=regions, prior="none", pyramid=False).fit(*planted(80, rng, count)[:2])
    features, labels, blocks = planted(20, rng, count)
    assert (head.scores(features).argmax(axis=1) == labels).all()
    found = np.array([head.figure(photo, label)[:16] for photo, label in zip(features, labels, strict=True)])
    assert (found & blocks).sum() / (found | blocks).sum() > 0.9


@pytest.mark.parametrize("regions", ["grid", "segments"])
def test_the_figure_is_the_models_attention(labelled, tmp_path, regions):
    foveate.Classifier(method="arlsvm", paper=True, words=64, regions=regions).fit(*labelled).save(
        tmp_path / "m"
    )
    model, rng = foveate.load(tmp_path / "m"), np.random.default_rng(5)
    masks = [model.attend(shape_picture(kind, rng)).mask for kind in KINDS * 2]
    assert all(mask.shape == (120, 160) for mask in masks)
    assert sum(not mask.all() for mask in masks) >= 3


def test_segments_take_only_two_labels(labelled):
    with pytest.raises(SettingError, match="two labels"):
        foveate.Classifier(method="arlsvm", regions="segments", labels=3).fit(*labelled)
