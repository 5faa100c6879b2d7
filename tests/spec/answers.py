"""The specification's program as an implementation: its answer to a vector."""

import hashlib
import json
from functools import cache

import numpy as np

from rcfc_conformance.vectors.reading import GOLDEN, load_vectors
from tests.spec.query_answers import answer_query

# The slow steps, whose results are kept.
REMEMBERED = ("preprocess", "project", "posteriors", "sum_gradients", "selection_keys")


@cache
def golden():
    return load_vectors()


@cache
def records():
    """Each vector as its file holds it, by id. `judge` vectors bind prose, not the program."""
    names = json.loads((GOLDEN / "index.json").read_bytes())["files"]
    files = (json.loads((GOLDEN / name).read_bytes()) for name in names if name.endswith(".json"))
    return {r["id"]: r for file in files for r in file["cases"] if r["op"] != "judge"}


@cache
def _model_file(name):
    return bytes(golden().models[name])


class Program:
    """A run of the specification's code. `memory` holds results by the name of their function."""

    def __init__(self, blocks, memory):
        self.names, self.memory, self.used = {}, memory, set()
        for block in blocks:
            exec(block, self.names)
        self.names["isqrt"] = cache(self.names["isqrt"])
        for name in REMEMBERED:
            self.names[name] = self._remembering(name, self.names[name])

    def __getattr__(self, name):
        self.used.add(name)
        return self.names[name]

    def _remembering(self, name, function):
        return lambda values, tables: self.recall(
            name, (_frozen(values), tables), function, values, tables
        )

    def recall(self, name, key, function, *arguments):
        results = self.memory.setdefault(name, {})
        if key not in results:
            results[key] = function(*arguments)
        return results[key]

    def sections(self, record):
        name = record["model"]
        sections = self.recall("read_sections", name, self.read_sections, _model_file(name))
        assert sections == golden().models[name].sections
        return sections

    def tables(self, record):
        payload = self.sections(record)["SIGN"]
        return self.recall("Tables", payload, self.Tables, payload)

    def agrees(self, record):
        """Whether it gives the vector's answer, its error offset and every one of its stages."""
        expected = {key: value for key, value in record["expected"].items() if key != "clause"}
        try:
            got = ANSWERS[record["op"]](self, record, **record["input"])
        except self.StreamError as error:
            got = dict(zip(("rejected", "bit_offset"), error.args, strict=True))
        stages = got.pop("stages", {})
        return got == expected and all(
            _stage_agrees(stage, *stages[name]) for name, stage in record.get("stages", {}).items()
        )


def _frozen(values):
    if not isinstance(values, list):
        return values
    return tuple(map(tuple, values) if values and isinstance(values[0], list) else values)


def _stage_agrees(stage, values, repeat):
    digest, data = hashlib.sha256(), np.array(values, ">i8").tobytes()
    for _ in range(repeat):
        digest.update(data)
    return digest.hexdigest() == stage["sha256"] and stage.get("values", values) == values


def _rows(descriptors):
    data = bytes.fromhex(descriptors)
    return [data[start : start + 128] for start in range(0, len(data), 128)]


def _encode(spec, record, k, d, descriptors, budget):
    tables, rows, repeat = spec.tables(record), _rows(descriptors), record.get("repeat", 1)
    if "/rate-" in record["id"]:
        counts = [*tables.point_counts, tables.reference_count]
        assert spec.capacity(budget, k, d) in counts
    preprocessed = [spec.preprocess(row, tables) for row in rows]
    projected = [spec.project(r, tables) for r in preprocessed]
    # ENC-6 is an exact sum, so repeated descriptors multiply it.
    gradients = [[repeat * value for value in row] for row in spec.sum_gradients(rows, tables)]
    if repeat > 1:
        stream = spec.write_stream(spec.select(gradients, tables, spec.capacity(budget, k, d)))
    else:
        stream = spec.encode(rows, tables, budget)
    if 8 * budget >= k + k * d and repeat == 1:
        assert spec.encode(rows, tables, None) == stream
    stages = {
        "preprocessed": (preprocessed, repeat),
        "projected": (projected, repeat),
        "posteriors": ([spec.posteriors(y, tables) for y in projected], repeat),
        "gradients": (gradients, 1),
        "keys": (spec.selection_keys(gradients, tables), 1),
    }
    return {"stream": stream.hex(), "stages": stages}


def _matrix(spec, text, k, d):
    return spec.read_stream(bytes.fromhex(text), k, d)


def _decode(spec, record, k, d, stream):
    present = {i: row for i, row in enumerate(_matrix(spec, stream, k, d)) if any(row)}
    words = ["".join(map(str, row)) for row in present.values()]
    return {"gaussians": list(present), "words": words}


def _score(spec, record, k, d, query, reference):
    pair = _matrix(spec, query, k, d), _matrix(spec, reference, k, d)
    if record["op"] == "score":
        score = spec.score(*pair, d)
    else:
        score = spec.weighted_score(*pair, spec.read_weights(spec.sections(record)["WGHT"], d))
    return dict(zip(("numerator", "query_count", "reference_count"), score, strict=True))


def _rank(spec, record, k, d, query, references):
    ours = _matrix(spec, query, k, d)
    return {"order": spec.rank([spec.score(ours, _matrix(spec, r, k, d), d) for r in references])}


def _make_residual(spec, record, k, d, original, predicted, corrections, budget):
    pair = _matrix(spec, original, k, d), _matrix(spec, predicted, k, d)
    # A request has large numbers where the specification has None.
    limits = (None if limit == 2**31 - 1 else limit for limit in (corrections, budget))
    return {"stream": spec.make_residual(*pair, d, *limits).hex()}


def _apply_residual(spec, record, k, d, predicted, residual):
    corrected = spec.apply_residual(_matrix(spec, predicted, k, d), bytes.fromhex(residual), d)
    return {"stream": corrected.hex()}


def _query(spec, record, **request):
    name = record["model"]
    if "repeat" in record:
        request["descriptors"] *= record["repeat"]
    model = spec.recall("QueryModel", name, spec.QueryModel, _model_file(name))
    return answer_query(spec, record["op"], request, model)


ANSWERS = {
    "encode": _encode,
    "decode": _decode,
    "score": _score,
    "weighted-score": _score,
    "rank": _rank,
    "make-residual": _make_residual,
    "apply-residual": _apply_residual,
} | dict.fromkeys(("encode-query", "decode-query", "make-coded", "apply-coded"), _query)
