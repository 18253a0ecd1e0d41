import json
from pathlib import Path

import numpy as np
import pytest

import foveate


def test_inspect_shows_what_training_found(cli, fitted, model_file):
    card, text = json.loads(cli("inspect", model_file, "--json").stdout), cli("inspect", model_file).stdout
    assert card["classes"] == ["disc", "grid", "triangle"] and set(card["counts"].values()) == {6}
    assert card["recipe"] == str(fitted.model_.recipe) and card["recipe"] in text
    assert card["interval"][0] < card["expected_accuracy"] == fitted.model_.summary.expected_accuracy
    assert sum(view["weight"] for view in card["views"]) == pytest.approx(1)
    assert [each["repository"] for each in card["weights"]] == ["facebook/dinov2-small"]
    assert f"Expect about {card['expected_accuracy']:.1%}" in text and "Apache-2.0" in text


def test_an_older_file_shows_what_it_has(cli):
    model = Path(__file__).parent / "models/v1-aa70f3c/bovw.foveate"
    assert set(json.loads(cli("inspect", model, "--json").stdout)["counts"].values()) == {None}
    text = cli("inspect", model).stdout
    assert "3 classes from 42 photos" in text and "Expect about" in text and "none are needed" in text


def test_a_notebook_shows_the_same_and_names_stay_text(labelled):
    model = foveate.Classifier(method="deep", filter="none", tokens=16)
    assert "Expect about" not in model._repr_mimebundle_()["text/html"]
    page = model.fit(labelled[0], np.char.add("<script>", labelled[1]))._repr_mimebundle_()["text/html"]
    assert (
        "Expect about" in page
        and "none/dinov2-16" in page
        and "<td>&lt;script&gt;grid</td><td>6</td>" in page
    )
    assert "<script>" not in page
