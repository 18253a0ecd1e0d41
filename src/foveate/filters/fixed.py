"""Filters that ignore what the photo shows."""

from dataclasses import dataclass

import numpy as np

from foveate.photos.photo import Photo
from foveate.steps.filter import Filter
from foveate.vision.attention import Attention

_DISC_CELLS = 128


@dataclass(frozen=True, kw_only=True)
class Whole(Filter):
    """The whole photo."""

    name = "none"

    def attend(self, photo: Photo) -> Attention:
        return Attention.whole(photo.size)


@dataclass(frozen=True, kw_only=True)
class Centre(Filter):
    """A central disc, stretched with the photo: the control that a filter must beat."""

    name = "centre"
    area: float = 0.45
    """The share of the photo. This is about what AutoBlur keeps."""

    def attend(self, photo: Photo) -> Attention:
        offsets = (np.arange(_DISC_CELLS) + 0.5) / _DISC_CELLS - 0.5
        return Attention(photo.size, np.pi * (offsets**2 + offsets[:, None] ** 2) <= self.area)
