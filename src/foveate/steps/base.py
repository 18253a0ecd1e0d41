"""What filters, encoders and heads have in common."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

from foveate.arrays import Array
from foveate.networks.backbones import Backbone
from foveate.networks.runtime import PRECISIONS, graph_key, open_network
from foveate.photos.photo import Photo


@dataclass(frozen=True, kw_only=True)
class Step:
    """Settings, which are the fields, and the arrays learned from training photos.

    A step never changes: fitting gives a new one. That is all a model file needs to save it,
    and what makes it safe to share between threads and to use as a key for cached work.
    """

    name: ClassVar[str]
    learned: dict[str, Array] = field(default_factory=dict, repr=False, compare=False)

    def __init_subclass__(cls) -> None:
        """`dataclass` would give each subclass an equality that ignores what was learned."""
        cls.__eq__, cls.__hash__ = Step.__eq__, Step.__hash__  # type: ignore[method-assign]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other._digest == self._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def prepare(self) -> None:
        """Fetch and open any network now, so that one thread does it and Ctrl-C can stop it."""
        if self.network:
            open_network(*self.network)

    def having_learned(self, **arrays: Array) -> Self:
        return replace(self, learned=arrays)

    def settings(self) -> dict[str, Any]:
        """Every setting, as JSON values."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "learned"}
        return {name: asdict(v) if isinstance(v, Backbone) else v for name, v in values.items()}

    @classmethod
    def restore(cls, settings: dict[str, Any], learned: dict[str, Array]) -> Self:
        """The opposite of `settings`."""
        if "backbone" in settings:
            settings = settings | {"backbone": Backbone(**settings["backbone"])}
        return cls(**settings, learned=learned)

    @property
    def key(self) -> str:
        """Names everything that affects this step's results on this machine."""
        return f"{self._digest} {graph_key(*self.network)}" if self.network else self._digest

    @property
    def network(self) -> tuple[Backbone, str] | None:
        """The backbone that this step runs, if any, and its precision."""
        backbone = getattr(self, "backbone", None)
        precision = getattr(self, "precision", PRECISIONS[0])
        return (backbone, precision) if isinstance(backbone, Backbone) else None

    @cached_property
    def _digest(self) -> str:
        described = [self.name, self.settings(), {n: (a.dtype.str, a.shape) for n, a in self.learned.items()}]
        digest = hashlib.sha256(json.dumps(described, sort_keys=True, default=repr).encode())
        for name in sorted(self.learned):
            digest.update(self.learned[name].tobytes())
        return digest.hexdigest()


@dataclass(frozen=True, kw_only=True)
class ViewStep(Step):
    """A filter or an encoder."""

    def fit(self, photos: Sequence[Photo], labels: Array) -> Self:
        """Learn from labelled photos. A step that overrides this is refitted in each validation fold."""
        return self

    @property
    def uses_labels(self) -> bool:
        return type(self).fit is not ViewStep.fit
