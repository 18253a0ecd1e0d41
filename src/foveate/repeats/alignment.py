"""How well two photos match once one is turned, mirrored, shifted and scaled to fit the other.

A coarse search over poses finds where to start, and inverse compositional Lucas-Kanade steps refine an
affine warp. Both work on brightness with its local contrast evened out, so exposure and colour count
for nothing. Points run from -1 to 1 across a photo.
"""

from itertools import product

import numpy as np

from foveate.arrays import Array, l2_normalize

SIDE = 48

# In pixels: the blurs whose difference is a band of detail, and the reach of its local contrast.
_COARSE_BAND, _FINE_BAND = (1.6, 5, 8), (0.6, 2, 4)
# Detail of less than this many grey levels is not amplified.
_FAINT = 0.5
_STEPS, _OVERSHOOT = 4, 1.3
_RIM = 0.6
_PAIRS_AT_ONCE = 64


def _disc(across: int, radius: float) -> Array:
    """Homogeneous grid points within a disc, which no turn moves out of the photo."""
    x, y = np.meshgrid(*[np.linspace(-radius, radius, across)] * 2)
    return np.stack([x, y, np.ones_like(x)])[:, np.hypot(x, y) <= 1.05 * radius].astype(np.float32)


def _pose(degrees: float, mirror: int, scale: float = 1, x: float = 0, y: float = 0) -> Array:
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    return np.array([[mirror * cos, -sin, x], [mirror * sin, cos, y], [0, 0, 1]], np.float32)


_SEARCHED, _REFINED = _disc(10, 0.62), (_disc(16, 0.75), _disc(30, 0.85))
_TURNS = np.stack([_pose(a + b, m) for a, b, m in product((0, 90, 180, 270), (0, -15, 15), (1, -1))])
_OFFSETS = (0, -0.11, 0.11, -0.22, 0.22)
_SHIFTS = np.stack([_pose(0, 1, *move) for move in product((1, 0.83, 1.2), _OFFSETS, _OFFSETS)])


class Aligner:
    """Compares pairs among (n, SIDE, SIDE) grey photos. Every score is a correlation."""

    def __init__(self, brightness: Array) -> None:
        self._bands = [_band(brightness.astype(np.float32), *band) for band in (_COARSE_BAND, _FINE_BAND)]
        self._turned, self._shifted = (self._posed(poses) for poses in (_TURNS, _SHIFTS))

    def unshifted(self, photo: int) -> Array:
        """A rough score against every photo, for which only turns and mirrors are tried."""
        return (self._turned[photo] @ self._shifted[:, 0].T).max(axis=0)

    def search(self, photo: int, others: Array) -> tuple[Array, Array]:
        """The coarse score against each of some others, and the warp that gave it."""
        scores = (self._shifted[others] @ self._turned[photo].T).reshape(-1, len(_SHIFTS) * len(_TURNS))
        shift, turn = np.divmod(scores.argmax(axis=1), len(_TURNS))
        return scores.max(axis=1), _SHIFTS[shift] @ _TURNS[turn].swapaxes(1, 2)

    def refine(self, pairs: Array, warps: Array) -> Array:
        """The fine score of each pair of photos, starting from the warps of `search`."""
        starts = range(0, len(pairs), _PAIRS_AT_ONCE)
        parts = (self._refine(pairs[s : s + _PAIRS_AT_ONCE], warps[s : s + _PAIRS_AT_ONCE]) for s in starts)
        return np.concatenate([np.empty(0), *parts])

    def _posed(self, poses: Array) -> Array:
        x, y = np.rint(_pixels(poses @ _SEARCHED)).astype(int).swapaxes(0, 1)
        return _standard(self._bands[0].reshape(-1, SIDE**2).take(y * SIDE + x, axis=1))

    def _refine(self, pairs: Array, warps: Array) -> Array:
        for band, grid in zip(self._bands, _REFINED, strict=True):
            x, y = whole = np.rint(_pixels(grid)).astype(int)
            points = np.vstack([(whole + 0.5) * 2 / SIDE - 1, grid[2]]).astype(np.float32)
            first = band[pairs[:, 0]]
            template = first[:, y, x]
            slopes = np.stack(
                [first[:, y, x + 1] - first[:, y, x - 1], first[:, y + 1, x] - first[:, y - 1, x]], 1
            )
            jacobian = (slopes[:, :, None] * points * (SIDE / 4)).reshape(len(pairs), 6, -1)
            solver = (
                np.linalg.inv(jacobian @ jacobian.swapaxes(1, 2) + np.eye(6, dtype=np.float32)) @ jacobian
            )
            for _ in range(_STEPS):
                error = _interpolated(band, pairs[:, 1], warps @ points) - template
                warps = warps - _OVERSHOOT * warps[..., :2] @ (solver @ error[..., None]).reshape(-1, 2, 3)
        landed = warps @ points
        found = _interpolated(band, pairs[:, 1], landed)
        # The same kind of thing on another background matches in the middle, and is contradicted at the rim.
        rim = (np.hypot(*points[:2]) > _RIM) & (np.abs(landed[:, :2]).max(axis=1) < 1)
        contradiction = ((found - template) ** 2 * rim).sum(axis=1) / np.maximum(rim.sum(axis=1), 1)
        return np.minimum((_standard(template) * _standard(found)).sum(axis=1), 1 - contradiction)


def _band(brightness: Array, inner: float, outer: float, around: float) -> Array:
    def blurred(planes: Array, sigma: float) -> Array:
        weights = np.exp(-0.5 * ((np.arange(SIDE)[:, None] - np.arange(SIDE)) / sigma) ** 2)
        weights = (weights / weights.sum(axis=1, keepdims=True)).round(8).astype(np.float32)
        return weights @ planes @ weights.T

    band = blurred(brightness, inner) - blurred(brightness, outer)
    return band / (np.sqrt(blurred(band**2, around)) + _FAINT)


def _pixels(points: Array) -> Array:
    return ((points[..., :2, :] + 1) * (SIDE / 2) - 0.5).clip(0, SIDE - 1.001)


def _standard(values: Array) -> Array:
    return l2_normalize(values - values.mean(axis=-1, keepdims=True))


def _interpolated(planes: Array, photos: Array, points: Array) -> Array:
    across, down = _pixels(points).swapaxes(0, 1)
    x, y = np.floor(across), np.floor(down)
    index = photos[:, None] * SIDE**2 + (y * SIDE + x).astype(int)
    a, b, c, d = (planes.take(index + offset) for offset in (0, 1, SIDE, SIDE + 1))
    top, bottom = a + (b - a) * (across - x), c + (d - c) * (across - x)
    return top + (bottom - top) * (down - y)
