"""--report"""

import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from foveate.cli.console import note
from foveate.photos.pool import Pool
from foveate.report.findings import Findings
from foveate.report.page import write_report


def reporter(path: Path | None, pool: Pool) -> Callable[[Findings], None]:
    """Return what writes the report, if one is wanted."""

    def write(findings: Findings) -> None:
        if path:
            write_report(findings, path, shlex.join(["foveate", *map(_without_folders, sys.argv[1:])]), pool)
            note(f"Wrote {path}")

    return write


def _without_folders(word: str) -> str:
    """A report is passed on, so of a path that leaves the working folder it shows only the last name."""
    option, value = re.fullmatch(r"(--?[a-z-]+=(?:\w+=)?|-o|\w+=|)(.*)", word, re.DOTALL).groups()  # type: ignore[union-attr]
    path = Path(value)
    return option + path.name if path.anchor or ".." in path.parts else word
