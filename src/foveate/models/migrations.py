"""Bringing the content of an older model file up to the current format."""

from typing import Any

import numpy as np

from foveate.arrays import Array

_OUTLINE = {"faintest": 0.15, "tight": [0.45, 0.05], "loose": [0.3, 0.1], "rivals": 0.4}
_FISHER = {
    "least_weight": 0.02,
    "sift_pixels": 120_000,
    "sift_bin": 4,
    "colour_pixels": 25_000,
    "colour_cell": 3,
}
_CONSTANTS_OF_1: dict[str, dict[str, Any]] = {
    "glance": _OUTLINE,
    "recurring": _OUTLINE,
    "dinov2": {"sparsest": 1 / 16},
    "fisher": _FISHER,
    "colour": _FISHER,
    "bovw": {"pixels": 1_000_000},
    "scspm": {"longest_side": 300},
    "regions": {"pixels": 120_000, "bandwidths": [7.0, 6.5]},
    "latent-svm": {"prior_scale": 10.0},
}


def migrate_from_1(content: dict[str, Any], tensors: dict[str, Array]) -> None:
    """Version 1 left some settings to the code, and kept its one temperature in the views' weights."""
    for view in content["views"]:
        for step in (view["filter"], view["encoder"], view["head"]):
            step["settings"] |= _CONSTANTS_OF_1.get(step["name"], {})
    classes = len(content["classes"])
    content["calibration"] = {"name": "calibration", "settings": {}}
    tensors |= {"calibration/sharpness": np.ones(classes), "calibration/log_prior": np.zeros(classes)}
    tensors.setdefault("seen", np.empty(0, np.uint64))
    tensors["perceptual_hashes"] = np.empty((0, 32), np.uint8)
