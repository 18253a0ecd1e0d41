"""The commands and their options. Each imports its work only when it runs, so that --help is quick."""

import io
import os
import sys
import warnings
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import foveate
from foveate.cli import parameters as p
from foveate.cli.console import note, progress, say, say_json
from foveate.errors import FoveateError, FoveateWarning, SettingError

if TYPE_CHECKING:
    from foveate.datasets.examples import Loader
    from foveate.photos.pool import Pool

_REMEMBERED_WARNINGS = 256

app = typer.Typer(
    help="Classify photos by the object in them, from a few labelled examples.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"foveate {foveate.__version__}")
        raise typer.Exit


@app.callback()
def _before_command(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command()
def demo(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR")] = Path("foveate-demo"),
    seed: p.Seed = 0,
    jobs: p.Jobs = None,
) -> None:
    """Draw a small photo set, train on it, and show where foveate looked."""
    from foveate.cli.demo import run_demo

    run_demo(output, _pool(jobs), seed)


@app.command()
def train(
    data: p.Data,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    method: Annotated[str, Option(help=p.METHOD_HELP)] = "auto",
    filter: Annotated[str, Option(help=p.FILTER_HELP)] = "auto",
    sigma: p.Sigma = None,
    backbone: p.Backbone = None,
    paper: p.Paper = False,
    settings: p.Settings = None,
    report: p.Report = None,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Also list the recipes that were tried.")
    ] = False,
    group_by: p.Grouping = None,
    path_column: p.PathColumn = None,
    label_column: p.LabelColumn = None,
    group_column: p.GroupColumn = None,
    class_level: p.ClassLevel = None,
    seed: p.Seed = 0,
    jobs: p.Jobs = None,
    cache: p.Cache = None,
) -> None:
    """Train a model on labelled photos."""
    from foveate.cli.recipe import parse_recipes
    from foveate.cli.reporting import reporter
    from foveate.cli.train import run_train
    from foveate.datasets.dataset import read_dataset
    from foveate.datasets.headers import Choices
    from foveate.outputs import MODEL, REPORT, claim

    (options,) = parse_recipes([method], [filter], sigma, backbone, paper, settings)
    pool = _pool(jobs)
    load = _loader(pool, cache, group_by)
    with claim(output, MODEL), claim(report, REPORT):
        choices = Choices(path_column, label_column, group_column, class_level, group_by == p.GroupBy.FOLDER)
        dataset = read_dataset(data, choices)
        findings = run_train(
            dataset, load, output, options, pool, seed, with_baseline=bool(report), verbose=verbose
        )
        reporter(report, pool)(findings)


@app.command()
def predict(
    model: p.Model,
    inputs: p.Inputs,
    format: Annotated[p.RowFormat | None, Option(help="By default, FILE's suffix or else table.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the rows here.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with FILE where an earlier run stopped.")] = False,
    top: Annotated[int, Option(min=1, metavar="K", help="Give the K best classes.")] = 1,
    sort_into: Annotated[
        Path | None, Option(metavar="DIR", help="Copy the photos into class folders.")
    ] = None,
    min_confidence: Annotated[
        float | None, Option(min=0, max=1, metavar="P", help="When sorting, set less sure photos apart.")
    ] = None,
    cluster: p.Cluster = None,
    jobs: p.Jobs = None,
    cache: p.Cache = None,
) -> None:
    """Classify photos."""
    from foveate.cli.predict import Wanted, run_predict

    wanted = Wanted(format, output, resume, top, sort_into, min_confidence)
    run_predict(model, inputs, wanted, cluster, _pool(jobs), cache)


@app.command()
def evaluate(
    data: p.Data,
    model: Annotated[Path | None, Option(help="Score this model file, and not a recipe.")] = None,
    method: Annotated[list[str] | None, Option(help=f"{p.METHOD_HELP} May be repeated.")] = None,
    filter: Annotated[list[str] | None, Option(help=f"{p.FILTER_HELP} May be repeated.")] = None,
    sigma: p.Sigma = None,
    backbone: p.Backbone = None,
    paper: p.Paper = False,
    settings: p.Settings = None,
    repeats: Annotated[int | None, Option(min=1, help="Random splits to average (default 5).")] = None,
    train_size: Annotated[
        float | None, Option(help="The share of each class to train on (default 0.75).")
    ] = None,
    as_json: p.Json = False,
    report: p.Report = None,
    group_by: p.Grouping = None,
    path_column: p.PathColumn = None,
    label_column: p.LabelColumn = None,
    group_column: p.GroupColumn = None,
    class_level: p.ClassLevel = None,
    seed: p.Seed = 0,
    jobs: p.Jobs = None,
    cache: p.Cache = None,
) -> None:
    """Score recipes on held-out photos, or score a model."""
    from foveate.cli.evaluate import evaluate_model, evaluate_recipes, print_json, print_tables
    from foveate.cli.recipe import parse_recipes
    from foveate.cli.reporting import reporter
    from foveate.datasets.dataset import read_dataset
    from foveate.datasets.headers import Choices
    from foveate.outputs import REPORT, claim

    if model and any((method, filter, sigma, backbone, paper, settings, repeats, train_size)):
        raise SettingError("--model scores a model as it is; leave out the recipe and split options")
    recipes = parse_recipes(method or ["auto"], filter or ["auto"], sigma, backbone, paper, settings)
    pool = _pool(jobs)
    load = _loader(pool, cache, group_by)
    with claim(report, REPORT):
        choices = Choices(path_column, label_column, group_column, class_level, group_by == p.GroupBy.FOLDER)
        dataset = read_dataset(data, choices)
        for line in dataset.notes:
            note(line)
        if model:
            results, findings = evaluate_model(dataset, load, model, pool)
        else:
            results, findings = evaluate_recipes(
                dataset, load, recipes, repeats, train_size, pool, seed, with_baseline=bool(report)
            )
        print_json(results) if as_json else print_tables(results)
        reporter(report, pool)(findings)


@app.command()
def attend(
    inputs: p.Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write in.")],
    filter: Annotated[str | None, Option(help="Any filter that train takes; by default, autoblur.")] = None,
    sigma: p.Sigma = None,
    model: Annotated[Path | None, Option(help="Show the pixels that this model uses.")] = None,
    cluster: p.Cluster = None,
    seed: p.Seed = 0,
    jobs: p.Jobs = None,
    cache: p.Cache = None,
) -> None:
    """Show where a filter or a model looks: a mask, a crop and an overlay for each photo."""
    from foveate.cli.attend import run_attend

    if model and (filter or sigma is not None):
        raise SettingError("--model has its own filter; leave out --filter and --sigma")
    run_attend(inputs, output, filter, sigma, model, cluster, _pool(jobs), cache, seed)


@app.command()
def search(
    photos: Annotated[str, Argument(metavar="PHOTOS", help="The folder to search.")],
    words: Annotated[list[str] | None, Argument(metavar="[WORDS]", help="What to look for.")] = None,
    like: Annotated[Path | None, Option(metavar="PHOTO", help="Look for photos like this one.")] = None,
    top: Annotated[int, Option(min=1, metavar="K", help="Give the K best photos.")] = 10,
    format: p.RowFormat = p.RowFormat.TABLE,
    backbone: Annotated[
        str | None, Option(help="siglip2 (default) or, with --like, any that train takes.")
    ] = None,
    jobs: p.Jobs = None,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="Keep features here, not in your cache folder.")
    ] = None,
) -> None:
    """Find photos by words, or by example. The first search of a folder is the slow one."""
    from foveate.cli.search import print_matches
    from foveate.networks.backbones import TEXT_BACKBONE
    from foveate.retrieval import search

    if bool(words) == bool(like):
        raise SettingError("give either WORDS or --like PHOTO")
    text, backbone = " ".join(words) if words else None, backbone or TEXT_BACKBONE
    print_matches(
        search(
            photos, text, like=like, top=top, backbone=backbone, n_jobs=jobs, cache=cache, progress=progress
        ),
        format,
    )


