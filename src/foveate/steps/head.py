"""What a head is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from foveate.arrays import Array
from foveate.steps.base import Step


@dataclass(frozen=True, kw_only=True)
class Head(Step, ABC):
    """Turns features into a score for each class."""

    @abstractmethod
    def fit(self, features: Array, labels: Array) -> Self:
        """Learn from (n, d) features and labels 0 to k - 1, all of which occur."""

    @abstractmethod
    def scores(self, features: Array) -> Array:
        """Scores of shape (n, k). A typical training photo's own class should lead by about one."""


@dataclass(frozen=True, kw_only=True)
class Linear(Head):
    """A head that learns `weights` and a `bias`."""

    def scores(self, features: Array) -> Array:
        return features @ self.learned["weights"] + self.learned["bias"]
