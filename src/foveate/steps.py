"""What filters, encoders and heads have in common."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

from foveate.arrays import Array
from foveate.networks.backbones import Backbone
from foveate.networks.runtime import PRECISIONS, open_network


@dataclass(frozen=True, kw_only=True)
class Step:
    """Settings, which are the fields, and the arrays learned from training photos.

    A step never changes: fitting gives a new one. That is all a model file needs to save it,
    and what makes it safe to share between threads and to use as a key for stored work.
    """

    name: ClassVar[str]
    learned: dict[str, Array] = field(default_factory=dict, repr=False, compare=False)

    def prepare(self) -> None:
        """Fetch and open any network now, so that one thread does it and Ctrl-C can stop it."""
        if backbone := getattr(self, "backbone", None):
            open_network(backbone, getattr(self, "precision", PRECISIONS[0]))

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

    @cached_property
    def key(self) -> str:
        """A hash of everything that affects this step's results."""
        digest = hashlib.sha256(json.dumps([self.name, self.settings()], sort_keys=True).encode())
        for name in sorted(self.learned):
            digest.update(self.learned[name].tobytes())
        return digest.hexdigest()
