"""--report"""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from foveate.cli.console import note
from foveate.data.run import Run
from foveate.report.findings import Findings
from foveate.report.page import write_report


def reporter(path: Path | None, run: Run) -> Callable[[Findings], None]:
    """Return what writes the report, if one is wanted."""

    def write(findings: Findings) -> None:
        if path:
            write_report(findings, path, shlex.join(["foveate", *sys.argv[1:]]), run)
            note(f"Wrote {path}")

    return write
