"""What a report is about, and its verdict in plain words."""

from collections.abc import Mapping, Sequence
from math import ceil, floor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foveate.data.examples import Examples
from foveate.evaluation.metrics import Confusion
from foveate.evaluation.protocol import Trial
from foveate.evaluation.summary import Tests
from foveate.heads.latent.head import LatentSvm

# The least lower end of the accuracy's interval that earns each description.
_GRADES = (
    (0.95, "This model is nearly always right."),
    (0.85, "This model is usually right."),
    (0.65, "This model is often right, but its answers need checking."),
    (0.0, "This model is better than guessing, but makes many mistakes."),
)
_WEAK_RECALL_GAP, _WEAK_NAMED = 0.15, 3


class Findings(NamedTuple):
    data: Path
    examples: Examples
    """All the photos that were read."""
    trials: Sequence[Trial]
    baseline: Sequence[Trial] = ()
    """The same recipe without attention, on the same photos."""
    rivals: Mapping[str, Sequence[Trial]] = {}
    """Every recipe, if several were compared."""
    background: str | None = None
    """The warning, if the background predicts the labels."""
    validated: bool = False
    """Whether the trial is the cross-validation inside training, and not a test."""
    seen: int = 0
    """How many of the test photos a saved model had learned from."""

    @property
    def attends(self) -> bool:
        """Whether any model looks at less than the whole photo."""
        models = [trial.model for trial in self.trials]
        filters = any(view.filter.name != "none" for model in models for view in model.views)
        return filters or any(isinstance(m.heads[0], LatentSvm) and m.heads[0].labels > 1 for m in models)

    @property
    def accuracy(self) -> float | None:
        if self.validated:
            return self.trials[0].model.summary.expected_accuracy
        return float(np.mean([trial.outcome.accuracy() for trial in self.trials]))


def verdict(findings: Findings) -> tuple[str, list[str]]:
    """A headline, and the sentences that back it."""
    accuracy = findings.accuracy
    if accuracy is None:
        return "There are too few photos to tell how good this model is.", [
            "A class needs at least two different photos: one to learn from and one to test on."
        ]
    tests = Tests.of(findings.trials)
    (low, high), confusion = tests.interval(accuracy), Confusion.of(tests.labels, tests.answers)
    guessing = confusion.counts.sum(axis=1).max() / len(tests.labels)
    if findings.seen:
        return "These photos cannot tell how good this model is.", [
            f"It gave the right class {accuracy:.1%} of the time, but it had learned from {findings.seen:,} "
            f"of the {len(tests.labels):,} photos. Test it on others."
        ]
    if low <= guessing:
        headline = "These photos do not show that the model beats guessing."
    elif accuracy >= 0.9 and low < 0.85:
        headline = "This model looks good, but was tested on few photos."
    else:
        headline = next(words for least, words in _GRADES if low >= least)
    sentences = [
        f"On photos that it had not learned from, it gave the right class {accuracy:.1%} of the time. "
        f"On new photos like these, expect {floor(100 * low)}% to {ceil(100 * high)}%. "
        f"Always answering the commonest class would give {guessing:.0%}."
    ]
    tested = sorted((c for c in confusion.by_class() if c["tests"]), key=lambda c: c["recall"])
    if weak := [c for c in tested if c["recall"] < accuracy - _WEAK_RECALL_GAP][:_WEAK_NAMED]:
        named = (f"{c['label']} ({c['recall']:.0%} right)" for c in weak)
        sentences.append(f"It is weakest on {', '.join(named)}.")
    if untested := sorted(
        set(findings.trials[0].model.classes.astype(str).tolist()) - set(tests.labels.tolist())
    ):
        more = f" and {len(untested) - _WEAK_NAMED} more" if len(untested) > _WEAK_NAMED else ""
        sentences.append(f"No photo was tested of {', '.join(untested[:_WEAK_NAMED])}{more}.")
    return headline, sentences
