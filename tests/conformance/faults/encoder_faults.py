"""The ways in which encoders go wrong. Each entry replaces some steps of a correct one."""

import numpy as np

from tests.conformance.faults.encoders import FloatEncoder, IntegerEncoder, least_error


def packed(bits, order="big"):
    return np.packbits(bits, bitorder=order).tobytes()


def mirrored(data):
    return packed(np.unpackbits(np.frombuffer(data, np.uint8)), "little")


def swapped(data, size):
    return b"".join(data[start : start + size][::-1] for start in range(0, len(data), size))


def signed_root(g):
    return np.sign(g) * np.sqrt(np.abs(g))


def raw_error(e):
    return ((e.g - np.where(e.g > 0, 1, -1)) ** 2).sum(axis=1)


def with_variances(e, chosen):
    return e.right.write(e, chosen) + packed(e.variance_bits[np.sort(chosen)])


def best_only(e, likelihoods, count):
    kept = np.argsort(-likelihoods, axis=1, kind="stable")[:, :count]
    strongest = np.zeros_like(likelihoods)
    np.put_along_axis(strongest, kept, np.take_along_axis(likelihoods, kept, 1), 1)
    return e.right.posteriors(e, strongest)


def above(e, likelihoods, threshold):
    gamma = e.right.posteriors(e, likelihoods)
    return gamma * (gamma > threshold * e.one)


def half_even(e, value, shift):
    return (value + (1 << (shift - 1)) - 1 + (value >> shift & 1)) >> shift


def shift_modulo_32(e, costs):
    gaps = costs - costs.min(axis=1, keepdims=True)
    return e.power(gaps & 0xFFFF) >> (gaps >> 16 & 31)


def wrapped(values, bits):
    return values << 64 - bits >> 64 - bits


