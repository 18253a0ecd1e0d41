"""What the name of a folder, list or sheet says about the photos in it."""

import re
from collections.abc import Iterable

from foveate.datasets.labels import class_key

TRAIN, VALIDATION, TEST, UNLABELLED = "train", "validation", "test", "unlabelled"

_FILLER = r"(?:data)?(?:sets?)?(?:images?|imgs?|photos?)?"
_SPLITS = {
    TRAIN: r"train(?:ing)?|entra[iî]nement|apprentissage|entrenamiento|treino|treinamento",
    VALIDATION: r"val|valid|validat(?:e|ion|ing)|dev|validaci[oó]n|validierung",
    TEST: r"test(?:s|e|ing)?|eval(?:uation)?|holdout|heldout|prueba",
    UNLABELLED: r"unlabell?ed|pred(?:ict(?:ions?)?)?|inference",
}
_OCCASION = re.compile(
    r"(?:(?:cam|camera|trap|site|station|location|plot|line|batch|lot|session|shoot|trip|visit|run|take|part"
    r"|set|split|fold|week|day|night|subject|patient|dcim|images?|imgs?|photos?) ?+(?:\d+|\b[a-z]\b)? ?)+"
    r"|(?:19|20)\d\d(?: ?\d\d){0,5}|1\d\d ?[a-z]{4,5}"  # a date, or a folder from a camera's card
)


def split_of(name: str) -> str:
    """The split that a name such as Training, seg_test or valSet stands for, or "" if none."""
    words = re.findall(r"[^\W\d_]+", class_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
    found = [
        split
        for split, pattern in _SPLITS.items()
        if any(re.fullmatch(f"(?:{pattern}){_FILLER}", word) for word in words)
    ]
    return found[0] if found and not {TRAIN, TEST} <= set(found) else ""


def is_only_split(name: str, split: str) -> bool:
    """Whether a name says nothing else: test_images does not, and test tube does."""
    return bool(re.fullmatch(f"(?:{_SPLITS[split]}){_FILLER}", re.sub(r"[\W_]", "", class_key(name))))


def are_occasions(names: Iterable[str]) -> bool:
    """Whether all say where or when photos were taken (cam2, night, 2024-05), not what they show."""
    return all(_OCCASION.fullmatch(re.sub(r"[\W_]+", " ", class_key(name)).strip()) for name in names)
