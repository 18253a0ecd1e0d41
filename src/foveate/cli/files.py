"""Checking a command's outputs before its work starts."""

from pathlib import Path

from foveate.data.files import prepare_file
from foveate.data.folders import has_photo_suffix
from foveate.errors import InputError


def prepare_output(output: Path, *others: Path) -> None:
    """Refuse an output that cannot be written, or that would replace a photo or one of the `others`."""
    same = (
        output.resolve() == o.resolve() or (output.exists() and o.exists() and output.samefile(o))
        for o in others
    )
    if (output.is_file() and has_photo_suffix(output)) or (not output.is_dir() and any(same)):
        raise InputError(f"writing {output} would replace a photo or an input; choose another name")
    prepare_file(output)
