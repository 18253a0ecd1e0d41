"""VLFeat's dense SIFT through ctypes, as a peer. Needs its C library (Debian: libvlfeat1)."""

import ctypes
import ctypes.util

import numpy as np

_library = ctypes.CDLL(ctypes.util.find_library("vl"))
_library.vl_dsift_new_basic.restype = ctypes.c_void_p


class _Filter(ctypes.Structure):
    """The start of VlDsiftFilter. Its accessors are inline, so the library does not export them."""

    _fields_ = (
        ("sizes_and_geometry", ctypes.c_int * 13),
        ("flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("frame_count", ctypes.c_int),
        ("descriptor_length", ctypes.c_int),
        ("frames", ctypes.POINTER(ctypes.c_double)),
        ("descriptors", ctypes.POINTER(ctypes.c_float)),
    )


def dense_sift(grey, step=7, size=7, fast=False):
    grey = np.ascontiguousarray(grey, np.float32)
    handle = ctypes.c_void_p(_library.vl_dsift_new_basic(grey.shape[1], grey.shape[0], step, size))
    state = _Filter.from_address(handle.value)
    state.flat_window = fast
    _library.vl_dsift_process(handle, ctypes.c_void_p(grey.ctypes.data))
    centres = np.ctypeslib.as_array(state.frames, (state.frame_count, 4))[:, :2].copy()
    descriptors = np.ctypeslib.as_array(state.descriptors, (state.frame_count, 128)).copy()
    _library.vl_dsift_delete(handle)
    return centres, descriptors
