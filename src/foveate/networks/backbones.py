"""Which weights a backbone's name stands for, and where to get them."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from foveate.errors import FoveateError, SettingError
from foveate.networks.hub import LOCAL_COPIES, HubFile, sha256_of

DEFAULT_BACKBONE = "dinov2-small"
WEIGHTS_FILE = "model.safetensors"


class _Published(NamedTuple):
    family: str
    repository: str
    commit: str
    sha256: str


PUBLISHED = {
    "dinov2-small": _Published(
        "dinov2",
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    ),
    "dinov2-base": _Published(
        "dinov2",
        "facebook/dinov2-base",
        "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
        "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    ),
    "vgg16": _Published(
        "vgg16",
        "timm/vgg16.tv_in1k",
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    ),
}


@dataclass(frozen=True)
class Backbone:
    """Exact weights: a published name and its commit, or a folder, and in either case their hash."""

    name: str
    family: str
    revision: str
    sha256: str

    def weights(self) -> Path:
        """The weights file: a local copy if there is one, else from the hub's cache, else downloaded."""
        folders = [] if self.revision else [Path(self.name)]
        if copies := os.environ.get(LOCAL_COPIES):
            folders += [Path(copies) / Path(self.name).name, Path(copies)]
        files = [folder / WEIGHTS_FILE for folder in folders if (folder / WEIGHTS_FILE).is_file()]
        for file in files:
            if sha256_of(file) == self.sha256:
                return file
        if self.revision and self.name in PUBLISHED:
            repository = PUBLISHED[self.name].repository
            return HubFile(repository, self.revision, WEIGHTS_FILE, self.sha256).fetch(self.name)
        problem = "are not the ones that the model was trained with" if files else "are missing"
        raise FoveateError(
            f"the weights in {self.name} {problem}; set {LOCAL_COPIES} to a folder with a copy"
        )


def find_backbone(name: str | os.PathLike[str] = DEFAULT_BACKBONE) -> Backbone:
    """Look up a published backbone, or identify the weights in a folder."""
    if isinstance(name, str) and name in PUBLISHED:
        published = PUBLISHED[name]
        return Backbone(name, published.family, published.commit, published.sha256)
    folder = Path(name).absolute()
    if not (folder / WEIGHTS_FILE).is_file():
        choices = ", ".join(PUBLISHED)
        raise SettingError(f"unknown backbone {str(name)!r}; use {choices}, or a folder with {WEIGHTS_FILE}")
    return Backbone(str(folder), _family(folder), "", sha256_of(folder / WEIGHTS_FILE))


def _family(folder: Path) -> str:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(folder / WEIGHTS_FILE, "np") as tensors:
            names = set(tensors.keys())
        config = (
            json.loads((folder / "config.json").read_bytes()) if (folder / "config.json").exists() else {}
        )
    except (SafetensorError, ValueError) as error:
        raise FoveateError(f"the weights in {folder} are damaged ({error}); copy them again") from error
    if {"features.28.weight", "pre_logits.fc1.weight"} <= names and "features.30.weight" not in names:
        return "vgg16"
    plain = {"encoder.layer.0.layer_scale1.lambda1", "encoder.layer.0.mlp.fc1.weight"} <= names
    usual = config.get("patch_size", 14) == 14 and "embeddings.register_tokens" not in names
    if plain and usual and config.get("hidden_size", 64) == 64 * config.get("num_attention_heads", 1):
        return "dinov2"
    raise FoveateError(f"{folder} holds neither DINOv2 (small to large, no registers) nor timm's VGG16")
