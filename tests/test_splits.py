import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foveate.datasets.splits import balanced_sample, folds, train_test
from foveate.repeats.groups import join_groups

class_sizes = st.lists(st.integers(1, 30), min_size=2, max_size=8)
seeds = st.integers(0, 1000)


def labels_of(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


@given(class_sizes, st.floats(0.1, 0.9), seeds)
def test_each_class_is_split_in_proportion(sizes, share, seed):
    labels = labels_of(sizes)
    train, test = train_test(labels, np.arange(len(labels)), share, np.random.default_rng(seed))
    assert sorted([*train, *test]) == list(range(len(labels)))
    assert (np.abs(np.bincount(labels[train]) - share * np.array(sizes)) < 1).all()


@given(class_sizes, seeds)
def test_groups_are_never_divided_and_every_class_is_trained(sizes, seed):
    labels, rng = labels_of(sizes), np.random.default_rng(seed)
    groups = rng.integers(len(labels) // 2 + 1, size=len(labels))
    train, test = train_test(labels, groups, 0.75, rng)
    assert not set(groups[train]) & set(groups[test])
    assert set(labels[train]) == set(labels)
    assert len(set(zip(groups, folds(labels, groups, 5, rng), strict=True))) == len(set(groups))


@given(class_sizes, seeds)
def test_folds_are_even_within_each_class(sizes, seed):
    labels = labels_of(sizes)
    fold = folds(labels, np.arange(len(labels)), 5, np.random.default_rng(seed))
    assert all(np.ptp(np.bincount(fold[labels == label], minlength=5)) <= 1 for label in range(len(sizes)))


def test_a_sample_favours_rare_classes_and_leaves_none_out():
    rng = np.random.default_rng(0)
    labels = labels_of([500, 5])
    assert np.bincount(labels[balanced_sample(labels, 40, rng)]).tolist() == [35, 5]
    labels = labels_of([20] * 100)
    assert np.unique(labels[balanced_sample(labels, 300, rng)], return_counts=True)[1].tolist() == [3] * 100


def test_groups_join_through_other_photos():
    assert join_groups(np.array(list("aabbcd")), np.array([0, 1, 1, 2, 2, 3])).tolist() == [0, 0, 0, 0, 0, 5]
