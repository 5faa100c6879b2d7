"""The example adapters as modules, and a driver that runs an implementation in this process."""

import ctypes.util
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest

from rcfc.models.floats import dequantise
from rcfc_conformance.claim import Claim
from rcfc_conformance.drivers import Driver, Response
from rcfc_conformance.operations.signature import descriptors_of
from rcfc_conformance.planning import Choices, plan
from rcfc_conformance.running import run_cases
from rcfc_conformance.vectors import load_vectors
from rcfc_conformance.verdict import judge_record

EXAMPLES = Path(__file__).parents[2] / "conformance" / "examples" / "python"
sys.path.append(str(EXAMPLES))
float_adapter, skimage_adapter, vlfeat_adapter = (
    import_module(f"{name}_adapter") for name in ("float", "skimage", "vlfeat")
)

needs_vlfeat = pytest.mark.skipif(
    not ctypes.util.find_library("vl"), reason="needs VLFeat's shared library (libvlfeat-dev)"
)
FISHERS = {"vlfeat": vlfeat_adapter.fisher, "skimage": skimage_adapter.fisher}
PEERS = [pytest.param("vlfeat", marks=needs_vlfeat), "skimage"]

golden = cache(load_vectors)


def command_of(peer, *options):
    return [sys.executable, str(EXAMPLES / f"{peer}_adapter.py"), *map(str, options)]


@cache
def floats_of(model):
    real = dequantise(model)
    mixture = real.weights, real.means, real.variances
    return float_adapter.FloatModel(
        real.preprocessing == "root", real.mean, real.components, *mixture
    )


def peer_encoder(peer, rule="paper", floats=None):
    """(descriptors, model, budget) -> stream."""
    return lambda rows, model, budget: float_adapter.encode(
        rows, floats or floats_of(model), budget, FISHERS[peer], rule
    )


def as_handler(encode):
    return lambda request, model: {
        "stream": encode(descriptors_of(request), model, request["budget"]).hex()
    }


class InProcess(Driver):
    def __init__(self, handle, claim):
        self.handle, self.claim = handle, claim

    def hello(self):
        return self.claim

    def ask(self, case, wire_id, stages=False):
        return Response(self.handle({"op": case.op, **case.request}, case.model))

    def close(self):
        pass


def run_suite(handle, profile="signature-encoder", vectors=None, **choices):
    """The record of a run of `handle(request, model) -> reply`."""
    driver = InProcess(handle, Claim((profile,)))
    record = plan(vectors or golden(), driver.hello(), Choices(**choices))
    run_cases(record, [driver])
    return record


def judge_suite(handle, **choices):
    return judge_record(run_suite(handle, **choices))
