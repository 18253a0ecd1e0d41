"""The one splitter: stratified by class, and never dividing a group."""

from collections.abc import Sequence

import numpy as np

from foveate.arrays import Array
from foveate.repeats.groups import members_of


def stratified_group_split(
    labels: Array, groups: Array, shares: Sequence[float], rng: np.random.Generator
) -> Array:
    """Give each photo the number of a part, so that each class is divided about as `shares` says.

    Groups are assigned largest first, each to the part that most lacks its classes.
    """
    labels = np.unique(labels, return_inverse=True)[1]
    members = members_of(groups)
    order = sorted(rng.permutation(len(members)), key=lambda group: -len(members[group]))
    lacking = np.outer(np.bincount(labels), shares)
    lacking_in_all = lacking.sum(axis=0)
    parts = np.empty(len(labels), int)
    for group in order:
        photos = members[group]
        need = lacking[labels[photos]].sum(axis=0).round(6)
        part = parts[photos] = np.where(need == need.max(), lacking_in_all, -np.inf).argmax()
        np.subtract.at(lacking[:, part], labels[photos], 1)
        lacking_in_all[part] -= len(photos)
    return parts


def folds(labels: Array, groups: Array, count: int, rng: np.random.Generator) -> Array:
    """The cross-validation fold of each photo."""
    return stratified_group_split(labels, groups, [1 / count] * count, rng)


def train_test(
    labels: Array, groups: Array, train_size: float, rng: np.random.Generator, most: int | None = None
) -> tuple[Array, Array]:
    """Indices of training and test photos. Every class gets at least one training photo, and up to `most`."""
    held_out = stratified_group_split(labels, groups, [train_size, 1 - train_size], rng) == 1
    for label in np.unique(labels):
        while most and len(training := groups[(labels == label) & ~held_out]) > most:
            held_out[groups == rng.choice(training)] = True
        if held_out[labels == label].all():
            held_out[groups == rng.choice(groups[labels == label])] = False
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def balanced_sample(labels: Array, count: int, rng: np.random.Generator) -> Array:
    """Sorted indices of up to `count` photos, taken from the classes in turn."""
    classes = [rng.permutation(photos) for photos in members_of(labels)]
    classes = [classes[index] for index in rng.permutation(len(classes))]
    turns = np.concatenate([np.arange(len(photos)) for photos in classes])
    return np.sort(np.concatenate(classes)[np.argsort(turns, kind="stable")[:count]])
