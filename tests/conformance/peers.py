"""The example adapters as modules, and a driver that runs an implementation in this process."""

import ctypes.util
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest

from rcfc.models.floats import dequantise
from rcfc_conformance.drivers import Driver
from rcfc_conformance.drivers.adapter import Subject
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.protocol.messages import Reply
from rcfc_conformance.runner.execution import Execution
from rcfc_conformance.runner.planning import Selection, make_plan
from rcfc_conformance.runner.record import Record
from rcfc_conformance.runner.verdict import judge_record
from rcfc_conformance.vectors.reading import load_vectors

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
        return Reply(self.handle({"op": case.operation.name, **case.request}, case.model))


def record_of(handle, plan):
    """The record of a run of `handle(request, model) -> reply`."""
    record = Record(plan, Subject("pipe", ["adapter"]))
    Execution(record, [InProcess(handle, plan.claim)]).ask_all()
    return record


def run_suite(handle, profile="signature-encoder", vectors=None, **choices):
    return record_of(
        handle, make_plan(vectors or golden(), Claim((profile,)), Selection(**choices))
    )


def judge_suite(handle, **choices):
    return judge_record(run_suite(handle, **choices))
