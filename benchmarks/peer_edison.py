"""Run EDISON in an environment of its own, which has pymeanshift (GPL). Prints its CPU seconds.

python peer_edison.py PIXELS.npy exact|medium LABELS.npy
"""

import sys
import time

import numpy as np
import pymeanshift

if __name__ == "__main__":
    pixels, level = np.load(sys.argv[1]), ("exact", "medium").index(sys.argv[2])
    start = time.process_time()
    _, labels, _ = pymeanshift.segment(pixels, 30, 5, 40, level)
    print(time.process_time() - start)
    np.save(sys.argv[3], labels)
