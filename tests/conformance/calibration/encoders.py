"""Encoders that depart from ours in known ways, some harmless and some not.

An encoder of descriptors is a function (descriptors, model, budget) -> stream. An encoder of
pictures is given by its extractor, a function from samples to descriptors, which our own encoder
follows.
"""

import zlib
from dataclasses import dataclass, field, replace
from functools import cache

import cv2
import numpy as np

import rcfc
from rcfc.core.signature import capacity, pack
from rcfc.inputs.forms import from_vlfeat_order
from rcfc.models.floats import dequantise
from rcfc.photos import read_grey
from tests.conformance.peers import float_adapter


def rng_of(array):
    """Chance that depends only on the input, so that an encoder is a function."""
    return np.random.default_rng(zlib.crc32(np.ascontiguousarray(array).tobytes()))


def rounded(rounding):
    """The model with its means and its 1/σ rounded."""
    return lambda model: replace(
        model, means=rounding(model.means), variances=rounding(model.variances**-0.5) ** -2
    )


def float16(table):
    return table.astype(np.float16).astype(np.float64)


def integers(bits):
    def rounding(table):
        step = np.abs(table).max() / (2 ** (bits - 1) - 1)
        return np.maximum(np.rint(table / step), 1 if table.min() > 0 else -np.inf) * step

    return rounding


def nearest(count):
    """Each descriptor goes to its likeliest Gaussians alone."""

    def assign(posteriors):
        kept = posteriors * (posteriors >= np.sort(posteriors, axis=1)[:, -count, None])
        return kept / kept.sum(axis=1, keepdims=True)

    return assign


RULES = {
    "paper": lambda g, posteriors: float_adapter.least_error(g),
    "mpeg": lambda g, posteriors: float_adapter.largest_deviation(g),
    "posterior": lambda g, posteriors: posteriors.max(axis=0),
    "mass": lambda g, posteriors: posteriors.sum(axis=0),
    "index": lambda g, posteriors: -np.arange(len(g)),
    "random": lambda g, posteriors: rng_of(g).random(len(g)),
    "worst": lambda g, posteriors: -float_adapter.least_error(g),
}


@dataclass(frozen=True)
class FloatEncoder:
    rule: str = "paper"
    tables: object = field(default=lambda model: model)
    assign: object = field(default=lambda posteriors: posteriors)
    moments_from: float = 0
    """Posteriors under this are left out of Σγy, as in MPEG's software."""
    descriptors: float = 1
    words: float = 1
    flips: float = 0
    dead_zone: float = 0
    """A gradient under this share of its Gaussian's mean magnitude gives 0."""

    def __call__(self, rows, model, budget):
        rows, floats = rows[: int(np.ceil(self.descriptors * len(rows)))], _floats(self, model)
        if not len(rows):
            return bytes(model.k // 8)
        projected = floats.project(rows)
        posteriors = self.assign(floats.posteriors(projected))
        g = (posteriors * (posteriors >= self.moments_from)).T @ projected
        g -= posteriors.sum(axis=0)[:, None] * floats.means
        g /= np.sqrt(floats.variances * np.maximum(floats.weights, 1e-60)[:, None])
        signs = g > self.dead_zone * np.abs(g).mean(axis=1, keepdims=True)
        if self.flips:
            signs ^= rng_of(rows).random(g.shape) < self.flips
        order = np.argsort(-RULES[self.rule](g, posteriors), kind="stable")
        room = round(self.words * capacity(budget, model.k, model.d))
        signs[order[signs[order].any(axis=1)][room:]] = False
        return pack(signs)


@cache
def _floats(encoder, model):
    return encoder.tables(dequantise(model))


def fails_at_times(rows, model, budget):
    is_lost = rng_of(rows).random() < 1 / 4
    return rcfc.encode(rows[:0] if is_lost else rows, model, budget)


OF_DESCRIPTORS = {
    "ours": rcfc.encode,
    "float64": FloatEncoder(),
    "MPEG's cut-off and rule": FloatEncoder("mpeg", moments_from=1e-4),
    "means and 1/σ in float16": FloatEncoder(tables=rounded(float16)),
    "means and 1/σ in int8": FloatEncoder(tables=rounded(integers(8))),
    "means and 1/σ in 4 bits": FloatEncoder(tables=rounded(integers(4))),
    "posteriors under 0.01 dropped": FloatEncoder(assign=lambda p: p * (p >= 0.01)),
    "the three likeliest Gaussians": FloatEncoder(assign=nearest(3)),
    "hard assignment": FloatEncoder(assign=nearest(1)),
    "selection by largest posterior": FloatEncoder("posterior"),
    "selection by summed posteriors": FloatEncoder("mass"),
    "selection by index": FloatEncoder("index"),
    "selection at random": FloatEncoder("random"),
    "selection worst first": FloatEncoder("worst"),
    "five sixths of the descriptors": FloatEncoder(descriptors=5 / 6),
    "half of the descriptors": FloatEncoder(descriptors=1 / 2),
    "a quarter of the descriptors": FloatEncoder(descriptors=1 / 4),
    "five sixths of the words": FloatEncoder(words=5 / 6),
    "half of the words": FloatEncoder(words=1 / 2),
    "1% of the signs flipped": FloatEncoder(flips=0.01),
    "10% of the signs flipped": FloatEncoder(flips=0.1),
    "small gradients give 0": FloatEncoder(dead_zone=0.25),
    "an empty stream one time in four": fails_at_times,
}


def ours(samples):
    return rcfc.extract(samples).descriptors


def recompressed(quality):
    def extract(samples):
        _, data = cv2.imencode(".jpg", samples, [cv2.IMWRITE_JPEG_QUALITY, quality])
        return ours(cv2.imdecode(data, cv2.IMREAD_UNCHANGED))

    return extract


def reduced(side):
    def extract(samples):
        grey = read_grey(samples)
        scale = min(1, side / max(grey.shape))
        return ours(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))

    return extract


def opencv_sift(samples):
    """With its default settings, on the picture as we reduce it."""
    rows = cv2.SIFT_create().detectAndCompute(read_grey(samples), None)[1]
    return np.zeros((0, 128), np.uint8) if rows is None else rows.astype(np.uint8)


OF_PICTURES = {
    "ours after JPEG at quality 90": recompressed(90),
    "ours after JPEG at quality 75": recompressed(75),
    "ours after JPEG at quality 25": recompressed(25),
    "ours at 576 pixels a side at most": reduced(576),
    "ours at 320 pixels a side at most": reduced(320),
    "ours after a blur of σ = 1.2": lambda s: ours(cv2.GaussianBlur(read_grey(s), (0, 0), 1.2)),
    "ours after equalising the histogram": lambda s: ours(cv2.equalizeHist(read_grey(s))),
    "OpenCV's default SIFT": opencv_sift,
}
# These start from our descriptors, which saves extracting them again.
OF_OUR_FEATURES = {
    "ours": lambda rows: rows,
    "the best 250 features": lambda rows: rows[:250],
    "half of the features": lambda rows: rows[: len(rows) // 2],
    "a quarter of the features": lambda rows: rows[: len(rows) // 4],
    "bins in VLFeat's order": from_vlfeat_order,
}
