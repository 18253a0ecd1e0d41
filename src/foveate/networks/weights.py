"""Reading a publisher's weights by the graph's names."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from foveate.arrays import Array
from foveate.networks.families import Names

HEAD_WIDTH = 64
"""Of each head of attention, in every family."""


class Weights:
    """Each tensor is read when it is asked for, as float32. `block` numbers the layers that repeat."""

    def __init__(self, path: Path, names: Names) -> None:
        self.file = safe_open(path, "np")
        self.stored = set(self.file.keys())
        self.names = {
            ours: names.get("prefix", "") + name for ours, name in names.items() if ours != "prefix"
        }

    def has(self, name: str, block: int = 0) -> bool:
        theirs = self.names.get(name, "").format(block)
        return not self.stored.isdisjoint((theirs, f"{theirs}.weight"))

    def tensor(self, name: str, block: int = 0, suffix: str = "") -> Array:
        return np.asarray(self.file.get_tensor(self.names[name].format(block) + suffix), np.float32)

    def layer(self, name: str, block: int = 0) -> tuple[Array, Array]:
        return self.tensor(name, block, ".weight"), self.tensor(name, block, ".bias")

    def rows(self, name: str, indices: list[int]) -> Array:
        """Some rows of a table that is too large to read."""
        table = self.file.get_slice(self.names[name])
        return np.concatenate([table[index : index + 1] for index in indices], dtype=np.float32)
