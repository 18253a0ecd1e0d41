"""Check foveate's graphs against PyTorch, which stays in an environment of its own.

    python benchmarks/check_graphs.py PHOTOS --peer-python PYTHON [--backbone B]...
    python benchmarks/check_graphs.py --record --peer-python PYTHON

PYTHON has torch and transformers. A transformer sees each photo in one of three grids of patches,
every second time with patches left out. Exits 1 if any pooled vector has a cosine with PyTorch's
below 0.9999 in float32, or below 0.99 in int8. For SigLIP 2, the second floor is on their mean.
--record writes PyTorch's vectors for the tests.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download

from foveate.arrays import l2_normalize
from foveate.networks import cnn, vit
from foveate.networks.backbones import PUBLISHED, WEIGHTS_FILE, find_backbone
from foveate.networks.text import embed_text
from foveate.photos.folders import photos_under
from foveate.photos.photo import Photo

TESTS = Path(__file__).parent.parent / "tests"
PHRASES = (
    "A red disc.",
    "a blue grid",
    "ein gelbes Dreieck",
    "雪の中の狐 🦊",
    "",
    "a very  long\tphrase " * 30,
)


def make_case(index, path, backbone):
    photo, family = Photo(path), backbone.architecture
    if not family.patch:
        return photo.read((family.size, family.size)), np.ones(1, bool)
    shape, tokens = (((1, 1), backbone.native_tokens), (photo.size, 144), (photo.size, 256))[index % 3]
    columns, rows = vit.patch_grid(backbone, shape, backbone.bearable(tokens))
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    keep = np.hypot(x, y) < (1 if index % 2 else 2)
    return photo.read((columns * family.patch, rows * family.patch)), keep


def reference(backbone, cases, python, side=""):
    """PyTorch's outputs for each case."""
    patterns = ["*.json", WEIGHTS_FILE]
    weights = snapshot_download(
        PUBLISHED[backbone.name].repository, revision=backbone.revision, allow_patterns=patterns
    )
    script = Path(__file__).with_name("torch_reference.py")
    with tempfile.TemporaryDirectory() as folder:
        inputs, outputs = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(inputs, *(array for case in cases for array in case))
        subprocess.run([python, script, backbone.family + side, weights, inputs, outputs], check=True)
        found = list(np.load(outputs).values())
    each = len(found) // len(cases)
    return [found[start : start + each] for start in range(0, len(found), each)]


def outputs(backbone, precision, pixels_or_phrase, keep):
    if isinstance(pixels_or_phrase, str):
        return embed_text(backbone, precision, [pixels_or_phrase])
    if backbone.architecture.patch:
        return vit.forward(pixels_or_phrase, backbone, precision, keep)
    return [cnn.forward(pixels_or_phrase, backbone, precision)]


def cosine(ours, theirs):
    return l2_normalize(ours.ravel().astype(float)) @ l2_normalize(theirs.ravel().astype(float))


def agrees(backbone, cases, python, side=""):
    expected, holds = reference(backbone, cases, python, side), True
    of_int8 = np.mean if backbone.architecture.text else np.min
    for precision, floor, statistic in (("float32", 0.9999, np.min), ("int8", 0.99, of_int8)):
        pairs = zip(cases, expected, strict=True)
        cosines = np.transpose([list(map(cosine, outputs(backbone, precision, *c), e)) for c, e in pairs])
        named = zip(vit.VitOutput._fields, cosines, strict=False)
        report = (f"{name} {c.mean():.5f} (lowest {c.min():.5f})" for name, c in named)
        print(f"{backbone.name + side:13} {precision:8}", "   ".join(report), flush=True)
        holds &= statistic(cosines[0]) >= floor
    return holds


def record(python):
    arrays = {"phrases": np.array(PHRASES)}
    for backbone in map(find_backbone, ("dinov2-small", "siglip2")):
        paths = [TESTS / "models" / f"{kind}.png" for kind in ("disc", "grid", "triangle")]
        cases = [make_case(index, path, backbone) for index, path in enumerate(paths)]
        arrays[backbone.name] = [found[0].ravel() for found in reference(backbone, cases, python)]
        arrays |= {f"{backbone.name} {path.stem}": keep for path, (_, keep) in zip(paths, cases, strict=True)}
    arrays["text"] = [
        found[0].ravel() for found in reference(backbone, [(p, 0) for p in PHRASES], python, "_text")
    ]
    np.savez_compressed(TESTS / "pytorch.npz", **arrays)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path, nargs="?")
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--backbone", action="append", choices=PUBLISHED)
    parser.add_argument("--count", type=int, default=48)
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    if arguments.record:
        return record(arguments.peer_python)
    paths = np.random.default_rng(0).choice(list(photos_under(arguments.photos)), arguments.count, False)
    holds = True
    for backbone in map(find_backbone, arguments.backbone or PUBLISHED):
        cases = [make_case(index, path, backbone) for index, path in enumerate(paths)]
        holds &= agrees(backbone, cases, arguments.peer_python)
        if backbone.architecture.text:
            holds &= agrees(backbone, [(phrase, 0) for phrase in PHRASES], arguments.peer_python, "_text")
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
