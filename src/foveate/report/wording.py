"""What training did, in plain words."""

from foveate.evaluation.metrics import wilson_interval
from foveate.recipes.model import Model
from foveate.recipes.view import View

_WHERE = {
    "none": "the whole photo",
    "centre": "a central disc",
    "signature": "what stands out",
    "autoblur": "what stands out",
    "sarf-ism": "the segments that stand out",
    "sarf-kv": "the segments that look like an object",
    "glance": "the object that draws the network's attention",
    "recurring": "the object that recurs across the photos",
}
_HOW = {
    "colour": "the colours of {}",
    "fisher": "the texture and colours of {}",
    "bovw": "the texture of {}",
    "scspm": "the texture and layout of {}",
    "regions": "the texture of the regions of {}",
}


def explain(model: Model) -> list[str]:
    """What the model looks at, what the alternatives scored, and the accuracy to expect."""
    summary, recipe = model.summary, str(model.recipe)
    lines = [
        f"Learned {len(model.classes)} classes from {summary.photos} photos.",
        f"It looks at {looks_at(model)} ({recipe}).",
    ]
    if len(summary.tried) == 1:
        lines.append("That quick look was all but perfect in validation, so nothing slower was tried.")
    elif summary.tried:
        lines.append(
            "Accuracy while choosing, on held-out photos and places (confidence and speed count too):"
        )
        for name, accuracy in sorted(summary.tried.items(), key=lambda item: -item[1]):
            lines.append(f"  {accuracy:6.1%}  {name}{'  <- chosen' if name == recipe else ''}")
    if summary.expected_accuracy is None:
        return [*lines, "Nothing could be validated, so its accuracy is unknown: add photos to each class."]
    low, high = wilson_interval(summary.expected_accuracy, summary.validated_on)
    return [
        *lines,
        f"Expect about {summary.expected_accuracy:.1%} right on new photos like these "
        f"(95% interval {low:.1%} to {high:.1%}).",
    ]


def looks_at(model: Model) -> str:
    return ", and at ".join(map(_in_words, model.views))


def _in_words(view: View) -> str:
    where = _WHERE.get(view.filter.name, f"what the filter {view.filter.name} keeps")
    return _HOW.get(view.encoder.name, "{}").format(where)
