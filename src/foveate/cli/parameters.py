"""Parameters that several commands share. Importing this loads nothing heavy."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

METHOD_HELP = "auto, deep, fisher, bovw, scspm, rblsvm or arlsvm."
FILTER_HELP = "auto, none, centre, signature, autoblur, sarf-ism, sarf-kv, glance or recurring."


class RowFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"


class TableFormat(StrEnum):
    TABLE = "table"
    MARKDOWN = "markdown"
    JSON = "json"


class GroupBy(StrEnum):
    FOLDER = "folder"
    TIME = "time"


Data = Annotated[
    Path, Argument(metavar="DATA", help="A folder of class folders, or a CSV list: path, label.")
]
Inputs = Annotated[list[str], Argument(metavar="INPUT...", help="Photos, or folders to search.")]
Sigma = Annotated[float | None, Option(help="The signature filter's blur, as a share of the width.")]
Backbone = Annotated[
    str | None, Option(help="dinov2-small (default), dinov2-base or -large, siglip2, vgg16, or a folder.")
]
Paper = Annotated[bool, Option("--paper", help="Use the method's published settings.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any other setting, such as tokens=400.")
]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option(help="Threads to use; by default, one for each core.")]
Cache = Annotated[Path | None, Option(metavar="DIR", help="Keep per-photo work here between runs.")]
Grouping = Annotated[
    GroupBy | None,
    Option(help="Also keep each subfolder, or each unbroken run of shots, together in splits."),
]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Also write a report that works offline.")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Do the work on this Dask scheduler's workers.")
]
PathColumn = Annotated[str | None, Option(metavar="NAME", help="The list's column of photos, if unclear.")]
LabelColumn = Annotated[str | None, Option(metavar="NAME", help="The list's column of labels, if unclear.")]
GroupColumn = Annotated[
    str | None, Option(metavar="NAME", help="A column whose photos stay together in splits.")
]
ClassLevel = Annotated[
    int | None, Option(min=1, metavar="N", help="How far below DATA the class folders are, if unclear.")
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A file that train wrote.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
