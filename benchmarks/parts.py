"""Time the parts of the first paper beside their originals, in CPU time on one thread.

    python benchmarks/parts.py saliency|sift|sparse|mean-shift PHOTO... [--edison-python PYTHON]

sift needs VLFeat's C library, sparse needs spams-bin, and mean-shift needs a PYTHON that has
pymeanshift. Compilation is not timed.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from processes import measure
from sklearn.metrics import adjusted_rand_score

import foveate
from foveate.papers.fidalgo.patch_sift import patch_sift
from foveate.papers.fidalgo.sparse import Coder, learn_atoms
from foveate.runtime.blas import serial_blas
from foveate.vision.sift import to_grey


def cpu_seconds(function, repeats):
    """The median time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return median(times), result


def ratio(ours, theirs):
    return f"ours {1000 * ours:8.1f} ms   peer {1000 * theirs:8.1f} ms {theirs / ours:6.1f}x"


def saliency(images, _):
    for image in images:
        seconds, _ = cpu_seconds(lambda image=image: foveate.auto_blur(image).mask, 101)
        yield image, f"auto_blur {1000 * seconds:.2f} ms"


def sift(images, _):
    import vlfeat

    for image in images:
        grey = to_grey(image)
        ours, (centres, descriptors) = cpu_seconds(partial(foveate.dense_sift, grey), 15)
        theirs, _ = cpu_seconds(partial(vlfeat.dense_sift, grey, fast=True), 7)
        frames, exact = vlfeat.dense_sift(grey)
        same, error = np.array_equal(centres, frames), np.abs(descriptors - exact).max()
        yield image, f"{ratio(ours, theirs)}   same frames {same}, largest difference {error:.4f}"


def sparse(images, _):
    import spams

    described = [patch_sift(to_grey(image), 7, 34)[1] for image in images]
    # The dictionary comes from the mirror images, so that no descriptor is one of its atoms.
    mirrored = np.concatenate([patch_sift(to_grey(image[:, ::-1]), 5, 34)[1] for image in images])
    atoms = learn_atoms(mirrored, 2048, 0.15, np.random.default_rng(0))
    for image, points in zip(images, described, strict=True):
        # Both sides pay for the Gram matrix in each call.
        ours, codes = cpu_seconds(lambda x=points: Coder(atoms, 0.15).code(x), 3)
        theirs, exact = cpu_seconds(partial(spams.lasso, points.T, D=atoms.T, lambda1=0.15, numThreads=1), 3)
        found, best = (
            0.5 * ((points - s @ atoms) ** 2).sum() + 0.15 * abs(s).sum() for s in (codes, exact.T)
        )
        yield image, f"{ratio(ours, theirs)}   {len(points)} descriptors, objective {found / best - 1:+.4%}"


def mean_shift(images, arguments):
    foveate.mean_shift(images[0][:32, :32])
    script = Path(__file__).with_name("peer_edison.py")
    for image in images:
        for level in ("exact", "medium"):
            with tempfile.TemporaryDirectory() as folder:
                pixels, output = Path(folder, "pixels.npy"), Path(folder, "labels.npy")
                np.save(pixels, image)
                theirs = float(measure(arguments.edison_python, script, pixels, level, output).output)
                if level == "exact":
                    truth = np.load(output).ravel()
            ours, labels = cpu_seconds(partial(foveate.mean_shift, image, exact=level == "exact"), 1)
            index, regions = adjusted_rand_score(truth, labels.ravel()), (labels.max() + 1) / len(set(truth))
            yield image, f"{level:6} {ratio(ours, theirs)}   Rand index {index:.3f}, regions x{regions:.2f}"


if __name__ == "__main__":
    parts = {"saliency": saliency, "sift": sift, "sparse": sparse, "mean-shift": mean_shift}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("photos", nargs="+")
    parser.add_argument("--edison-python")
    options = parser.parse_args()
    with serial_blas():
        for picture, line in parts[options.part](list(map(foveate.read_image, options.photos)), options):
            print(f"{picture.shape[1]:4}x{picture.shape[0]:<4} {line}", flush=True)
