"""Finding near-duplicates of a photo: the same file, or one resized, saved again or mirrored.

A coarse sketch of each photo finds a few candidates in O(n log n). Sketches cannot tell a copy from
another small object on the same background, so each candidate is then compared place by place.
"""

from collections.abc import Iterator, Sequence
from enum import StrEnum

import numpy as np
from PIL import Image

from foveate.arrays import Array, l2_normalize
from foveate.photos.capture import capture_of
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.repeats.alignment import SIDE
from foveate.repeats.groups import connected, first_alike

_SIDE, _FREQUENCIES, _HASHED = 96, 12, 16
# A copy's hash differs in few signs, and only of frequencies too weak to hold this share of its detail.
_HASH_SIGNS, _HASH_SHARE = 32, 0.004
_WAVES = np.cos(np.pi * np.outer(np.arange(_HASHED), np.arange(SIDE) + 0.5) / SIDE)
_LEAF, _TREES, _NEIGHBOURS = 1024, 4, 3
_LEAST_COSINE = 0.93
# In levels of 255: the greatest difference in overall tone, and one that no place is blamed for.
_TONE, _FAINT = 20, 2.0
# A place may differ by this many times what is usual in the pair, for its steepness.
_USUAL_TIMES, _MOST_USUAL = 5.0, 0.35
# It may also differ by these shares of its steepness; the second counts fully for a tiny copy.
_AT_EDGES, _AT_RESIZED_EDGES = 0.1, 0.5
_FLAT = 3.0
# JPEG keeps colour less exactly than brightness.
_CHANNEL_WEIGHTS = np.array([1, 0.5, 0.5], np.float32)[:, None, None]


class Likeness(StrEnum):
    """What is known of photos that look the same. Pixels cannot tell a copy from a still scene shot twice."""

    IDENTICAL = "identical files"
    COPIES = "resized or mirrored copies"
    SIMILAR = "similar frames (separate shots, or one saved again)"


