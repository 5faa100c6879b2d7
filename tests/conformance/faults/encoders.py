"""Two correct encoders, in float32 and in integers, whose every step can be replaced."""

import math
from functools import cache

import numpy as np

from tests.conformance.peers import floats_of

# The steps up to the gradients. Encoders that replace none of them share the results.
_FRONT = {"read", "preprocess", "project", "costs", "likelihoods", "posteriors", "sums"}
_FRONT |= {"round_shift", "power"}
_fronts = {}


class Encoder:
    """What both share: the way from the gradients to the stream.

    `steps` replace the methods of those names, and take the encoder as their first argument.
    """

    def __init__(self, **steps):
        self.front_steps = tuple(step for name, step in steps.items() if name in _FRONT)
        for name, step in steps.items():
            assert hasattr(self, name)
            setattr(self, name, step.__get__(self))
        self.right = type(self)

    def __call__(self, descriptors, model, budget):
        self.model, self.k, self.d, self.budget = model, model.k, model.d, budget
        self.load(model)
        if self.front_steps:
            self.y, self.gamma, self.u = self.front(descriptors)
        else:
            key = self.right, model, descriptors.tobytes()
            if key not in _fronts:
                _fronts[key] = self.front(descriptors)
            self.y, self.gamma, self.u = _fronts[key]
        self.t = max(len(descriptors), 1)
        self.bits = self.signs()
        return self.write(self.choose(self.rank(self.merits())))

    def front(self, descriptors):
        """Equal rows are computed once, and their posteriors multiplied."""
        rows = np.ascontiguousarray(self.read(descriptors))
        distinct, counts = np.unique(rows.view("V128"), return_counts=True)
        y = self.project(self.preprocess(distinct.view(rows.dtype).reshape(-1, 128)))
        gamma = self.posteriors(self.likelihoods(self.costs(y)))
        gamma = gamma * counts[:, None].astype(gamma.dtype)
        return y, gamma, self.sums(y, gamma)

    def read(self, descriptors):
        return descriptors

    def sums(self, y, gamma):
        return gamma.T @ y - gamma.sum(axis=0)[:, None] * self.means

    @property
    def g(self):
        """Eq. (5)."""
        return self.u / self.one / np.sqrt(self.variances * self.weights[:, None] * self.t)

    @property
    def variance_bits(self):
        y, gamma, means = (a.astype(float) for a in (self.y, self.gamma, self.means))
        mass = gamma.sum(axis=0)[:, None]
        return gamma.T @ y**2 - 2 * means * (gamma.T @ y) + mass * (means**2 - self.variances) > 0

    def signs(self):
        return self.u > 0

    def rank(self, merits):
        return np.argsort(-merits, kind="stable")

    def room(self):
        return (8 * self.budget - self.k) // self.d

    def choose(self, order):
        return order[self.bits.any(axis=1)[order]][: self.room()]

    def mask(self, chosen):
        return np.packbits(np.isin(np.arange(self.k), chosen)).tobytes()

    def words(self, chosen):
        return np.packbits(self.bits[np.sort(chosen)]).tobytes()

    def write(self, chosen):
        return self.mask(chosen) + self.words(chosen)


def least_error(g):
    unit = g / (np.linalg.norm(g) or 1)
    return (2 * np.abs(unit) - unit**2).sum(axis=1)


class FloatEncoder(Encoder):
    one = 1

    def load(self, model):
        self.root, self.centre, self.components, self.weights, self.means, self.variances = (
            _single_precision(model)
        )

    def preprocess(self, rows):
        rows = rows.astype(np.float32)
        return np.sqrt(rows / np.maximum(rows.sum(axis=1, keepdims=True), 1)) if self.root else rows

    def project(self, r):
        return (r - self.centre) @ self.components.T

    def distances(self, y, variances):
        return (
            y**2 @ (1 / variances).T
            - 2 * y @ (self.means / variances).T
            + (self.means**2 / variances).sum(axis=1)
        )

    def costs(self, y):
        spread = np.log(self.variances).sum(axis=1)
        return (self.distances(y, self.variances) + spread) / 2 - np.log(self.weights)

    def likelihoods(self, costs):
        return np.exp(costs.min(axis=1, keepdims=True) - costs)

    def posteriors(self, likelihoods):
        return likelihoods / likelihoods.sum(axis=1, keepdims=True)

    def merits(self):
        return least_error(self.g.astype(float))


class IntegerEncoder(Encoder):
    one = 2**24

    def load(self, model):
        self.tables, self.means = model.tables, model.tables.mean
        self.root, self.weights = model.tables.preprocessing == "root", floats_of(model).weights
        self.variances, self.factors = _derived(model.tables)

    def round_shift(self, value, shift):
        return (value + (1 << (shift - 1))) >> shift

    def preprocess(self, rows):
        rows = rows.astype(np.int64)
        if not self.root:
            return rows << 12
        factors = [math.isqrt((1 << 56) // max(total, 1)) for total in rows.sum(axis=1).tolist()]
        return self.round_shift(_ROOTS[rows] * np.array(factors, np.int64)[:, None], 24)

    def project(self, r):
        tables = self.tables
        return self.round_shift(r @ tables.projection.T, tables.projection_shift) - tables.offset

    def distances(self, y):
        precision = self.tables.precision
        squares = y**2 @ precision.T + (precision * self.means**2).sum(axis=1)
        return squares - 2 * y @ (precision * self.means).T

    def costs(self, y):
        return (self.distances(y) >> self.tables.precision_shift) + self.tables.penalty

    def power(self, fraction):
        value = 7278250
        for coefficient in (57046616, 257060658, 744163204, 1073741824):
            value = coefficient - (value * fraction >> 16)
        return value

    def likelihoods(self, costs):
        gaps = costs - costs.min(axis=1, keepdims=True)
        return self.power(gaps & 0xFFFF) >> np.minimum(gaps >> 16, 63)

    def posteriors(self, likelihoods):
        reciprocal = (1 << 61) // likelihoods.sum(axis=1, keepdims=True)
        return self.round_shift(likelihoods * reciprocal, 37)

    def merits(self):
        magnitudes = _narrow(_narrow(np.abs(self.u), 30) * self.factors, 21)
        squares = (magnitudes**2).sum(axis=1)
        return 2 * math.isqrt(int(squares.sum())) * magnitudes.sum(axis=1) - squares


_ROOTS = np.array([math.isqrt(x << 32) for x in range(256)])


def _narrow(values, width):
    return values >> max(int(values.max()).bit_length() - width, 0)


@cache
def _single_precision(model):
    root, *arrays = floats_of(model)
    return root, *(array.astype(np.float32) for array in arrays)


@cache
def _derived(tables):
    variances = 2.0 ** (tables.precision_shift[:, None] + 15) / (tables.precision * math.log(2))
    roots = [[math.isqrt(value << 32) for value in row] for row in tables.precision.tolist()]
    return variances, np.array(roots) * tables.gain[:, None] >> 24
