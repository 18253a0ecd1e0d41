"""The model file: one safetensors file with JSON metadata. Opening one never runs code."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from foveate.arrays import Array
from foveate.encoders import ENCODERS
from foveate.encoders.deep import network_encoders
from foveate.errors import FoveateError, InputError
from foveate.features.view import View
from foveate.filters import FILTERS
from foveate.heads import HEADS
from foveate.heads.calibration import Calibration
from foveate.heads.out_of_distribution import OutOfDistribution
from foveate.models.migrations import migrate_from_1
from foveate.models.model import Model, Summary
from foveate.outputs import MODEL, claim
from foveate.runtime.files import replacing
from foveate.steps.base import Step

FORMAT_VERSION = 2

AnyStep = TypeVar("AnyStep", bound=Step)


def save_model(model: Model, path: Path) -> None:
    tensors = {"seen": model.seen, "perceptual_hashes": model.perceptual_hashes}

    def describe(step: Step, prefix: str) -> dict[str, Any]:
        if step.name == "own":
            raise FoveateError("a model with your own filter or encoder is saved only if that is registered")
        tensors.update({f"{prefix}/{name}": np.ascontiguousarray(a) for name, a in step.learned.items()})
        return {"name": step.name, "settings": step.settings()}

    views = [
        {
            "filter": describe(view.filter, f"{index}/filter"),
            "encoder": describe(view.encoder, f"{index}/encoder"),
            "head": describe(head, f"{index}/head"),
            "weight": weight,
        }
        for index, (view, head, weight) in enumerate(
            zip(model.views, model.heads, model.weights, strict=True)
        )
    ]
    content = {
        "version": FORMAT_VERSION,
        "classes": model.classes.tolist(),
        "views": views,
        "calibration": describe(model.calibration, "calibration"),
        "familiarity": describe(model.out_of_distribution, "familiarity"),
        "summary": asdict(model.summary),
        "options": model.options,
    }
    metadata = {"foveate": json.dumps(content | {"sha256": _checksum(content, tensors)})}
    with claim(path, MODEL), replacing(path) as partial:
        partial.write_bytes(safetensors.numpy.save(tensors, metadata))


def load_model(path: Path) -> Model:
    content, tensors = _read(path)

    def restore(kinds: dict[str, type[AnyStep]], entry: dict[str, Any], prefix: str) -> AnyStep:
        if entry["name"] not in kinds:
            raise InputError(f"{path} uses {entry['name']!r}, which is unknown here; upgrade, or register it")
        learned = {n.removeprefix(f"{prefix}/"): a for n, a in tensors.items() if n.startswith(f"{prefix}/")}
        return kinds[entry["name"]].restore(entry["settings"], learned)

    try:
        if content["version"] == 1:
            migrate_from_1(content, tensors)
        entries = list(enumerate(content["views"]))
        return Model(
            classes=np.array(content["classes"]),
            views=tuple(
                View(
                    restore(FILTERS, e["filter"], f"{i}/filter"),
                    restore(network_encoders() | ENCODERS, e["encoder"], f"{i}/encoder"),
                )
                for i, e in entries
            ),
            heads=tuple(restore(HEADS, entry["head"], f"{index}/head") for index, entry in entries),
            weights=tuple(entry["weight"] for _, entry in entries),
            calibration=restore({Calibration.name: Calibration}, content["calibration"], "calibration"),
            out_of_distribution=restore(
                {OutOfDistribution.name: OutOfDistribution}, content["familiarity"], "familiarity"
            ),
            summary=Summary(**content["summary"]),
            options=content["options"],
            seen=tensors["seen"],
            perceptual_hashes=tensors["perceptual_hashes"],
        )
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} has settings that are unknown here ({error}); upgrade foveate") from error


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    if not path.is_file():
        raise InputError(f"there is no model file at {path}; make one with foveate train")
    with path.open("rb") as stream:
        if b'"foveate"' not in stream.read(64):
            raise InputError(f"{path} is not a foveate model; give a file that foveate train wrote")
    damaged = InputError(f"{path} is truncated or damaged; copy it again, or train again")
    try:
        with safe_open(path, "np") as file:
            content = dict(json.loads(file.metadata()["foveate"]))
            version = int(content["version"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not iterable)
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise damaged from error
    if version > FORMAT_VERSION:
        raise InputError(f"{path} is from a newer release (format {version}); upgrade foveate")
    if content.pop("sha256", None) != _checksum(content, tensors):
        raise damaged
    return content, tensors


def _checksum(content: dict[str, Any], tensors: dict[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()
