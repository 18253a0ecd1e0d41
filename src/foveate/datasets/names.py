"""What the name of a folder, list or sheet says about the photos in it."""

import re
import unicodedata
from collections.abc import Iterable

from foveate.datasets.labels import class_key

TRAIN, VALIDATION, TEST, UNLABELLED = "train", "validation", "test", "unlabelled"

_FILLER = r"(?:s?dat(?:a|en)|s?bilder)?(?:sets?|集|用)?(?:images?|imgs?|photos?)?"
_SPLITS = {
    TRAIN: r"train(?:ing)?|trn|entrainement|apprentissage|entrenamiento|treino|treinamento|addestramento"
    r"|训练|訓練|学習",
    VALIDATION: r"val|valid|validat(?:e|ion|ing)|dev|validacion|validacao|validazione|validierung|验证|検証",
    TEST: r"test(?:s|e|ing)?|eval(?:uation)?|holdout|heldout|tst|pruebas?|测试|測試|テスト",
    UNLABELLED: r"unlabell?ed|pred(?:ict(?:ions?)?)?|inference",
}
_OCCASION = re.compile(
    r"(?:(?:cam|camera|trap|site|station|location|plot|line|batch|lot|session|shoot|trip|visit|run|take"
    r"|set|split|fold|week|day(?= ?\d)|patient|dcim|images?|imgs?|photos?) ?+(?:\d+|\b[a-z]\b)? ?)+"
    r"|(?:19|20)\d\d(?: ?\d\d){0,5}|1\d\d ?[a-z]{4,5}"  # a date, or a folder from a camera's card
)
# These usually divide a class, but some people classify by them.
_CONDITION = re.compile(
    r"(?:(?:day|night|dawn|dusk|morning|afternoon|evening|spring|summer|autumn|fall|winter|indoors?|outdoors?"
    r"|(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|oct(?:ober)?"
    r"|(?:sept?|nov|dec)(?:ember)?|north|south|east|west|front|back|side|top|bottom|left|right|dorsal|ventral"
    r"|lateral|part|subject)(?:time| ?view)? ?+\d*+ ?)+|[a-z]{1,3} ?0\d\d?"  # or a code such as CT01
)


def split_of(name: str) -> str:
    """The split that a name such as Training, seg_test or valSet stands for, or "" if none."""
    words = _words(name)
    found = [
        split
        for split, pattern in _SPLITS.items()
        if any(re.fullmatch(f"(?:{pattern}){_FILLER}", word) for word in words)
    ]
    return found[0] if found and not {TRAIN, TEST} <= set(found) else ""


def besides_split(name: str) -> tuple[str, ...]:
    """What else a name says: seg in seg_test, and tube in test tube."""
    return tuple(word for word in _words(name) if not split_of(word) and not re.fullmatch(_FILLER, word))


def is_only_split(name: str, split: str) -> bool:
    """Whether a name says nothing else: test_images does not, and test tube does."""
    return bool(re.fullmatch(f"(?:{_SPLITS[split]}){_FILLER}", _plain(name).replace(" ", "")))


def are_occasions(names: Iterable[str]) -> bool:
    """Whether all say where or when photos were taken (cam2, 2024-05), not what they show."""
    return all(_OCCASION.fullmatch(_plain(name)) for name in names)


def are_conditions(names: Iterable[str]) -> bool:
    """Whether all are occasions, or say how photos were taken (night, front, May)."""
    return all(_OCCASION.fullmatch(name) or _CONDITION.fullmatch(name) for name in map(_plain, names))


def _plain(name: str) -> str:
    """Lower case without accents, and with spaces for punctuation."""
    bare = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", class_key(name).lower()))
    return re.sub(r"[\W_]+", " ", bare).strip()


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d]+", _plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
