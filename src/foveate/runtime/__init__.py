"""Threads, clusters, compiled kernels, the cache and safe writes. Nothing here knows of photos."""