def unit_length(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


# These can happen in either kind of arithmetic.
COMMON = {
    "lsb-first": {"write": lambda e, c: mirrored(e.right.write(e, c))},
    "lsb-first-mask": {"mask": lambda e, c: mirrored(e.right.mask(e, c))},
    "lsb-first-words": {"words": lambda e, c: mirrored(e.right.words(e, c))},
    "little-endian-words": {"words": lambda e, c: swapped(e.right.words(e, c), e.d // 8)},
    "little-endian-stream": {"write": lambda e, c: swapped(e.right.write(e, c), 4)},
    "axis-0-in-lowest-bit": {"words": lambda e, c: packed(e.bits[np.sort(c), ::-1])},
    "mask-as-big-number": {"mask": lambda e, c: mirrored(e.right.mask(e, c))[::-1]},
    "mask-marks-absent": {"mask": lambda e, c: bytes(255 - b for b in e.right.mask(e, c))},
    "mask-last": {"write": lambda e, c: e.words(c) + e.mask(c)},
    "count-in-front": {"write": lambda e, c: len(c).to_bytes(2) + e.right.write(e, c)},
    "words-by-rank": {"words": lambda e, c: packed(e.bits[c])},
    "words-by-falling-index": {"words": lambda e, c: packed(e.bits[np.sort(c)[::-1]])},
    "bit-planes": {"words": lambda e, c: packed(e.bits[np.sort(c)].T)},
    "padded-to-budget": {"write": lambda e, c: e.right.write(e, c).ljust(e.budget % 9999, b"\0")},
    "variance-words": {"write": with_variances},
    "variance-words-in-budget": {"write": with_variances, "room": lambda e: e.right.room(e) // 2},
    "mean-minus-descriptor": {"signs": lambda e: e.u < 0},
    "sign-bit-copied": {"words": lambda e, c: packed(~e.bits[np.sort(c)])},
    "zero-counts-as-positive": {"signs": lambda e: e.u >= 0},
    "variance-signs": {"signs": lambda e: e.variance_bits},
    "zero-words-kept": {"choose": lambda e, order: order[: e.room()]},
    "zero-words-dropped-late": {
        "choose": lambda e, order: e.right.choose(e, order[: e.room()]),
    },
    "budget-without-mask": {"room": lambda e: 8 * e.budget // e.d},
    "budget-rounded-up": {"room": lambda e: -((e.k - 8 * e.budget) // e.d)},
    "budget-one-short": {"room": lambda e: max(e.right.room(e) - 1, 0)},
    "budget-ignored": {"room": lambda e: e.k},
    "raw-equation-9": {"merits": lambda e: -raw_error(e)},
    "largest-raw-error": {"merits": raw_error},
    "largest-error": {"merits": lambda e: -e.right.merits(e)},
    "standard-deviation": {"merits": lambda e: e.g.std(axis=1)},
    "largest-l1": {"merits": lambda e: np.abs(e.g).sum(axis=1)},
    "largest-l2": {"merits": lambda e: (e.g**2).sum(axis=1)},
    "largest-component": {"merits": lambda e: np.abs(e.g).max(axis=1)},
    "largest-mass": {"merits": lambda e: e.gamma.sum(axis=0)},
    "first-gaussians": {"merits": lambda e: np.zeros(e.k)},
    "power-normalised": {"merits": lambda e: least_error(signed_root(e.g))},
    "keys-without-weights": {"merits": lambda e: least_error(e.g * np.sqrt(e.weights)[:, None])},
    "keys-over-variance": {"merits": lambda e: least_error(e.g / np.sqrt(e.variances))},
    "hard-assignment": {"posteriors": lambda e, values: best_only(e, values, 1)},
    "three-nearest": {"posteriors": lambda e, values: best_only(e, values, 3)},
    "posteriors-over-1-percent": {"posteriors": lambda e, values: above(e, values, 0.01)},
    "means-not-subtracted": {"sums": lambda e, y, gamma: gamma.T @ y},
    "last-descriptor-lost": {"read": lambda e, rows: rows[:-1]},
    "count-in-a-byte": {"read": lambda e, rows: rows[: len(rows) % 256]},
    "bytes-clipped-at-127": {"read": lambda e, rows: rows.clip(max=127)},
    "orientations-reversed": {
        "read": lambda e, rows: rows.reshape(-1, 16, 8)[..., ::-1].reshape(-1, 128)
    },
    "column-major-input": {"read": lambda e, rows: rows.reshape(128, -1).T},
}

FLOAT = {
    "no-preprocessing": {"preprocess": lambda e, rows: rows.astype(np.float32)},
    "l2-for-root": {"preprocess": lambda e, rows: unit_length(rows.astype(np.float32))},
    "l1-without-root": {"preprocess": lambda e, rows: e.right.preprocess(e, rows) ** (1 + e.root)},
    "root-of-l2": {"preprocess": lambda e, rows: np.sqrt(unit_length(rows.astype(np.float32)))},
    "pca-not-centred": {"project": lambda e, r: r @ e.components.T},
    "weights-ignored": {"costs": lambda e, y: e.right.costs(e, y) + np.log(e.weights)},
    "no-determinant": {"costs": lambda e, y: e.distances(y, e.variances) / 2 - np.log(e.weights)},
    "no-half": {"costs": lambda e, y: e.right.costs(e, y) + e.distances(y, e.variances) / 2},
    "sigma-for-variance": {
        "costs": lambda e, y: (
            e.right.costs(e, y)
            + (e.distances(y, np.sqrt(e.variances)) - e.distances(y, e.variances)) / 2
        )
    },
    "posteriors-not-normalised": {"posteriors": lambda e, values: values},
}

INTEGER = {
    "no-preprocessing": {"preprocess": lambda e, rows: rows.astype(np.int64) << 12},
    "offset-added": {"project": lambda e, r: e.right.project(e, r) + 2 * e.tables.offset},
    "offset-forgotten": {"project": lambda e, r: e.right.project(e, r) + e.tables.offset},
    "penalty-forgotten": {"costs": lambda e, y: e.distances(y) >> e.tables.precision_shift},
    "projection-in-16-bits": {"project": lambda e, r: wrapped(e.right.project(e, r), 16)},
    "gradients-in-32-bits": {"sums": lambda e, y, gamma: wrapped(e.right.sums(e, y, gamma), 32)},
    "gradients-in-48-bits": {"sums": lambda e, y, gamma: wrapped(e.right.sums(e, y, gamma), 48)},
    "shift-modulo-32": {"likelihoods": shift_modulo_32},
    "keys-in-32-bits": {"merits": lambda e: wrapped(e.right.merits(e), 32)},
}

# The tolerant level cannot see these, and must not.
ROUNDING = {
    "ties-to-higher-index": {"rank": lambda e, merits: np.argsort(merits, kind="stable")[::-1]},
    "keys-as-float32": {"merits": lambda e: e.right.merits(e).astype(np.float32)},
    "shifts-truncate": {"round_shift": lambda e, value, shift: value >> shift},
    "halves-to-even": {"round_shift": half_even},
    "halves-away-from-zero": {
        "round_shift": lambda e, v, shift: np.sign(v) * e.right.round_shift(e, np.abs(v), shift)
    },
    "posteriors-by-division": {
        "posteriors": lambda e, values: (values << 24) // values.sum(axis=1, keepdims=True)
    },
    "library-exp2": {
        "power": lambda e, fraction: np.rint(2 ** (30 - fraction / 65536)).astype(np.int64),
    },
}

ENCODERS = {
    **{f"float/{name}": FloatEncoder(**steps) for name, steps in (COMMON | FLOAT).items()},
    **{f"integer/{name}": IntegerEncoder(**steps) for name, steps in (COMMON | INTEGER).items()},
    "float/half-precision": FloatEncoder(
        project=lambda e, r: e.right.project(e, r).astype(np.float16).astype(np.float32)
    ),
    **{f"rounding/{name}": IntegerEncoder(**steps) for name, steps in ROUNDING.items()},
}
