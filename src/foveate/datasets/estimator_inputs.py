"""The photos, labels and groups that a program passes to an estimator."""

import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from PIL import Image
from sklearn.utils.validation import check_random_state, column_or_1d

from foveate.arrays import Array
from foveate.errors import InputError
from foveate.photos.photo import Photo
from foveate.photos.pool import Pool
from foveate.photos.sources import Source, snapshot
from foveate.runtime.cache import Cache
from foveate.runtime.parallel import Result

BLANK = np.zeros((64, 64), np.uint8)
"""A photo by which to measure how many features there are."""


def photo_tags(tags: Any) -> Any:
    """Tell scikit-learn that the input is photos."""
    tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.three_d_array = True
    tags.input_tags.two_d_array = False  # a matrix is one grey photo, and never rows of features
    tags.transformer_tags.preserves_dtype = []
    return tags


def seed_from(random_state: Any) -> int:
    is_seed = isinstance(random_state, int | np.integer)
    return int(random_state if is_seed else check_random_state(random_state).randint(2**31))


def map_sources(
    function: Callable[[Photo], Result], X: Any, n_jobs: int | None, folder: str | os.PathLike[str] | None
) -> list[Result]:
    """Apply a function to each photo of `X`, in one pass."""
    cache = Cache.for_one_pass(folder)
    return list(Pool(n_jobs).map_photos(function, (Photo(source, cache) for source in photos_in(X)), ""))


def photos_in(X: Any) -> Iterable[Source]:
    """The photos of a list, a stack, an iterator or a table's one column, each valid for as long as needed.

    One photo is refused: a path would be read letter by letter, and an image row by row.
    """
    if getattr(X, "ndim", None) == 2 or hasattr(X, "columns"):
        table = np.asarray(X)
        if table.ndim == 2 and table.dtype.kind not in "uifb":
            if table.shape[1] != 1:
                raise InputError(f"the table has {table.shape[1]} columns; give only the column of photos")
            return table[:, 0]
    shape: tuple[int, ...] = getattr(X, "shape", ())
    one_image = len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)
    one_file = isinstance(X, str | os.PathLike | bytes | bytearray | memoryview)
    if one_image or one_file or isinstance(X, Image.Image) or callable(getattr(X, "read", None)):
        raise InputError("expected a list of photos but got a single one; put it in a list")
    try:
        items = iter(X)
    except TypeError as error:
        raise InputError(f"expected a list of photos but got {type(X).__name__}") from error
    # Whatever makes its items on demand may reuse a buffer, or close an image, when asked for the next.
    return items if isinstance(X, list | tuple | np.ndarray) or hasattr(X, "iloc") else map(snapshot, items)


def labels_in(y: Any, photos: int) -> Array:
    """One label for each photo, as the kind of value that it was: text, a whole number or a boolean."""
    values = _column(y, "label", photos)
    texts = sum(isinstance(value, str) for value in values)
    if 0 < texts < photos:
        other = next(value for value in values if not isinstance(value, str))
        raise InputError(f"some labels are text and others, such as {other!r}, are not; make them one kind")
    dtype = getattr(y, "dtype", None)
    if texts:
        return values if dtype == np.dtype(object) else values.astype(str)
    dtype = getattr(dtype, "numpy_dtype", dtype)  # of pandas' nullable types
    labels = np.array(values.tolist(), dtype if isinstance(dtype, np.dtype) and dtype.kind != "O" else None)
    if labels.dtype.kind not in "biuf" or labels.ndim > 1:
        raise InputError(f"Unknown label type: {type(values[0]).__name__}; give text or whole numbers")
    if len(odd := labels[np.isinf(labels) | (labels != np.floor(labels))]):
        raise InputError(f"Unknown label type: continuous, such as {odd[0]}; give text or whole numbers")
    return labels


def groups_in(groups: Any, photos: int) -> Array:
    """A number for each photo, shared by those whose groups are equal."""
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(group, len(numbers)) for group in _column(groups, "group", photos)])


def _column(given: Any, thing: str, photos: int) -> Array:
    """Values are read as objects, since NumPy turns a NaN among text into "nan", and Int64 into floats."""
    if isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "shape"):
        given = list(given)
    table = np.asarray(given, object)
    if not table.ndim or table.shape[1:] not in ((), (1,)):
        found = f"a table of shape {table.shape}" if table.ndim else repr(given)
        name = "y" if thing == "label" else "groups"
        raise InputError(f"{name} should be a 1d array, with one {thing} for each photo, not {found}")
    values = column_or_1d(table, warn=thing == "label")
    if len(values) != photos:
        raise InputError(f"there are {photos} photos but {len(values)} {thing}s")
    if missing := [index for index, value in enumerate(values) if _is_missing(value)]:
        raise InputError(
            f"the {thing} is missing for {len(missing)} of {photos} photos, first at position {missing[0]} "
            f"({values[missing[0]]!r}); give each a {thing}, or leave those photos out"
        )
    return values


def _is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    equal = value == value  # false for NaN and NaT, and no boolean for pandas' NA
    return value is None or not (isinstance(equal, bool | np.bool_) and equal)
