"""foveate train"""

from pathlib import Path

import numpy as np

from foveate.cli.console import note, say
from foveate.cli.files import prepare_output
from foveate.data.dataset import read_dataset
from foveate.data.examples import load_examples
from foveate.data.run import Run
from foveate.recipes.model_file import save_model
from foveate.recipes.options import Options
from foveate.recipes.training import check_labels, train
from foveate.report.wording import explain


def run_train(data: Path, output: Path, options: Options, group_by: str | None, run: Run) -> None:
    dataset = read_dataset(data)
    check_labels(np.array([entry.label for entry in dataset.train]))
    prepare_output(output, data)
    if dataset.test:
        note(f"Leaving the {len(dataset.test)} held-out photos of {data} for evaluate --model.")
    model = train(options, load_examples(dataset.train, run, group_by), run)
    save_model(model, output)
    for line in explain(model):
        say(line)
    say(f"Saved {output}")
