"""Single photos that deserve a person's look: mistakes, and labels that are likely wrong."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foveate.evaluation.protocol import Trial
from foveate.models.model import Model
from foveate.photos.photo import Photo

# A label is doubted if another class is at least this probable, and this many times as probable.
_SURE, _TIMES_AS_PROBABLE = 0.7, 10


class Case(NamedTuple):
    """One answer for a photo, from a model that did not learn from it."""

    photo: Photo
    label: str
    answer: str
    confidence: float
    belief: float
    """The probability of the given label."""
    model: Model

    @property
    def doubted(self) -> bool:
        return self.belief > 0 and self.confidence >= max(_SURE, _TIMES_AS_PROBABLE * self.belief)


def cases_of(trials: Sequence[Trial]) -> Iterator[Case]:
    for model, tested, outcome, _ in trials:
        columns = {label: index for index, label in enumerate(outcome.classes.tolist())}
        rows = zip(
            tested.photos, outcome.labels.tolist(), outcome.answers.tolist(), outcome.scores, strict=True
        )
        for photo, label, answer, scores in rows:
            belief = max(float(scores[columns[label]]), 1e-300) if label in columns else 0.0
            yield Case(photo, label, answer, float(scores[columns[answer]]), belief, model)


def worst_mistakes(trials: Sequence[Trial]) -> list[Case]:
    """Each photo that was ever misjudged, the most confident mistake first."""
    mistakes = sorted((c for c in cases_of(trials) if c.answer != c.label), key=lambda case: case.confidence)
    return sorted({case.photo: case for case in mistakes}.values(), key=lambda case: -case.confidence)


def likely_wrong_labels(trials: Sequence[Trial]) -> list[Case]:
    """Photos whose label most of their answers doubt, the surest first.

    Random splits leave some photos untested, so the answers from validation inside training count too.
    """
    by_photo: dict[Photo, list[Case]] = {}
    for case in cases_of([*trials, *(trial.validation for trial in trials if trial.validation)]):
        by_photo.setdefault(case.photo, []).append(case)
    doubts = ((cases, [case for case in cases if case.doubted]) for cases in by_photo.values())
    found = [doubted[0] for cases, doubted in doubts if 2 * len(doubted) > len(cases)]
    return sorted(found, key=lambda case: -case.confidence)
