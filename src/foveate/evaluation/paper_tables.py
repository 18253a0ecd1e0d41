"""The papers' tables: what each column runs, and the figures that were published."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from foveate.training.options import Options

Figure = tuple[float, float | None]
"""A mean and its deviation, in per cent."""


class Column(NamedTuple):
    name: str
    options: Options
    duplicates_together: bool = False
    """Keep near-duplicates on one side of each split, which the papers do not."""


class Table(NamedTuple):
    title: str
    columns: tuple[Column, ...]
    controls: tuple[Column, ...]
    """Columns that the paper lacks, and that test its claims."""
    published: dict[str, Sequence[Figure]]
    """For each set, or each class, a figure for each column."""
    by_class: bool = False
    """Average precision for each class, and not the mean of the classes' accuracies."""
    repeats: int = 5
    train_size: float = 0.75
    most_per_class: int | None = None


class KnownSet(NamedTuple):
    name: str
    classes: int
    photos_per_class: int
    words: tuple[str, ...]
    """One of these is in the name of the folder or of a class."""
    train_size: float = 0.75


_KNOWN_SETS = (
    KnownSet("Soccer", 7, 40, ("soccer", "juventus"), 0.625),
    KnownSet("Birds", 6, 100, ("ponce", "puffin")),
    KnownSet("Flowers", 17, 80, ("flower", "daffodil")),
)


def recognise(name: str, labels: Sequence[str]) -> KnownSet | None:
    """Which of Fidalgo's sets this is, if it is complete."""
    counts = Counter(labels)
    names = " ".join([name, *counts]).casefold()
    for known in _KNOWN_SETS:
        complete = list(counts.values()) == [known.photos_per_class] * known.classes
        if complete and any(word in names for word in known.words):
            return known
    return None


def _fidalgo(
    title: str, method: str, filters: dict[str, Any], published: dict[str, Sequence[Figure]], **more: Any
) -> Table:
    def options(filter: str | float) -> Options:
        where: Any = (
            {"filter": filter} if isinstance(filter, str) else {"filter": "signature", "sigma": filter}
        )
        return Options(method=method, paper=True, **where, **more)

    controls = (
        Column("Central disc", options("centre")),
        Column("Baseline, copies together", options("none"), duplicates_together=True),
        Column("AutoBlur, copies together", options("autoblur"), duplicates_together=True),
    )
    columns = tuple(
        Column(name, options(filter)) for name, filter in ({"Baseline": "none"} | filters).items()
    )
    return Table(title, columns, controls, published)


_STRATEGIES = {"AutoBlur": "autoblur", "SARF-ISM": "sarf-ism", "SARF-KV": "sarf-kv"}
_ZHOU = {
    "airship": (42.6, 44.0, 45.5),
    "camel": (38.0, 41.2, 42.0),
    "cannon": (54.0, 53.3, 52.0),
    "bus": (59.3, 72.0, 74.6),
    "face": (80.6, 86.0, 86.6),
    "car": (68.6, 76.0, 79.2),
    "chair": (64.6, 71.4, 72.6),
    "dog": (74.2, 76.6, 71.4),
    "horse": (60.0, 66.0, 69.0),
    "orangutan": (70.0, 81.0, 84.0),
}

# fmt: off
TABLES = {
    "fidalgo-2": _fidalgo(
        "Fidalgo et al., Table 2: a bag of words at each fixed blur",
        "bovw",
        {f"sigma {sigma}": sigma for sigma in (0.02, 0.04, 0.08, 0.16, 0.32, 1.28)},
        {
            "Soccer": [(48.00, 3.66), (55.23, 6.56), (58.48, 3.60), (53.90, 1.59), (52.19, 2.64),
                       (51.62, 5.96), (49.52, 4.52)],
            "Birds": [(67.47, 2.96), (81.47, 0.87), (81.87, 1.66), (79.07, 4.21), (80.40, 1.46),
                      (75.87, 0.73), (72.93, 2.52)],
            "Flowers": [(62.24, 3.53), (58.29, 4.52), (60.94, 3.65), (64.65, 2.80), (68.00, 2.06),
                        (68.35, 2.09), (67.65, 2.08)],
        },
    ),
    "fidalgo-3": _fidalgo(
        "Fidalgo et al., Table 3: a bag of words with each filter",
        "bovw",
        _STRATEGIES,
        {
            "Soccer": [(48.00, 3.66), (51.81, 4.79), (54.10, 4.92), (51.81, 4.29)],
            "Birds": [(67.47, 2.96), (82.40, 0.89), (81.73, 3.42), (81.87, 1.79)],
            "Flowers": [(62.24, 3.53), (67.82, 1.05), (67.06, 3.74), (68.29, 3.03)],
        },
    ),
    "fidalgo-4": _fidalgo(
        "Fidalgo et al., Table 4: spatial pyramid matching with each filter",
        "scspm",
        _STRATEGIES,
        {
            "Soccer": [(45.91, None), (54.28, 3.08), (56.00, 4.38), (54.85, 4.12)],
            "Birds": [(91.20, None), (93.60, 2.43), (94.13, 3.10), (93.60, 3.41)],
            "Flowers": [(74.88, None), (75.53, 2.19), (75.88, 2.18), (75.88, 2.42)],
        },
    ),
    "fidalgo-5": _fidalgo(
        "Fidalgo et al., Table 5: VGG16's features of the whole photo and of AutoBlur's box",
        "deep",
        {"AutoBlurCNN": "autoblur"},
        {
            "Soccer": [(58.29, None), (60.05, 4.24)],
            "Birds": [(95.23, None), (94.17, 1.67)],
            "Flowers": [(87.06, None), (89.51, 1.61)],
        },
        backbone="vgg16",
    ),
    "zhou-1": Table(
        "Zhou et al., Table 1: average precision without and with latent regions",
        (
            Column("BoW-SVM", Options(method="arlsvm", paper=True, labels=1)),
            Column("RBLSVM", Options(method="rblsvm", paper=True)),
            Column("ARLSVM", Options(method="arlsvm", paper=True)),
        ),
        (
            Column("ARLSVM, one label", Options(method="arlsvm", paper=True, labels=1, prior="mean")),
            Column("Pyramid", Options(method="arlsvm", filter="none", labels=1)),
            Column("Pyramid and prior", Options(method="arlsvm", filter="none", labels=1, prior="contrast")),
            Column("ARLSVM, defaults", Options(method="arlsvm", filter="none")),
        ),
        {name: [(figure, None) for figure in figures] for name, figures in _ZHOU.items()},
        by_class=True,
        repeats=10,
        train_size=0.5,
        most_per_class=50,
    ),
}
# fmt: on
