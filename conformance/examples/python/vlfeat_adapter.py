"""VLFeat's `vl_fisher_encode` in float32 as a signature encoder. It needs libvl (libvlfeat-dev).

rcfc-conform run --level tolerant -- python vlfeat_adapter.py
"""

import ctypes
import ctypes.util
from functools import cache

import numpy as np
from float_adapter import Descriptors, FloatModel, Floats, project, serve

VL_TYPE_FLOAT = 1
SIZE = ctypes.c_uint64
FLOATS = np.ctypeslib.ndpointer(np.float32, flags="C_CONTIGUOUS")


@cache
def library() -> ctypes.CDLL:
    path = ctypes.util.find_library("vl")
    if path is None:
        raise OSError("VLFeat's shared library, vl, is not installed")
    vl = ctypes.CDLL(path)
    vl.vl_get_version_string.restype = ctypes.c_char_p
    vl.vl_fisher_encode.restype = SIZE
    mixture = (FLOATS, SIZE, SIZE, FLOATS, FLOATS)
    vl.vl_fisher_encode.argtypes = (FLOATS, ctypes.c_uint32, *mixture, FLOATS, SIZE, ctypes.c_int)
    return vl


def fisher(descriptors: Descriptors, model: FloatModel) -> Floats:
    k, d = model.means.shape
    rows, means, variances, weights = (
        np.ascontiguousarray(array, np.float32)
        for array in (
            project(descriptors, model, np.float32),
            model.means,
            model.variances,
            model.weights,
        )
    )
    # The gradients for the means come first, then those for the variances.
    vector = np.empty((2, k, d), np.float32)
    # No flags: the square root of the "improved" vector would change the selection.
    library().vl_fisher_encode(
        vector, VL_TYPE_FLOAT, means, d, k, variances, weights, rows, len(rows), 0
    )
    gradients: Floats = vector[0]
    return gradients


if __name__ == "__main__":
    serve("VLFeat", library().vl_get_version_string().decode(), fisher)
