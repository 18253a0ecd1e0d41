import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score
from sklearn.svm import SVC, LinearSVC

from foveate.arrays import softmax
from foveate.evaluation.metrics import Outcome, average_precision
from foveate.heads.calibration import Calibration, view_weights
from foveate.heads.linear import Discriminant
from foveate.heads.out_of_distribution import OutOfDistribution
from foveate.heads.svm import Svm
from foveate.heads.validation import Folds
from foveate.papers.fidalgo.pairwise_svm import PairwiseSvm


def blobs(count, width, classes, seed=0, spread=1.0):
    rng, labels = np.random.default_rng(seed), np.arange(count) % classes
    return (rng.normal(size=(classes, width))[labels] + spread * rng.normal(size=(count, width))).astype(
        "f"
    ), labels


@given(st.integers(8, 60), st.integers(2, 60), st.integers(2, 4), st.integers(0, 99))
def test_the_discriminant_ranks_classes_by_mahalanobis_distance(count, width, classes, seed):
    features, labels = blobs(count, width, classes, seed)
    means = np.stack([features[labels == label].mean(axis=0) for label in range(classes)])
    scatter = (features - means[labels]).T @ (features - means[labels])
    precision = np.linalg.inv(scatter + 5 * np.trace(scatter) / (count - classes) / width * np.eye(width))
    offsets = features[:, None] - means
    expected = -np.einsum("nkd,de,nke->nk", offsets, precision, offsets)
    found = Discriminant(shrinkage=5).fit(features, labels).scores(features)
    assert np.corrcoef(np.diff(found).ravel(), np.diff(expected).ravel())[0, 1] > 0.9999


def test_identical_features_give_finite_scores():
    features = np.ones((4, 6), "f")
    assert np.isfinite(Discriminant().fit(features, np.array([0, 0, 1, 1])).scores(features)).all()


@pytest.mark.parametrize("classes", [2, 5])
def test_pairwise_votes_equal_scikit_learns(classes):
    features, labels = blobs(200, 12, classes, spread=0.8)
    scores = PairwiseSvm().fit(features[:100], labels[:100]).scores(features[100:])
    svm = SVC(kernel="linear", class_weight="balanced").fit(features[:100], labels[:100])
    ranked = np.sort(scores, axis=1) * classes / 2
    untied = ranked[:, -1] - ranked[:, -2] > 0.75
    assert untied.mean() > 0.9 and (scores.argmax(axis=1) == svm.predict(features[100:]))[untied].all()


@pytest.mark.parametrize(("count", "width", "classes"), [(40, 200, 4), (200, 20, 3), (30, 30, 2)])
def test_the_svm_equals_liblinears(count, width, classes):
    features, labels = blobs(count + 50, width, classes, spread=3)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    found = Svm(C=2).fit(features[:count], labels[:count]).scores(features[count:])
    reference = LinearSVC(C=2, intercept_scaling=100, tol=1e-8, dual=False).fit(
        features[:count], labels[:count]
    )
    expected = reference.decision_function(features[count:]).reshape(50, -1)
    np.testing.assert_allclose(found[:, -expected.shape[1] :], expected, atol=0.03)


def test_held_out_scores_know_nothing_of_a_photo_or_its_group():
    rng = np.random.default_rng(0)
    features, labels = np.repeat(rng.normal(size=(150, 300)), 2, axis=0), np.repeat(np.arange(150) % 2, 2)
    folds = Folds(labels, np.arange(300) // 2, rng)
    assert (folds.scores(Discriminant(), features, 2).argmax(axis=1) == folds.truth).mean() < 0.62


def test_weights_recover_the_temperature_and_silence_a_useless_view():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2, 3000, 4))
    truth = np.array([rng.choice(4, p=p) for p in softmax(2.5 * scores[0])])
    np.testing.assert_allclose(view_weights(scores, truth), [2.5, 0], atol=0.2)


def test_familiarity_marks_strangers_and_few_others():
    features, labels = blobs(1200, 40, 3, spread=0.5)
    fitted = OutOfDistribution().fit(features[:600], labels[:600], np.arange(600))
    assert np.mean([fitted.is_outlier(row) for row in features[600:]]) < 0.05
    assert all(fitted.is_outlier(row) for row in blobs(50, 40, 5, seed=1)[0])


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), min_size=1))
def test_average_precision_equals_scikit_learns_even_with_ties(rows):
    positive, scores = map(np.array, zip((True, 2), *rows, strict=True))
    assert average_precision(positive, scores) == pytest.approx(average_precision_score(positive, scores))


def test_classes_match_by_name_and_an_unknown_one_is_wrong():
    scores = np.array([[0, 1], [0, 1], [1, 0]])
    outcome = Outcome(np.array(["10", "2"]), scores, np.array(["2", "2", "3"]), scores.argmax(axis=1))
    assert (outcome.accuracy(), outcome.balanced_accuracy()) == (2 / 3, 0.5)


def test_confidence_matches_accuracy_despite_hopeless_photos():
    rng = np.random.default_rng(0)
    truth = rng.integers(10, size=6000)
    scores = rng.normal(size=(6000, 10)) + np.eye(10)[truth] * np.where(rng.random((6000, 1)) < 0.1, -3, 3)
    folds = Folds(truth[:3000], np.arange(3000), np.random.default_rng(0))
    found = Calibration().fit(scores[:3000], folds).probabilities(scores[3000:])
    assert found.max(axis=1).mean() == pytest.approx((found.argmax(axis=1) == truth[3000:]).mean(), abs=0.04)
