"""foveate finds the object, ignores the background, classifies what is left, and shows where it looked."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foveate.classifier import Classifier as Classifier
    from foveate.classifier import load as load
    from foveate.embedder import Embedder as Embedder
    from foveate.errors import FoveateError as FoveateError
    from foveate.papers.fidalgo.autoblur import auto_blur as auto_blur
    from foveate.papers.fidalgo.signature import image_signature as image_signature
    from foveate.papers.shared.mean_shift import mean_shift as mean_shift
    from foveate.photos.images import read_image as read_image
    from foveate.photos.photo import Photo as Photo
    from foveate.retrieval import search as search
    from foveate.vision.attention import Attention as Attention
    from foveate.vision.sift import dense_sift as dense_sift

__version__ = "0.3.0"

# Both libraries read these once, when they are first imported. foveate's only request is for weights.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Each name is imported when it is first used, so that the command starts at once.
_HOMES = {
    "Attention": "vision.attention",
    "Classifier": "classifier",
    "Embedder": "embedder",
    "search": "retrieval",
    "FoveateError": "errors",
    "Photo": "photos.photo",
    "auto_blur": "papers.fidalgo.autoblur",
    "dense_sift": "vision.sift",
    "image_signature": "papers.fidalgo.signature",
    "mean_shift": "papers.shared.mean_shift",
    "load": "classifier",
    "read_image": "photos.images",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'foveate' has no attribute {name!r}")
    return getattr(import_module(f"foveate.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
