"""The specification's own code, with probes that note what passes through a query."""

from collections import defaultdict
from functools import cache
from itertools import groupby, pairwise
from types import SimpleNamespace

import numpy as np

from rcfc.core.encoder import fisher_gradients
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.runner.planning import Selection, make_plan
from rcfc_conformance.vectors.reading import load_vectors
from tests.spec import oracle

# The text that stands before an expression, the expression, and the name that it is noted under.
_PROBES = [
    ("return sum(weight * ", "(sample - centre)", "centred"),
    ("coefficients = [", "analyse(one, axis, model.local)", "coefficient"),
    ("half = ", "half_step << 10", "half"),
    ("min(", "max(coefficient + alphabet * half, 0)", "dividend"),
    ("value = ", "(2 * row[t] + 1 - len(frequencies)) * half_step", "value"),
    ("to_byte(round_shift(", "total", "sum"),
    ("min(max(", "sample", "sample"),
    ("return columns, ", "columns * rows", "grid"),
    ("return ", "(grid // (2 * count)).bit_length()", "shift"),
    ("if ", "cell", "cell", " >= grid"),
    ("        unit = ", "width >> 16", "unit"),
    (
        "low, width = low + unit * sum(frequencies[:symbol]), ",
        "unit * frequencies[symbol]",
        "width",
    ),
    ("digits.append(", "low >> 24", "digit"),
    ("digits.append(-(-", "low", "last low"),
    ("if ", "self.value", "distance", " < self.width"),
    ("magnitudes = [", "abs(value) >> 12", "magnitude"),
    ("whole = quarter_log(", "sum(magnitudes) + local.noise_floor", "whole"),
    ("local.flip_odds[", "min(max(trust - doubt, 0), 47)", "context"),
    ("min(max(trust - ", "doubt", "doubt"),
]
_WATCHERS = [
    ("    code, carry = [], 0\n", "    watch_code(decisions, digits)\n"),
    ("    return min(max(coefficient", "    watch_step(coefficient, half_step, alphabet)\n"),
]


@cache
def planned(name, capacity=300, profile="query"):
    """The cases of a run that claims one profile and one model."""
    claim = Claim((profile,), models=(name,), max_descriptors=capacity)
    return make_plan(load_vectors(), claim, Selection(), seed="ranges").cases


def edited(model, *edits, quick=True, **names):
    """The specification's program after these edits, if `quick` with the codec's gradients.

    `names` are added to it, or take the place of its functions.
    """
    text = oracle.source()
    for before, after in edits:
        assert text.count(before) == 1, before
        text = text.replace(before, after)
    namespace = {}
    exec(text, namespace)

    def sum_gradients(rows, _):
        rows = np.array(rows, np.uint8).reshape(-1, 128)
        return fisher_gradients(rows, model.tables).tolist()

    namespace["isqrt"] = cache(namespace["isqrt"])
    if quick:
        namespace["sum_gradients"] = sum_gradients
    namespace.update(names)
    return SimpleNamespace(**namespace)


class Probed:
    """`seen` has a set of values for each name, from all the cases that were put to it."""

    def __init__(self, model, probes=_PROBES, **names):
        self.seen = defaultdict(set)
        edits = [
            (before + code + "".join(after), f"{before}note({name!r}, {code}){''.join(after)}")
            for before, code, name, *after in probes
        ]
        edits = [(place, watcher + place) for place, watcher in _WATCHERS] + edits
        hooks = {"note": self._note, "watch_code": self._code, "watch_step": self._step}
        self.spec = edited(model, *edits, **hooks, **names)
        self.model = self.spec.QueryModel(bytes(model))

    def put(self, case):
        spec, model, request = self.spec, self.model, case.request
        self.part = "local" if "query" in case.operation.name else "coded"
        try:
            if case.operation.name == "encode-query":
                spec.write_local(descriptors_of(request).tolist(), request, model)
            elif case.operation.name == "decode-query":
                spec.read_query(bytes.fromhex(request["stream"]), model)
            elif case.operation.name == "make-coded":
                prediction = spec.Prediction(descriptors_of(request), model, request["point"])
                original = spec.read_stream(bytes.fromhex(request["original"]), *case.shape)
                trusts = request["mask_trust"], request["sign_trust"]
                spec.write_coded(original, prediction, trusts, model.local)
        except spec.StreamError:
            assert case.is_invalid

    def _note(self, name, value):
        self.seen[name].add(value)
        return value

    def _step(self, coefficient, half_step, alphabet):
        half = half_step << 10
        edge, offset = divmod(coefficient + alphabet * half + 1, 2 * half)
        if offset < 2 and 0 < edge < alphabet:
            self.seen["edge"].add((half_step, coefficient > 0, "on" if offset else "below"))

    def _code(self, decisions, digits):
        self.seen["last digit"].add(digits[-1])
        runs = [(digit, len(list(run))) for digit, run in groupby(digits)]
        for before, (digit, _) in pairwise(runs):
            length = 1 + (before[1] if before[0] == 255 else 0)
            self.seen[self.part, "carried" if digit > 255 else "held"].add(length)
