"""What a user may ask for, in the library and on the command line alike."""

import math
import os
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, TypeVar

from foveate.errors import SettingError
from foveate.networks.backbones import DEFAULT_BACKBONE
from foveate.networks.runtime import PRECISIONS
from foveate.papers.fidalgo.signature import MAX_SIGMA
from foveate.steps.base import Step
from foveate.training.own import Attends, Encodes

AnyStep = TypeVar("AnyStep", bound=Step)

# The type, the least and the greatest value of each setting that is a number.
_NUMBERS: dict[str, tuple[type, float, float]] = {
    "sigma": (float, 0.001, MAX_SIGMA),
    "area": (float, 0.001, math.pi / 4),
    "tokens": (int, 4, 2048),
    "first_look": (int, 4, 1024),
    "gaussians": (int, 1, 256),
    "words": (int, 2, 8192),
    "step": (int, 2, 64),
    "size": (int, 1, 64),
    "blur": (float, 0, 1),
    "patch": (int, 4, 128),
    "sparsity": (float, 0.01, 1),
    "spatial_bandwidth": (float, 1, 200),
    "range_bandwidth": (float, 0.1, 100),
    "min_size": (int, 0, 10**6),
    "grid": (int, 1, 6),
    "labels": (int, 1, 4),
    "rounds": (int, 1, 50),
    "shrinkage": (float, 1e-3, 1e9),
    "C": (float, 1e-6, 1e6),
}
_CHOICES: dict[str, tuple[Any, ...]] = {
    "precision": PRECISIONS,
    "histogram": ("hellinger", "l2"),
    "regions": ("grid", "segments"),
    "prior": ("contrast", "mean", "none"),
    "pairwise": (True, False),
    "pyramid": (True, False),
}
SETTINGS = (*_NUMBERS, *_CHOICES)


@dataclass(eq=False, repr=False)
class Options:
    """A setting left at None takes the default of each step that has it."""

    method: str | Encodes = "auto"
    filter: str | Attends = "auto"
    sigma: float | None = None
    backbone: str | os.PathLike[str] = DEFAULT_BACKBONE
    paper: bool = False
    precision: str | None = None
    tokens: int | None = None
    first_look: int | None = None
    area: float | None = None
    gaussians: int | None = None
    words: int | None = None
    step: int | None = None
    size: int | None = None
    blur: float | None = None
    histogram: str | None = None
    patch: int | None = None
    sparsity: float | None = None
    spatial_bandwidth: float | None = None
    range_bandwidth: float | None = None
    min_size: int | None = None
    shrinkage: float | None = None
    C: float | None = None
    regions: str | None = None
    grid: int | None = None
    labels: int | None = None
    pairwise: bool | None = None
    prior: str | None = None
    pyramid: bool | None = None
    rounds: int | None = None


def given_settings(options: Options) -> dict[str, Any]:
    """The settings that are not None, checked and as plain Python values."""
    given = {name: getattr(options, name) for name in SETTINGS if getattr(options, name) is not None}
    for name in given.keys() & _CHOICES.keys():
        choices = _CHOICES[name]
        if given[name] not in choices:
            raise SettingError(
                f"{name} must be {' or '.join(map(str, choices)).lower()}, not {given[name]!r}"
            )
        given[name] = choices[choices.index(given[name])]
    for name in given.keys() & _NUMBERS.keys():
        (kind, low, high), value = _NUMBERS[name], given[name]
        is_number = isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)
        if not (is_number and low <= given[name] <= high):
            number = "a whole number" if kind is int else "a number"
            raise SettingError(f"{name} must be {number} from {low:g} to {high:g}, not {value!r}")
        given[name] = kind(value)
    return given


def configured(kind: type[AnyStep], settings: dict[str, Any]) -> AnyStep:
    """A step with those of the settings that it has."""
    return kind(**{f.name: settings[f.name] for f in fields(kind) if f.name in settings})
