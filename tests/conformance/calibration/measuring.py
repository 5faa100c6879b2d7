"""What an encoder measures on a seed, and what it loses in a real search.

The measures are taken through the same trials and the same judge as in a run. Only the cases that
hold an encoder to syntax and budget are left out.
"""

from functools import cache

import numpy as np

import rcfc
from rcfc.evaluation.metrics import measure, rank
from rcfc.inputs.manifest import read_manifest
from rcfc.photos import read_samples
from rcfc_conformance.protocol.judging import judge
from rcfc_conformance.protocol.messages import Reply

SETS = ("ukbench", "holidays", "covers")
QUERY_BYTES = 256


def take(trial, stream_of):
    """The measurement of the encoder whose stream for a case is `stream_of(case)`."""
    replies = (Reply({"stream": stream_of(case).hex()}) for case in trial.cases)
    return trial.take(
        [judge(c, r, "interoperable") for c, r in zip(trial.cases, replies, strict=True)]
    )


class Search:
    """Queries of any encoder against our references, on the three evaluation sets."""

    def __init__(self, folder, model):
        self.model = model
        self.manifests = [read_manifest(folder / f"{name}.csv") for name in SETS]
        self.descriptors = cache(lambda path: rcfc.extract(path).descriptors)
        self.samples = cache(read_samples)
        self.references = [
            [self._ours(manifest.files[n], model.reference_bytes) for n in manifest.references]
            for manifest in self.manifests
        ]
        self.our_map = self.mean_ap(lambda path: self._ours(path, QUERY_BYTES))

    def loss(self, stream_of):
        """The points of mAP that are lost where `stream_of(path)` gives each query."""
        return self.our_map - self.mean_ap(stream_of)

    def mean_ap(self, stream_of):
        found = []
        for manifest, references in zip(self.manifests, self.references, strict=True):
            queries = [stream_of(manifest.files[n]) for n in manifest.queries]
            found.append(measure(manifest, map(rank, self._scores(queries, references))).map)
        return float(np.mean(found))

    def _ours(self, path, budget):
        return rcfc.encode(self.descriptors(path), self.model, budget)

    def _scores(self, queries, references):
        """Eq. (10) for all pairs. The products are whole numbers, so float32 holds them exactly."""
        first, second = (np.array([*map(self._code, each)]) for each in (queries, references))
        bits = np.outer(*(np.abs(codes).sum(axis=1, dtype=np.float64) for codes in (first, second)))
        return first @ second.T / np.sqrt(np.maximum(bits, 1))

    def _code(self, stream):
        matrix = rcfc.decode(stream, self.model.k, self.model.d).matrix.astype(np.float32)
        return ((2 * matrix - 1) * matrix.any(axis=1, keepdims=True)).ravel()
