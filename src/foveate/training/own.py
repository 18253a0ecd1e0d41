"""A user's own filter or encoder: any object with one method."""

import copy
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, runtime_checkable

from foveate.arrays import Array
from foveate.photos.photo import Photo
from foveate.steps.base import ViewStep
from foveate.steps.encoder import Encoder
from foveate.steps.filter import Filter
from foveate.vision.attention import Attention


@runtime_checkable
class Attends(Protocol):
    """A filter. It may also have `fit(photos, labels)`."""

    def attend(self, photo: Photo) -> Attention: ...


@runtime_checkable
class Encodes(Protocol):
    """An encoder. It may also have `fit(photos, labels)`."""

    def encode(self, photo: Photo, attention: Attention) -> Array: ...


@dataclass(frozen=True, kw_only=True)
class _Own(ViewStep):
    name = "own"
    inner: Any = field(compare=False)
    # Nothing tells us what the object's results depend on, so no two runs share its stored work.
    identity: str = field(default_factory=lambda: uuid.uuid4().hex)

    def settings(self) -> dict[str, Any]:
        return {"identity": self.identity}

    @property
    def uses_labels(self) -> bool:
        return hasattr(self.inner, "fit")

    def fit(self, photos: Sequence[Photo], labels: Array) -> Self:
        inner = copy.deepcopy(self.inner)
        inner.fit(photos, labels)
        return type(self)(inner=inner)


class OwnFilter(_Own, Filter):
    def attend(self, photo: Photo) -> Attention:
        return self.inner.attend(photo)


class OwnEncoder(_Own, Encoder):
    caches_features = False

    def encode(self, photo: Photo, attention: Attention) -> Array:
        return self.inner.encode(photo, attention)
