"""Deciding: class scores, their calibration, and whether a photo is of any class at all."""

from foveate.heads.base import Head
from foveate.heads.latent.head import LatentSvm
from foveate.heads.linear import Discriminant
from foveate.heads.svm import PairwiseSvm, Svm

HEADS: dict[str, type[Head]] = {kind.name: kind for kind in (Discriminant, Svm, PairwiseSvm, LatentSvm)}
