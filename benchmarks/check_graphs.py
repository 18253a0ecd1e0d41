"""Check foveate's graphs against PyTorch, which stays in an environment of its own.

    python benchmarks/check_graphs.py PHOTOS --peer-python PYTHON

PYTHON has torch and transformers. DINOv2 sees each photo at its own aspect ratio and one of three
sizes, every second time with patches left out. Exits 1 if the features of any photo have a cosine
with PyTorch's below 0.9999 in float32 or 0.99 in int8.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from foveate.arrays import unit_length
from foveate.data.folders import photos_under
from foveate.data.photo import Photo
from foveate.networks import dinov2, vgg16
from foveate.networks.backbones import PUBLISHED, find_backbone

FLOORS = {"float32": 0.9999, "int8": 0.99}


def make_case(index, path, family):
    photo = Photo(path)
    if family == "vgg16":
        return photo.read(vgg16.INPUT_SIZE), np.ones(1, bool)
    columns, rows = dinov2.patch_grid(photo.size, (144, 192, 256)[index % 3])
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    keep = np.hypot(x, y) < (1 if index % 2 else 2)
    return photo.read((columns * dinov2.PATCH, rows * dinov2.PATCH)), keep


def reference(backbone, cases, python):
    from huggingface_hub import hf_hub_download

    hf_hub_download(PUBLISHED[backbone.name].repository, "config.json", revision=backbone.revision)
    script = Path(__file__).with_name("torch_reference.py")
    with tempfile.TemporaryDirectory() as folder:
        inputs, outputs = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(inputs, *(array for case in cases for array in case))
        subprocess.run(
            [python, script, backbone.family, backbone.weights().parent, inputs, outputs], check=True
        )
        return list(np.load(outputs).values())


def cosine(ours, theirs):
    return unit_length(ours.ravel().astype(float)) @ unit_length(theirs.ravel().astype(float))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--count", type=int, default=48)
    arguments = parser.parse_args()
    paths = np.random.default_rng(0).choice(list(photos_under(arguments.photos)), arguments.count, False)
    holds = True
    for backbone in map(find_backbone, PUBLISHED):
        cases = [make_case(index, path, backbone.family) for index, path in enumerate(paths)]
        expected = reference(backbone, cases, arguments.peer_python)
        for precision, floor in FLOORS.items():
            if backbone.family == "vgg16":
                names, ours = ["fc1"], [vgg16.fc1(pixels, backbone, precision) for pixels, _ in cases]
            else:
                looks = [dinov2.look_at(pixels, backbone, precision, keep) for pixels, keep in cases]
                names, ours = dinov2.Look._fields, [output for look in looks for output in look]
            cosines = np.reshape(
                [cosine(*pair) for pair in zip(ours, expected, strict=True)], (len(cases), -1)
            )
            report = (
                f"{n} {c.mean():.5f} (lowest {c.min():.5f})" for n, c in zip(names, cosines.T, strict=True)
            )
            print(f"{backbone.name:13} {precision:8}", "   ".join(report), flush=True)
            holds &= cosines[:, 0].min() >= floor
    return not holds


if __name__ == "__main__":
    sys.exit(int(main()))
