"""A floating-point signature encoder behind the pipe of docs/adapters.md.

This is everything but the Fisher vector, which each adapter beside it takes from a library.
"""

import argparse
import json
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Descriptors = NDArray[np.uint8]


class FloatModel(NamedTuple):
    """y = components · (r − mean), then a diagonal Gaussian mixture over y."""

    root: bool
    mean: Floats
    components: Floats
    weights: Floats
    means: Floats
    variances: Floats


Fisher = Callable[[Descriptors, FloatModel], Floats]
"""Eq. (5) for one or more descriptors: the k × d gradients for the means."""


def read_floats(path: str) -> FloatModel:
    """Your own model, from the .npz file that you gave to `rcfc model import`."""
    with np.load(path) as file:
        scale, components = file["input_scale"], file["pca_components"]
        if file["whiten"]:
            components = components / np.sqrt(file["pca_variances"])[:, None]
        mixture = file["gmm_weights"], file["gmm_means"], file["gmm_variances"]
        root = str(file["preprocessing"]) == "root"
        return FloatModel(root, file["pca_mean"] / scale, components * scale, *mixture)


@cache
def read_tables(path: str) -> FloatModel:
    """The real model that a model file stands for (MOD-6)."""
    from rcfc.models import load_model
    from rcfc.models.floats import dequantise

    real = dequantise(load_model(path))
    mixture = real.weights, real.means, real.variances
    return FloatModel(real.preprocessing == "root", real.mean, real.components, *mixture)


def project(descriptors: Descriptors, model: FloatModel, dtype: type[np.floating[Any]]) -> Floats:
    rows = descriptors.astype(dtype)
    if model.root:
        rows = np.sqrt(rows / np.maximum(rows.sum(axis=1, keepdims=True), 1))
    projected: Floats = (rows - model.mean.astype(dtype)) @ model.components.T.astype(dtype)
    return projected


def least_error(gradients: Floats) -> Floats:
    """Eq. (9) on the normalised vector: the smaller the error, the larger this (ENC-8)."""
    unit = gradients / (np.linalg.norm(gradients) or 1)
    # The error is d less this. Adding d would round away the small terms.
    merits: Floats = (2 * np.abs(unit) - unit**2).sum(axis=1)
    return merits


def largest_deviation(gradients: Floats) -> Floats:
    """The rule of MPEG's Test Model 14.2 (spec/cdvs.md). It is interoperable, and not tolerant."""
    merits: Floats = (np.sign(gradients) * np.abs(gradients) ** 0.6).std(axis=1)
    return merits


RULES = {"paper": least_error, "mpeg": largest_deviation}


def encode(
    descriptors: Descriptors, model: FloatModel, budget: int, fisher: Fisher, rule: str = "paper"
) -> bytes:
    k, d = model.means.shape
    if not len(descriptors):
        return bytes(k // 8)
    gradients = fisher(descriptors, model).astype(np.float64)
    signs = gradients > 0
    order = np.argsort(-RULES[rule](gradients), kind="stable")
    mask = np.zeros(k, bool)
    mask[order[signs[order].any(axis=1)][: (8 * budget - k) // d]] = True
    return np.packbits(mask).tobytes() + np.packbits(signs[mask]).tobytes()


def serve(name: str, version: str, fisher: Fisher) -> None:
    parser = argparse.ArgumentParser(description=f"An adapter for rcfc-conform around {name}.")
    parser.add_argument("--floats", metavar="FILE", help="use this .npz model for every request")
    parser.add_argument("--rule", choices=RULES, default="paper", help="how Gaussians are chosen")
    options = parser.parse_args()
    own = read_floats(options.floats) if options.floats else None
    reply: dict[str, object]
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if request["op"] == "hello":
            reply = {"name": name, "version": version, "profiles": ["signature-encoder"]}
        elif request["op"] == "encode":
            rows = np.frombuffer(bytes.fromhex(request["descriptors"]), np.uint8).reshape(-1, 128)
            model = own or read_tables(request["model_file"])
            reply = {"stream": encode(rows, model, request["budget"], fisher, options.rule).hex()}
        else:
            reply = {"unsupported": "this is an encoder only"}
        print(json.dumps({"id": request["id"]} | reply), flush=True)
