"""Which weights a backbone's name stands for, what they can do, and where to get them."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError

from foveate.errors import FoveateError, SettingError
from foveate.networks.families import FAMILIES, Family, Names
from foveate.networks.hub import LOCAL_COPIES, HubFile, sha256_of
from foveate.networks.weights import HEAD_WIDTH, Weights

DEFAULT_BACKBONE, TEXT_BACKBONE = "dinov2-small", "siglip2"
WEIGHTS_FILE, TOKENIZER_FILE = "model.safetensors", "tokenizer.json"


class Published(NamedTuple):
    family: str
    repository: str
    licence: str
    revision: str
    sha256: str
    parts: dict[str, str] = {}  # noqa: RUF012 (never changed)
    """The hash of the tokenizer, and of the tensors with each prefix that are downloaded alone."""


PUBLISHED = {
    "dinov2-small": Published(
        "dinov2",
        "facebook/dinov2-small",
        "Apache-2.0",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    ),
    "dinov2-base": Published(
        "dinov2",
        "facebook/dinov2-base",
        "Apache-2.0",
        "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
        "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    ),
    "dinov2-large": Published(
        "dinov2",
        "facebook/dinov2-large",
        "Apache-2.0",
        "47b73eefe95e8d44ec3623f8890bd894b6ea2d6c",
        "399fba97a95f22c36834418bc69373364a99af3a1153da1c0fb31db567c92e23",
    ),
    "siglip2": Published(
        "siglip2",
        "google/siglip2-base-patch16-224",
        "Apache-2.0",
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        {
            "vision_model.": "fd50e27040d400ab07dec33a7c20ca79473a86bd7c6a2816774bd90120838c25",
            "text_model.": "ca4408160ff120ed2babca7f782df191512c68649896c12966bc99044399e297",
            TOKENIZER_FILE: "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
        },
    ),
    "vgg16": Published(
        "vgg16",
        "timm/vgg16.tv_in1k",
        "BSD-3-Clause",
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

    @property
    def architecture(self) -> Family:
        return FAMILIES[self.family]

    @property
    def has_class_attention(self) -> bool:
        return "cls_token" in self.architecture.image

    @property
    def native_tokens(self) -> int:
        return (self.architecture.size // self.architecture.patch) ** 2

    def bearable(self, tokens: int) -> int:
        """This many tokens, or more if the network would do badly with so few."""
        family = self.architecture
        return tokens if family.flexible or not family.patch else max(tokens, self.native_tokens)

    def weights(self, names: Names | None = None) -> Path:
        """A file with these weights, or the image side's: a local copy, or else from the hub."""
        files = self._local(WEIGHTS_FILE)
        for file in files:
            if sha256_of(file) == self.sha256:
                return file
        if row := self._published:
            whole = HubFile(row.repository, self.revision, WEIGHTS_FILE, self.sha256)
            prefix = (names or self.architecture.image).get("prefix", "")
            if prefix in row.parts and not whole.path.exists():
                return whole._replace(sha256=row.parts[prefix], prefix=prefix).fetch(self.name)
            return whole.fetch(self.name)
        problem = "are not the ones that the model was trained with" if files else "are missing"
        raise FoveateError(
            f"the weights in {self.name} {problem}; set {LOCAL_COPIES} to a folder with a copy"
        )

    def tokenizer(self) -> Path:
        row = self._published
        for file in self._local(TOKENIZER_FILE):
            if not row or sha256_of(file) == row.parts[TOKENIZER_FILE]:
                return file
        if not row:
            raise FoveateError(f"{self.name} has no {TOKENIZER_FILE}, which words need; copy it there")
        return HubFile(row.repository, self.revision, TOKENIZER_FILE, row.parts[TOKENIZER_FILE]).fetch(
            self.name
        )

    @property
    def _published(self) -> Published | None:
        return PUBLISHED.get(self.name) if self.revision else None

    def _local(self, name: str) -> list[Path]:
        folders = [] if self.revision else [Path(self.name)]
        if copies := os.environ.get(LOCAL_COPIES):
            folders += [Path(copies) / Path(self.name).name, Path(copies)]
        return [folder / name for folder in folders if (folder / name).is_file()]


def find_backbone(name: str | os.PathLike[str] = DEFAULT_BACKBONE) -> Backbone:
    """Look up a published backbone, or identify the weights in a folder."""
    if isinstance(name, str) and (row := PUBLISHED.get(name)):
        return Backbone(name, row.family, row.revision, row.sha256)
    folder = Path(name if isinstance(name, os.PathLike) else str(name)).absolute()
    if not (folder / WEIGHTS_FILE).is_file():
        choices = ", ".join(PUBLISHED)
        raise SettingError(f"unknown backbone {str(name)!r}; use {choices}, or a folder with {WEIGHTS_FILE}")
    try:
        family = next((name for name, family in FAMILIES.items() if _holds(folder, family)), None)
    except (SafetensorError, ValueError) as error:
        raise FoveateError(f"the weights in {folder} are damaged ({error}); copy them again") from error
    if family is None:
        raise FoveateError(f"the weights in {folder} are laid out like none of {', '.join(PUBLISHED)}")
    return Backbone(str(folder), family, "", sha256_of(folder / WEIGHTS_FILE))


def _holds(folder: Path, family: Family) -> bool:
    weights = Weights(folder / WEIGHTS_FILE, family.image)
    if family.foreign in weights.stored or not all(map(weights.has, weights.names)):
        return False
    if not family.patch:
        return True
    config = json.loads((folder / "config.json").read_bytes()) if (folder / "config.json").exists() else {}
    width, *_, patch = weights.layer("patch_embed")[0].shape
    heads = config.get("vision_config", config).get("num_attention_heads", width // HEAD_WIDTH)
    return bool(patch == family.patch and width == heads * HEAD_WIDTH)
