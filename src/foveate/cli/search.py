"""foveate search"""

import json
import sys

from foveate.cli.console import emit
from foveate.cli.parameters import RowFormat
from foveate.cli.rows import csv_line
from foveate.report.text import plain
from foveate.retrieval import Match


def print_matches(matches: list[Match], format: RowFormat) -> None:
    if format == RowFormat.CSV:
        lines = [csv_line(row, terminal=sys.stdout.isatty()) for row in (Match._fields, *matches)]
    elif format == RowFormat.JSONL:
        lines = [json.dumps(match._asdict()) + "\n" for match in matches]
    else:
        lines = [" score  path\n", *(f"{score:6.3f}  {plain(path)}\n" for path, score in matches)]
    emit("".join(lines), sys.stdout)
