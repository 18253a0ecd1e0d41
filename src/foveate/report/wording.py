"""What training did, in plain words."""

from collections.abc import Sequence

import numpy as np

from foveate.arrays import Array
from foveate.features.view import View
from foveate.models.model import Model, Summary

# A class is named as weak if its recall lies this far below the mean.
_WEAK_GAP, _WEAK_NAMED = 0.05, 3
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


def list_classes(labels: Array) -> str:
    classes, counts = np.unique(labels, return_counts=True)
    return "Classes: " + ", ".join(f"{name} ({count:,})" for name, count in zip(classes, counts, strict=True))


def explain(model: Model) -> list[str]:
    """What the model learned, what it looks at, and how often it will be right."""
    summary = model.summary
    lines = [f"Learned {len(model.classes):,} classes from {summary.photos:,} photos."]
    if summary.groups and summary.groups < summary.photos:
        lines[0] += (
            f" Repeat shots and groups were kept together in testing, so they count as {summary.groups:,}."
        )
    return [*lines, f"It looks at {looks_at(model)}.", *expectation(model.classes, summary)]


def expectation(classes: Array, summary: Summary) -> list[str]:
    """The accuracy to expect, the weakest classes, and those that the figure leaves out."""
    recalls = dict(zip(map(str, classes), summary.recalls, strict=False))
    untested = [name for name, recall in recalls.items() if recall is None]
    tested = {name: recall for name, recall in recalls.items() if recall is not None}
    if summary.expected_accuracy is None:
        lines = [
            "There are too few different photos to tell how often it will be right. Give each class five "
            "or more, of different subjects; repeat shots and photos of one group count once."
        ]
    else:
        interval = " (95% interval {:.1%} to {:.1%})".format(*summary.interval) if summary.interval else ""
        among = f"the {len(tested):,} classes that could be tested" if untested else "the classes"
        mean = f" That is the mean over {among}." if recalls else ""
        lines = [
            f"Expect about {summary.expected_accuracy:.1%} right on new photos like these{interval}.{mean}"
        ]
        lines += weakest(tested)
    if untested:
        lines.append(f"Not tested, since each lies in a single group or photo: {', '.join(untested)}.")
    return lines


def weakest(recalls: dict[str, float]) -> Sequence[str]:
    """A sentence that names the classes well below the mean, if there are any."""
    bar = np.mean(list(recalls.values()) or [0]) - _WEAK_GAP
    weak = [name for name in sorted(recalls, key=recalls.__getitem__) if recalls[name] < bar][:_WEAK_NAMED]
    named = ", ".join(f"{name} ({recalls[name]:.0%} right)" for name in weak)
    return [f"It is weakest on {named}."] if weak else []


def recipes_tried(model: Model) -> list[str]:
    """The recipe, and what the alternatives scored."""
    summary, recipe = model.summary, str(model.recipe)
    lines = [f"Recipe: {recipe}"]
    if len(summary.tried) == 1:
        lines.append("That quick look was all but perfect in validation, so nothing slower was tried.")
    elif summary.tried:
        lines.append(how_chosen(summary))
        for name, accuracy in sorted(summary.tried.items(), key=lambda item: -item[1]):
            lines.append(f"  {accuracy:6.1%}  {name}{'  <- chosen' if name == recipe else ''}")
    return lines


def how_chosen(summary: Summary) -> str:
    held_out = "photos and places, which is a harder test" if summary.places_held_out else "photos"
    return f"Accuracy while choosing, on held-out {held_out} (confidence and speed count too):"


def looks_at(model: Model) -> str:
    return ", and at ".join(map(_in_words, model.views))


def _in_words(view: View) -> str:
    where = _WHERE.get(view.filter.name, f"what the filter {view.filter.name} keeps")
    return _HOW.get(view.encoder.name, "{}").format(where)
