"""What a report is about, and its verdict in plain words."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foveate.datasets.examples import Examples
from foveate.evaluation.metrics import Confusion
from foveate.evaluation.protocol import Trial
from foveate.evaluation.summary import Tests
from foveate.heads.validation import Estimate
from foveate.papers.zhou.latent_svm import LatentSvm
from foveate.report.wording import weakest

# The least lower end of the accuracy's interval that earns each description.
_GRADES = (
    (0.95, "This model is nearly always right."),
    (0.85, "This model is usually right."),
    (0.65, "This model is often right, but its answers need checking."),
    (0.0, "This model is better than guessing, but makes many mistakes."),
)
_UNTESTED_NAMED = 3
# With more than this share of the test photos known to the model, its score means little.
_MOST_SEEN = 0.02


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
    def estimate(self) -> Estimate | None:
        """The mean of the classes' recalls. After training, it is the figure that the model holds."""
        if self.validated:
            summary = self.trials[0].model.summary
            if summary.expected_accuracy is None or summary.interval is None:
                return None
            return Estimate(summary.expected_accuracy, (summary.interval[0], summary.interval[1]))
        recall = float(np.mean([trial.outcome.balanced_accuracy() for trial in self.trials]))
        return Estimate(recall, Tests.of(self.trials).interval(recall, balanced=True))


def verdict(findings: Findings) -> tuple[str, list[str]]:
    """A headline, and the sentences that back it."""
    if (estimate := findings.estimate) is None:
        return "There are too few photos to tell how good this model is.", [
            "Give each class five or more, of different subjects. Repeat shots count once."
        ]
    (accuracy, (low, high)), tests = estimate, Tests.of(findings.trials)
    classes = findings.trials[0].model.classes.astype(str).tolist()
    guessing = 1 / len(classes)
    if findings.seen > _MOST_SEEN * len(tests.labels):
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
    tested = {
        c["label"]: c["recall"] for c in Confusion.of(tests.labels, tests.answers).by_class() if c["tests"]
    }
    sentences = [
        f"Expect about {accuracy:.1%} right on new photos like these (95% interval {low:.1%} to {high:.1%}). "
        f"That is the mean over the classes, where guessing would give {guessing:.0%}.",
        *weakest(tested),
    ]
    if untested := sorted(set(classes) - tested.keys()):
        more = f" and {len(untested) - _UNTESTED_NAMED} more" if len(untested) > _UNTESTED_NAMED else ""
        sentences.append(f"No photo was tested of {', '.join(untested[:_UNTESTED_NAMED])}{more}.")
    return headline, sentences
