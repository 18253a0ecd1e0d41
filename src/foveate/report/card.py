"""What a model is, for `inspect` and for a notebook."""

from dataclasses import asdict
from html import escape
from typing import Any

from foveate.models.model import Model
from foveate.networks.backbones import PUBLISHED
from foveate.report.text import columns, percent, plain
from foveate.report.wording import explain


def card_of(model: Model) -> dict[str, Any]:
    """As JSON values. What an older model file lacks is None."""
    summary, unknown = model.summary, [None] * len(model.classes)
    steps = [step for view in model.views for step in (view.filter, view.encoder)]
    networks = dict.fromkeys(step.network for step in steps if step.network)
    return {
        "classes": model.classes.tolist(),
        "counts": dict(zip(map(str, model.classes), summary.counts or unknown, strict=True)),
        "recalls": dict(zip(map(str, model.classes), summary.recalls or unknown, strict=True)),
        "photos": summary.photos,
        "groups": summary.groups,
        "expected_accuracy": summary.expected_accuracy,
        "interval": summary.interval,
        "recipe": str(model.recipe),
        "views": [
            {"name": str(view), "head": head.name, "weight": weight / sum(model.weights)}
            for view, head, weight in zip(model.views, model.heads, model.weights, strict=True)
        ],
        "weights": [
            asdict(backbone)
            | {"precision": precision}
            | {name: getattr(PUBLISHED.get(backbone.name), name, None) for name in ("repository", "licence")}
            for backbone, precision in networks
        ],
        "options": model.options,
        "tried": summary.tried,
    }


def card_as_text(model: Model) -> list[str]:
    return [*explain(model), "", *columns(_class_table(model)), "", *_details(model)]


def card_as_html(model: Model) -> str:
    def tagged(tag: str, texts: list[str]) -> str:
        return "".join(f"<{tag}>{escape(plain(text))}</{tag}>" for text in texts)

    header, *rows = _class_table(model)
    table = "".join(
        f"<tr>{cells}</tr>" for cells in (tagged("th", header), *(tagged("td", row) for row in rows))
    )
    return (
        f"<div><b>foveate.Classifier</b>{tagged('p', explain(model))}"
        f'<div style="max-height: 24em; overflow: auto"><table>{table}</table></div>'
        f"{tagged('p', _details(model))}</div>"
    )


def _class_table(model: Model) -> list[list[str]]:
    card = card_of(model)
    rows = [
        [name, f"{count:,}" if count else "-", percent(card["recalls"][name])]
        for name, count in card["counts"].items()
    ]
    return [["class", "photos", "right in validation"], *rows]


def _details(model: Model) -> list[str]:
    card = card_of(model)
    lines = [f"Recipe: {card['recipe']}"]
    if len(card["views"]) > 1:
        lines.append("Each view's say: " + ", ".join(f"{v['name']} {v['weight']:.0%}" for v in card["views"]))
    for each in card["weights"]:
        source = (
            f"{each['repository']} at {each['revision'][:12]}, {each['licence']}"
            if each["repository"]
            else "a folder"
        )
        lines.append(f"Weights: {each['name']} in {each['precision']} (from {source})")
    return lines if card["weights"] else [*lines, "Weights: none are needed"]
