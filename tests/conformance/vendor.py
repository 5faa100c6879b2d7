"""A vendor who shares nothing with us: VLFeat's SIFT, and a float model trained on it."""

import ctypes
from ctypes import c_double, c_float, c_int, c_void_p

import numpy as np
from PIL import Image
from sklearn.decomposition import PCA

from tests.conformance.peers import vlfeat_adapter

SIZE = vlfeat_adapter.SIZE


def fields(kind, names):
    return [(name, kind) for name in names.split()]


class Keypoint(ctypes.Structure):
    _fields_ = (*fields(c_int, "o ix iy level"), *fields(c_float, "x y s sigma"))


class SiftFilter(ctypes.Structure):
    """The start of VlSiftFilt. Its accessors are inline functions, which the library lacks."""

    _fields_ = (
        *fields(c_double, "sigman sigma0 sigmak dsigma0"),
        *fields(c_int, "width height octaves levels o_min s_min s_max o_cur"),
        *fields(c_void_p, "temp octave dog"),
        *fields(c_int, "octave_width octave_height"),
        ("filter", c_void_p),
        ("filter_sigma", c_double),
        ("filter_width", SIZE),
        ("keys", ctypes.POINTER(Keypoint)),
        *fields(c_int, "key_count key_room"),
        ("peak_threshold", c_double),
    )


def call(name, *arguments, returns=c_int):
    function = getattr(vlfeat_adapter.library(), f"vl_{name}")
    function.restype = returns
    return function(*(a.ctypes if isinstance(a, np.ndarray) else a for a in arguments))


def sift(path, side=320, limit=300):
    """The descriptors of the coarsest keypoints, in bytes as VLFeat's own tools write them."""
    with Image.open(path) as photo:
        grey = photo.convert("L")
    grey.thumbnail((side, side))
    pixels = np.array(grey, np.float32)
    handle = call("sift_new", *grey.size, -1, 3, 0, returns=ctypes.POINTER(SiftFilter))
    state, keys = handle.contents, []
    assert (state.width, state.height, state.levels, state.peak_threshold) == (*grey.size, 3, 0)
    angles, row = (c_double * 4)(), np.empty(128, np.float32)
    finished = call("sift_process_first_octave", handle, pixels)
    while not finished:
        call("sift_detect", handle)
        for key in map(ctypes.byref, state.keys[: state.key_count][-limit:]):
            for angle in angles[: call("sift_calc_keypoint_orientations", handle, angles, key)][:1]:
                call("sift_calc_keypoint_descriptor", handle, row, key, c_double(angle))
                keys.append(np.minimum(512 * row, 255).astype(np.uint8))
        finished = call("sift_process_next_octave", handle)
    call("sift_delete", handle)
    return np.array(keys[::-1][:limit], np.uint8).reshape(-1, 128)


def train(path, descriptors, k, d, preprocessing, whiten, rounds=15):
    """Write a float32 model from scikit-learn's PCA and VLFeat's GMM, as `model import` reads."""
    rows = descriptors.astype(np.float32)
    if preprocessing == "root":
        rows = np.sqrt(rows / np.maximum(rows.sum(axis=1, keepdims=True), 1))
    pca = PCA(d, whiten=whiten, random_state=0).fit(rows)
    y = np.ascontiguousarray(pca.transform(rows), np.float32)
    call("rand_seed", c_void_p(call("get_rand", returns=c_void_p)), 1)
    gmm = c_void_p(
        call("gmm_new", vlfeat_adapter.VL_TYPE_FLOAT, SIZE(d), SIZE(k), returns=c_void_p)
    )
    call("gmm_set_max_num_iterations", gmm, SIZE(rounds))
    call("gmm_set_covariance_lower_bound", gmm, c_double(1e-4 * y.var(axis=0).max()))
    call("gmm_cluster", gmm, y, SIZE(len(y)))

    def fitted(name, *shape):
        pointer = call(f"gmm_get_{name}", gmm, returns=ctypes.POINTER(c_float))
        return np.ctypeslib.as_array(pointer, shape)

    np.savez(
        path,
        preprocessing=preprocessing,
        input_scale=1,
        whiten=whiten,
        pca_mean=pca.mean_,
        pca_components=pca.components_,
        pca_variances=pca.explained_variance_,
        gmm_weights=fitted("priors", k),
        gmm_means=fitted("means", k, d),
        gmm_variances=fitted("covariances", k, d),
    )
    call("gmm_delete", gmm)
