"""Finding repeat shots by their capture times."""

from collections.abc import Sequence

import numpy as np

from foveate.arrays import Array
from foveate.photos.capture import Capture
from foveate.repeats.groups import members_of

_GAP_SECONDS, _LONG_BURST = 60, 10
# A chain that lasts longer than this, and holds more than this share of a class, is a sitting.
_SITTING_SECONDS, _SITTING_SHARE = 120, 1 / 3


def find_bursts(captures: Sequence[Capture], labels: Array, *, cut_sittings: bool) -> Array:
    """A group for each photo: those of one camera that follow each other within a minute share one.

    Someone who photographs one thing after another makes a single long chain, which would leave nothing
    to validate on. With `cut_sittings`, such a chain is cut at its longest pauses. If one that cannot
    be cut holds most of the photos, the clock was stuck, and it is no group.
    """
    times, cameras = map(np.array, zip(*captures, strict=True))
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    groups, chains = np.arange(len(times)), []
    for members in members_of(cameras):
        members = members[~np.isnan(times[members])]
        members = members[np.argsort(times[members], kind="stable")]
        chains += np.split(members, 1 + np.flatnonzero(np.diff(times[members]) > _GAP_SECONDS))
    while chains:
        if len(chain := chains.pop()) < 2:
            continue
        pauses, (classes, counts) = np.diff(times[chain]), np.unique(labels[chain], return_counts=True)
        if (
            cut_sittings
            and pauses.sum() > _SITTING_SECONDS
            and (counts / sizes[classes]).max() > _SITTING_SHARE
        ):
            central = np.minimum(np.arange(len(pauses)), np.arange(len(pauses))[::-1])
            chains += np.split(chain, [1 + np.lexsort([central, pauses])[-1]])
        elif not (cut_sittings and len(classes) > 1 and len(chain) > max(_LONG_BURST, len(times) / 2)):
            groups[chain] = chain.min()
    return groups