@app.command()
def embed(
    inputs: p.Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.npz", help="The file to write.")],
    backbone: p.Backbone = None,
    filter: Annotated[str, Option(help="Any filter that train takes, but auto.")] = "none",
    settings: p.Settings = None,
    cluster: p.Cluster = None,
    seed: p.Seed = 0,
    jobs: p.Jobs = None,
    cache: p.Cache = None,
) -> None:
    """Describe photos as vectors, with no labels."""
    from foveate.cli.embed import run_embed
    from foveate.cli.recipe import parse_recipes

    (options,) = parse_recipes(["deep"], [filter], None, backbone, False, settings)
    run_embed(inputs, output, options, cluster, _pool(jobs), cache, seed)


@app.command()
def inspect(model: p.Model, as_json: p.Json = False) -> None:
    """Show a model's classes, recipe and weights, and what to expect of it."""
    from foveate.models.model_file import load_model
    from foveate.report.card import card_as_text, card_of

    if as_json:
        say_json(card_of(load_model(model)))
    else:
        for line in card_as_text(load_model(model)):
            say(line)


@app.command()
def reproduce(
    table: Annotated[str, Argument(metavar="TABLE", help="fidalgo-2, -3, -4 or -5, or zhou-1.")],
    data: Annotated[list[Path], Argument(metavar="DATA...", help="Labelled sets, as train takes them.")],
    format: p.TableFormat = p.TableFormat.TABLE,
    controls: Annotated[bool, Option("--controls", help="Add columns that test the paper's claims.")] = False,
    repeats: Annotated[int | None, Option(min=1, help="Random splits; by default, as in the paper.")] = None,
    seed: p.Seed = 0,
    jobs: p.Jobs = None,
    cache: p.Cache = None,
) -> None:
    """Run a table of one of the two papers, and print it beside the published figures."""
    from foveate.cli.reproduce import run_reproduce
    from foveate.runtime.cache import Cache

    run_reproduce(table, data, format, controls, repeats, _pool(jobs), Cache(cache), seed)


def _pool(jobs: int | None) -> "Pool":
    from foveate.photos.pool import Pool

    return Pool(jobs, progress)


def _loader(pool: "Pool", cache: Path | None, group_by: str | None) -> "Loader":
    from foveate.datasets.examples import load_examples
    from foveate.runtime.cache import Cache

    return partial(load_examples, pool=pool, cache=Cache(cache), group_by=group_by)


def main() -> None:
    """Run a command. A mistake gets one line, and exit status 1, or 2 if it is one of usage."""
    # foveate runs its own threads; an idle BLAS pool for each library would only slow the start.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115 (None if it was closed)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    warnings.simplefilter("ignore")
    # Python's own way to show a warning once remembers every one, and a stream of photos has no end.
    warnings.simplefilter("always", FoveateWarning)
    note_once = lru_cache(_REMEMBERED_WARNINGS)(note)
    warnings.showwarning = lambda message, *_, **__: note_once(f"warning: {message}")
    try:
        status = app(prog_name="foveate", standalone_mode=False)
    except typer.TyperException as error:
        message = error.format_message()
        print(message, file=sys.stderr) if len(sys.argv) == 1 else note(f"error: {message} See --help.")
        status = 2
    except (FoveateError, OSError) as error:
        note(f"error: {error}")
        status = 2 if isinstance(error, SettingError) else 1
    except MemoryError:
        note("error: out of memory; use fewer photos, or fewer --jobs")
        status = 1
    sys.exit(status)
