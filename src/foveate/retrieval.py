"""Searching a folder by words or by example."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from platformdirs import user_cache_path

from foveate.arrays import l2_normalize
from foveate.errors import InputError, SettingError, warn
from foveate.features.files import embed_files
from foveate.networks.backbones import TEXT_BACKBONE, find_backbone
from foveate.networks.runtime import PRECISIONS
from foveate.networks.text import embed_text
from foveate.photos.inputs import InputPhotos
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool, Progress
from foveate.photos.sources import Source
from foveate.runtime.blas import serial_blas
from foveate.runtime.cache import Cache
from foveate.runtime.files import prepare_folder
from foveate.training.methods import make_view
from foveate.training.options import Options

# SigLIP learned from captions, so a bare noun is also put as one.
_PHRASINGS = ("{}", "a photo of {}.")


class Match(NamedTuple):
    path: str
    score: float
    """A cosine. It ranks the photos of one search, and is no probability."""


def search(
    photos: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    words: str | None = None,
    *,
    like: Source | None = None,
    top: int = 10,
    backbone: str | os.PathLike[str] = TEXT_BACKBONE,
    n_jobs: int | None = None,
    cache: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> list[Match]:
    """The `top` photos that best match some `words`, or that are most `like` a photo, best first.

    `photos` is a folder, or a list of folders and files. Those that cannot be read are left out with a
    warning. Their features are kept in `cache`, which by default is in the user's cache folder.
    """
    if (words is None) == (like is None):
        raise SettingError("search by words or by a photo to be like; give one of the two")
    if words is not None and not (isinstance(words, str) and words.strip()):
        raise SettingError(f"there are no words to search by in {words!r}")
    if not isinstance(top, int | np.integer) or top < 1:
        raise SettingError(f"top must be a whole number from 1 up, not {top!r}")
    view = make_view(Options(method="deep", filter="none", backbone=backbone))
    names = [photos] if isinstance(photos, str | os.PathLike) else list(photos)
    if not all(isinstance(name, str | os.PathLike) for name in names):
        raise InputError("search takes paths of folders and files; for photos in memory, use Embedder")
    inputs = InputPhotos([os.fspath(name) for name in names])
    folder = _own_folder() if cache is None else Path(cache)
    if like is None:
        phrases = [phrasing.format(str(words).strip()) for phrasing in _PHRASINGS]
        query = embed_text(find_backbone(backbone), PRECISIONS[0], phrases).mean(axis=0)
    else:
        query = view.features(Photo(like, Cache.for_one_pass(folder)))
    paths, features = embed_files(view, inputs, Pool(n_jobs, progress), folder)
    with serial_blas():
        scores = features @ l2_normalize(query)
    return [Match(paths[row], float(scores[row])) for row in np.argsort(-scores, kind="stable")[:top]]


def _own_folder() -> Path | None:
    """Features tell what photos show, so only their user may read them. Without a home, none are kept."""
    folder = user_cache_path("foveate", appauthor=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        prepare_folder(folder)
    except (OSError, InputError):
        warn(f"cannot write in {folder}, so the next search starts anew; give a cache folder")
        return None
    return folder
