"""The bag-of-words peer: VLFeat's fast dense SIFT, faiss k-means and search, and LinearSVC.

    python peer_bovw.py TRAIN.csv TEST.csv

Prints `path,label` for each test photo. It has foveate's words, sample size and Hellinger
histograms, and the usual settings otherwise. Needs faiss-cpu and libvlfeat1.
"""

import csv
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faiss
import numpy as np
import vlfeat
from PIL import Image
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

WORDS, SAMPLE = 2048, 102_400


def describe(row):
    _, descriptors = vlfeat.dense_sift(np.asarray(Image.open(row["path"]).convert("L")) / 255, fast=True)
    return np.minimum(512 * descriptors, 255).astype(np.uint8)


if __name__ == "__main__":
    train, test = (list(csv.DictReader(Path(name).read_text().splitlines())) for name in sys.argv[1:])
    with ThreadPoolExecutor() as pool:
        described = list(pool.map(describe, train + test))
    rng = np.random.default_rng(0)
    sample = np.concatenate([rng.choice(rows, SAMPLE // len(train)) for rows in described[: len(train)]])
    kmeans = faiss.Kmeans(128, WORDS)
    kmeans.train(sample.astype(np.float32))
    nearest = [kmeans.index.search(rows.astype(np.float32), 1)[1].ravel() for rows in described]
    features = normalize(np.sqrt([np.bincount(words, minlength=WORDS) for words in nearest]))
    svm = LinearSVC(C=2).fit(features[: len(train)], [row["label"] for row in train])
    rows = zip((row["path"] for row in test), svm.predict(features[len(train) :]), strict=True)
    csv.writer(sys.stdout).writerows([("path", "label"), *rows])
