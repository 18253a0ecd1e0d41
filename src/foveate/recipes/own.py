"""A user's own filter or encoder: any object with one method."""

import copy
import uuid
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, runtime_checkable

from foveate.arrays import Array
from foveate.data.examples import Examples
from foveate.data.photo import Photo
from foveate.data.run import Run
from foveate.encoders.base import Attend, Encoder
from foveate.filters.base import Filter
from foveate.steps import Step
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
class _Own(Step):
    name = "own"
    inner: Any = field(compare=False)
    # Nothing tells us what the object's results depend on, so no two runs share its stored work.
    identity: str = field(default_factory=lambda: uuid.uuid4().hex)

    def settings(self) -> dict[str, Any]:
        return {"identity": self.identity}

    def _fitted(self, examples: Examples) -> Self:
        if not hasattr(self.inner, "fit"):
            return self
        inner = copy.deepcopy(self.inner)
        inner.fit(examples.photos, examples.labels)
        return type(self)(inner=inner)


class OwnFilter(_Own, Filter):
    def fit(self, examples: Examples, run: Run) -> Self:
        return self._fitted(examples)

    def attend(self, photo: Photo) -> Attention:
        return self.inner.attend(photo)


class OwnEncoder(_Own, Encoder):
    stores_features = False

    def fit(self, examples: Examples, attend: Attend, run: Run) -> Self:
        return self._fitted(examples)

    def encode(self, photo: Photo, attention: Attention) -> Array:
        return self.inner.encode(photo, attention)
