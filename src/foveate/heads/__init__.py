"""Deciding: class scores, their calibration, and whether a photo is of any class at all."""

from foveate.heads.linear import Discriminant
from foveate.heads.svm import Svm
from foveate.papers.fidalgo.pairwise_svm import PairwiseSvm
from foveate.papers.zhou.latent_svm import LatentSvm
from foveate.steps.head import Head

HEADS: dict[str, type[Head]] = {kind.name: kind for kind in (Discriminant, Svm, PairwiseSvm, LatentSvm)}