def miniature_of(photo: Photo) -> Array:
    """The photo's brightness at half the size of its thumbnail: small enough to keep for every photo."""

    def compute() -> tuple[Array]:
        return (np.asarray(Image.fromarray(thumbnail_of(photo)[0]).reduce(_SIDE // SIDE)),)

    return photo.remember("miniature", compute)[0]


def sketch_of(photo: Photo) -> Array:
    """The lowest frequencies of the photo's brightness, without the signs that a mirror would change."""
    spectrum = _spectrum(miniature_of(photo))[:_FREQUENCIES, :_FREQUENCIES]
    spectrum[:, 1::2] = np.abs(spectrum[:, 1::2])
    return l2_normalize(spectrum.ravel()[1:]).astype(np.float32)


def perceptual_hash(photo: Photo) -> Array:
    """The signs of 256 low frequencies, which survive resizing and compression."""
    return np.packbits(_spectrum(miniature_of(photo)) > 0)


def is_among(photo: Photo, hashes: Array) -> bool:
    """Whether any of some perceptual hashes is that of the photo, or of a near-duplicate."""
    for spectrum in (_spectrum(miniature_of(photo)[:, ::side]) for side in (1, -1)):
        flipped = hashes ^ np.packbits(spectrum > 0)
        flipped = flipped[np.bitwise_count(flipped.view(np.uint64)).sum(axis=1) <= _HASH_SIGNS]
        detail = (np.abs(spectrum) * np.hypot(*np.indices(spectrum.shape))).ravel()
        if (np.unpackbits(flipped, axis=1) @ detail < _HASH_SHARE * detail.sum()).any():
            return True
    return False


def likeness_of(copies: Sequence[Photo]) -> Likeness:
    """The least that holds between the first of a set of copies and each of the others."""
    first, *others = {photo.digest: photo.twin() for photo in copies}.values()

    def is_edit(other: Photo) -> bool:
        pause = abs(capture_of(first.source).time - capture_of(other.source).time)
        grey, other_grey = miniature_of(first).astype(float), miniature_of(other)
        mirrored = 2 * (grey - other_grey[:, ::-1]).std() < (grey - other_grey).std()
        return bool(mirrored or first.size != other.size) and not pause > 0

    if not others:
        return Likeness.IDENTICAL
    return Likeness.COPIES if all(map(is_edit, others)) else Likeness.SIMILAR


def find_near_duplicates(photos: Sequence[Photo], pool: Pool) -> Array:
    """For each photo, the index of the first that it is a copy of, which may be its own."""
    sketches = np.stack(list(pool.map_photos(sketch_of, photos, "Comparing photos")))
    identical = first_alike(np.array([photo.digest for photo in photos]))
    distinct = np.unique(identical)
    pairs = distinct[
        np.unique(np.concatenate(list(_candidates(sketches[distinct], np.random.default_rng(0)))), axis=0)
    ]

    def compare(pair: Array) -> bool:
        return are_near_duplicates(photos[pair[0]].twin(), photos[pair[1]].twin())

    return connected(len(photos), pairs[np.array(pool.map(compare, pairs), bool)])[identical]


def are_near_duplicates(one: Photo, other: Photo) -> bool:
    """Whether two photos differ nowhere by much more than they do everywhere.

    Resampling and compression leave differences all over, most of all at edges. An object leaves
    a difference in one place.
    """
    first, second = (thumbnail_of(photo) * _CHANNEL_WEIGHTS for photo in (one, other))
    difference = min(first - second, first - second[..., ::-1], key=lambda each: each[0].var())
    second, tone = first - difference, np.median(difference[:, ::4, ::4], axis=(1, 2), keepdims=True)
    if (np.abs(tone) > _TONE * _CHANNEL_WEIGHTS).any():
        return False
    found = np.abs(_smoothed(difference - tone)).max(axis=0)
    steepness = _FLAT + np.minimum(_steepness(first), _steepness(second))
    usual = np.quantile((found / steepness)[::2, ::2], 0.8)
    resized = min(1, _SIDE / min(*one.size, *other.size)) if one.size != other.size else 0
    allowed = _FAINT + (_AT_EDGES + _AT_RESIZED_EDGES * resized + _USUAL_TIMES * usual) * steepness
    return bool(usual < _MOST_USUAL and (found <= allowed).all())


def thumbnail_of(photo: Photo) -> Array:
    """Brightness and two planes of colour."""

    def compute() -> tuple[Array]:
        image = Image.fromarray(photo.read((_SIDE, _SIDE))).convert("YCbCr")
        return (np.ascontiguousarray(np.asarray(image).transpose(2, 0, 1)),)

    return photo.remember("thumbnail", compute)[0]


def _spectrum(miniature: Array) -> Array:
    return (_WAVES @ miniature @ _WAVES.T).round(3)


def _smoothed(planes: Array) -> Array:
    """A 3 x 3 binomial blur, without the border."""
    planes = planes[:, :-2] + 2 * planes[:, 1:-1] + planes[:, 2:]
    return (planes[..., :-2] + 2 * planes[..., 1:-1] + planes[..., 2:]) / 16


def _steepness(planes: Array) -> Array:
    """The range of values in each 3 x 3 window."""
    extremes = []
    for pick in (np.maximum, np.minimum):
        rows = pick(pick(planes[:, :-2], planes[:, 1:-1]), planes[:, 2:])
        extremes.append(pick(pick(rows[..., :-2], rows[..., 1:-1]), rows[..., 2:]))
    return (extremes[0] - extremes[1]).max(axis=0)


def _candidates(sketches: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Pairs of near neighbours within the leaves of random projection trees."""
    parts = [np.arange(len(sketches))] * (_TREES if len(sketches) > _LEAF else 1)
    while parts:
        members = parts.pop()
        vectors = sketches[members]
        if len(members) > _LEAF:
            one, other = vectors[rng.choice(len(members), 2, replace=False)]
            parts += np.array_split(members[np.argsort(vectors @ (one - other), kind="stable")], 2)
            continue
        cosines = vectors.astype(float) @ vectors.T.astype(float)
        np.fill_diagonal(cosines, -1)
        rows = np.flatnonzero(cosines.max(axis=1) > _LEAST_COSINE)
        nearest = np.argsort(-cosines[rows], axis=1)[:, :_NEIGHBOURS]
        pairs = np.column_stack([rows.repeat(nearest.shape[1]), nearest.ravel()])
        yield np.sort(members[pairs[cosines[tuple(pairs.T)] > _LEAST_COSINE]], axis=1)
