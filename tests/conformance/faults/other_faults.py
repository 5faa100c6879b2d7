"""A correct decoder, matcher and residual coder, and the ways in which they go wrong."""

import math

import numpy as np


class InvalidStreamError(Exception):
    pass


class Codec:
    """`steps` replace the methods of those names, and take the codec as their first argument."""

    def __init__(self, **steps):
        for name, step in steps.items():
            assert hasattr(self, name)
            setattr(self, name, step.__get__(self))

    def __call__(self, request, model):
        self.k, self.d, self.model = request["k"], request["d"], model
        try:
            return getattr(self, request["op"].replace("-", "_"))(request)
        except InvalidStreamError:
            return {"rejected": "invalid"}

    def unpack(self, data):
        return np.unpackbits(np.frombuffer(data, np.uint8))

    def fit(self, bits, size):
        if len(bits) != size:
            raise InvalidStreamError
        return bits

    def check_words(self, words):
        if not words.any(axis=1).all():
            raise InvalidStreamError
        return words

    def split(self, text):
        bits = self.unpack(bytes.fromhex(text))
        gaussians = np.flatnonzero(bits[: self.k])
        bits = self.fit(bits, self.k + len(gaussians) * self.d)
        return gaussians, self.check_words(bits[self.k :].reshape(-1, self.d))

    def read(self, text):
        gaussians, words = self.split(text)
        matrix = np.zeros((self.k, self.d), np.uint8)
        matrix[gaussians] = words
        return matrix

    def write(self, matrix, mask=None):
        mask = matrix.any(axis=1) if mask is None else mask
        return {"stream": np.packbits(np.append(mask, matrix[mask])).tobytes().hex()}

    def decode(self, request):
        gaussians, words = self.split(request["stream"])
        texts = [word.tobytes().decode() for word in words + ord("0")]
        return {"gaussians": gaussians.tolist(), "words": texts}

    def shared(self, query, reference):
        return query.any(axis=1) & reference.any(axis=1)

    def terms(self, distances):
        return np.array(self.model.weights)[distances] if self.model else self.d - 2 * distances

    def total(self, terms):
        return int(terms.sum())

    def counts(self, query, reference):
        return int(query.any(axis=1).sum()), int(reference.any(axis=1).sum())

    def compare(self, query, reference):
        distances = (query != reference).sum(axis=1)[self.shared(query, reference)]
        return self.total(self.terms(distances)), *self.counts(query, reference)

    def score(self, request):
        values = self.compare(self.read(request["query"]), self.read(request["reference"]))
        return dict(zip(("numerator", "query_count", "reference_count"), values, strict=True))

    weighted_score = score

    def key(self, numerator, query_count, reference_count):
        return numerator * abs(numerator) / max(reference_count, 1)

    def order(self, keys):
        return np.argsort(-keys, kind="stable")

    def rank(self, request):
        query = self.read(request["query"])
        keys = [self.key(*self.compare(query, self.read(text))) for text in request["references"]]
        return {"order": self.order(np.array(keys)).tolist()}

    def room(self, request):
        return min(request["corrections"], (8 * request["budget"] - self.k) // self.d)

    def priorities(self, flips):
        return flips.sum(axis=1).astype(int)

    def corrections(self, original, flips, kept):
        return self.write(flips, kept)

    def make_residual(self, request):
        original = self.read(request["original"])
        flips = original ^ self.read(request["predicted"])
        order = self.order(self.priorities(flips))
        kept = np.isin(np.arange(self.k), order[flips.any(axis=1)[order]][: self.room(request)])
        return self.corrections(original, flips, kept)

    def correct(self, predicted, residual):
        return self.write(predicted ^ residual)

    def apply_residual(self, request):
        return self.correct(self.read(request["predicted"]), self.read(request["residual"]))


def present(matrix):
    return matrix.any(axis=1, keepdims=True)


def no_zero_byte(c, words):
    if not np.packbits(words).all():
        raise InvalidStreamError
    return words


def not_empty(c, words):
    if not len(words):
        raise InvalidStreamError
    return Codec.check_words(c, words)


def last_first(c, keys):
    return np.argsort(keys, kind="stable")[::-1]


IGNORES_EXCESS = {"fit": lambda c, bits, size: Codec.fit(c, bits[:size], size)}

DECODERS = {
    "ignores-excess": IGNORES_EXCESS,
    "ignores-zero-padding": {
        "fit": lambda c, bits, size: Codec.fit(c, bits if bits[size:].any() else bits[:size], size)
    },
    "fills-with-zeros": {
        "fit": lambda c, bits, n: Codec.fit(c, np.pad(bits, (0, max(n - len(bits), 0))), n)
    },
    "accepts-zero-words": {"check_words": lambda c, words: words},
    "checks-nothing": {
        "fit": lambda c, bits, size: np.pad(bits, (0, size))[:size],
        "check_words": lambda c, words: words,
    },
    "rejects-zero-bytes": {"check_words": no_zero_byte},
    "rejects-empty": {"check_words": not_empty},
    "lsb-first": {
        "unpack": lambda c, data: np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    },
    "axis-0-in-lowest-bit": {"check_words": lambda c, words: Codec.check_words(c, words)[:, ::-1]},
    "little-endian-words": {
        "check_words": lambda c, words: (
            Codec.check_words(c, words).reshape(-1, c.d // 8, 8)[:, ::-1].reshape(-1, c.d)
        )
    },
    "counts-from-1": {"split": lambda c, text: (lambda g, w: (g + 1, w))(*Codec.split(c, text))},
}

MATCHERS = {
    "d-minus-h": {"terms": lambda c, distances: c.d - distances},
    "hamming-distance": {"terms": lambda c, distances: distances},
    "negative-terms-dropped": {"terms": lambda c, h: np.maximum(c.d - 2 * h, 0)},
    "always-32-bits": {"terms": lambda c, distances: 32 - 2 * distances},
    "union-of-masks": {"shared": lambda c, q, r: q.any(axis=1) | r.any(axis=1)},
    "query-mask-only": {"shared": lambda c, q, r: q.any(axis=1)},
    "counts-shared": {"counts": lambda c, q, r: (int(c.shared(q, r).sum()),) * 2},
    "counts-swapped": {"counts": lambda c, q, r: Codec.counts(c, r, q)},
    "unsigned-numerator": {"total": lambda c, terms: int(terms.sum()) % 2**32},
    "ties-to-later": {"order": last_first},
    "worst-first": {"order": lambda c, keys: np.argsort(keys, kind="stable")},
    "square-roots": {"key": lambda c, n, q, r: n / (c.d * math.sqrt(max(q * r, 1)))},
    "numerator-alone": {"key": lambda c, n, q, r: n},
    "squared-without-sign": {"key": lambda c, n, q, r: n * n / max(r, 1)},
    "count-without-root": {"key": lambda c, n, q, r: n / max(r, 1)},
}

WEIGHTED_MATCHERS = {
    "no-weights": {"terms": lambda c, distances: c.d - 2 * distances},
    "weights-reversed": {"terms": lambda c, distances: Codec.terms(c, c.d - distances)},
    "sum-in-16-bits": {"total": lambda c, terms: int(terms.sum(dtype=np.int16))},
}

RESIDUALS = {
    "replaces": {
        "corrections": lambda c, original, flips, kept: c.write(original, kept),
        "correct": lambda c, old, new: c.write(np.where(present(new), new, old)),
    },
    "applies-with-or": {"correct": lambda c, old, new: c.write(old | new)},
    "never-switches-on": {"correct": lambda c, old, new: c.write((old ^ new) * present(old))},
    "never-switches-off": {"correct": lambda c, a, b: c.write(a ^ b, (a | b).any(axis=1))},
    "ignores-excess": IGNORES_EXCESS,
    "ties-to-higher-index": {"order": last_first},
    "fewest-flips-first": {"priorities": lambda c, flips: -Codec.priorities(c, flips)},
    "first-rows": {"priorities": lambda c, flips: np.zeros(c.k)},
    "largest-xor-first": {"priorities": lambda c, flips: flips @ 0.5 ** np.arange(c.d)},
    "budget-without-mask": {"room": lambda c, r: min(r["corrections"], 8 * r["budget"] // c.d)},
    "budget-ignored": {"room": lambda c, request: request["corrections"]},
}

PROFILES = {
    "signature-decoder": DECODERS,
    "matcher": MATCHERS,
    "weighted-matcher": WEIGHTED_MATCHERS,
    "residual": RESIDUALS,
}
CODECS = {
    f"{profile}/{name}": Codec(**steps)
    for profile, faults in PROFILES.items()
    for name, steps in faults.items()
}
