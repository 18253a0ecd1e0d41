"""foveate train"""

from pathlib import Path

import numpy as np

from foveate.cli.console import say
from foveate.datasets.dataset import Dataset
from foveate.datasets.examples import Loader
from foveate.evaluation.protocol import validation_of
from foveate.models.model_file import save_model
from foveate.photos.pool import Pool
from foveate.report.findings import Findings
from foveate.report.wording import explain, list_classes, recipes_tried
from foveate.training.background import check_background
from foveate.training.methods import make_plan, without_attention
from foveate.training.options import Options
from foveate.training.train import check_labels, train


def run_train(
    dataset: Dataset,
    load: Loader,
    output: Path,
    options: Options,
    pool: Pool,
    seed: int,
    *,
    with_baseline: bool,
    verbose: bool,
) -> Findings:
    check_labels(np.array([entry.label for entry in dataset.train]))
    for view in make_plan(options).default.views:  # missing weights are known before any photo is read
        view.prepare()
    examples = load(dataset.train, find_repeats=not options.paper)
    for line in (*dataset.notes, list_classes(examples.labels)):
        say(line)
    background = check_background(examples, pool)
    trained = train(options, examples, pool, seed)
    save_model(trained.model, output)
    for line in explain(trained.model) + recipes_tried(trained.model) * verbose:
        say(line)
    say(f"Saved {output}")
    findings = Findings(
        dataset.path, examples, [validation_of(trained)], background=background, validated=True
    )
    if with_baseline and findings.attends and len(trained.validated):
        return findings._replace(
            baseline=[validation_of(train(without_attention(options), examples, pool, seed))]
        )
    return findings
