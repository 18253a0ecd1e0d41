"""Filters from the image signature; Fidalgo et al., section 2."""

import math
from dataclasses import dataclass

from foveate.arrays import Array
from foveate.papers.fidalgo.autoblur import Salient, choose_sigma
from foveate.papers.fidalgo.signature import DEFAULT_SIGMA, signature_energy
from foveate.photos.images import LARGE_PIXELS
from foveate.photos.photo import Photo
from foveate.steps.filter import Filter

_PIXELS_OF_LARGE = 120_000


def energy_of(photo: Photo) -> Array:
    """The photo's signature energy, which every blur shares."""

    def compute() -> tuple[Array]:
        large = math.prod(photo.size) > LARGE_PIXELS
        return (signature_energy(photo.read(photo.size_within(_PIXELS_OF_LARGE) if large else None)),)

    return photo.remember("signature", compute)[0]


@dataclass(frozen=True, kw_only=True)
class Signature(Filter):
    """What is salient at one fixed blur (section 2.2)."""

    name = "signature"
    sigma: float = DEFAULT_SIGMA

    def attend(self, photo: Photo) -> Salient:
        return Salient(photo.size, energy_of(photo), self.sigma)


@dataclass(frozen=True, kw_only=True)
class AutoBlur(Filter):
    """What is salient at a blur chosen for each photo (section 2.3)."""

    name = "autoblur"

    def attend(self, photo: Photo) -> Salient:
        energy = energy_of(photo)
        return Salient(photo.size, energy, choose_sigma(energy))
