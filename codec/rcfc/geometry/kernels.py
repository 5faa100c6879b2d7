"""The loops that every pair of pictures goes through before anything is fitted.

Places are in units of 1/640 of a picture's longer side. The thresholds were chosen on warped and
unrelated training photos; docs/matching.md has the method.
"""

import numpy as np
from numpy.typing import NDArray

from rcfc.jit import kernel

Singles = NDArray[np.float32]
Pairs = NDArray[np.int32]
Flags = NDArray[np.bool_]

SIDE = 640
# Descriptors are whole numbers of about this length, so float32 holds their products exactly.
LENGTH = 2000

RATIO = 0.95
APART = 6.0
# Wide enough for the parallax of a solid object, and for coded positions.
TOLERANCE = 12.0
SEEDS = 14
MAX_ZOOM = 5.0
MAX_STRETCH = 2.5


@kernel
def screen(products: Singles, ours: Singles, theirs: Singles) -> tuple[Pairs, Singles, Flags]:
    """The tentative pairs, their places as rows x, y, u, v, and those that agree on a map."""
    pairs, places = tentative_pairs(products, ours, theirs)
    return pairs, places, largest_consensus(places)


@kernel
def tentative_pairs(products: Singles, ours: Singles, theirs: Singles) -> tuple[Pairs, Singles]:
    """Rows of (query feature, reference feature), the most distinctive first, and their places.

    `products` has a row per reference feature. A pair are each other's nearest, and clearly nearer
    than the runner-up. No two pairs lie close together in either picture, so a place counts once
    however many features share it.
    """
    rows, columns = products.shape
    unit = np.float32(LENGTH**2)
    best = np.full(columns, -unit, np.float32)
    second = best.copy()
    nearest = np.zeros(columns, np.int32)
    for row in range(rows):
        line, label = products[row], np.int32(row)
        for column in range(columns):
            product, record = line[column], best[column]
            second[column] = max(second[column], min(product, record))
            nearest[column] = label if product > record else nearest[column]
            best[column] = max(product, record)

    # Of squared distances. Rounding leaves a length slightly off, so a product can pass the unit.
    ratios = (np.maximum(unit - best, 0) + 1) / (np.maximum(unit - second, 0) + 1)
    distinctive = np.flatnonzero(ratios < RATIO**2)
    pairs = np.empty((len(distinctive), 2), np.int32)
    places = np.empty((4, len(distinctive)), np.float32)
    count = 0
    for column in distinctive[np.argsort(ratios[distinctive], kind="mergesort")]:
        row = nearest[column]
        line, record, rivals = products[row], best[column], np.int32(0)
        for other in range(columns):
            rivals = np.int32(rivals + (line[other] > record))
        x, y, u, v = ours[column, 0], ours[column, 1], theirs[row, 0], theirs[row, 1]
        for other in range(0 if rivals else count):
            here = (places[0, other] - x) ** 2 + (places[1, other] - y) ** 2
            there = (places[2, other] - u) ** 2 + (places[3, other] - v) ** 2
            rivals = np.int32(rivals + (min(here, there) < APART**2))
        if not rivals:
            pairs[count, 0], pairs[count, 1] = column, row
            places[0, count], places[1, count], places[2, count], places[3, count] = x, y, u, v
            count += 1
    return pairs[:count], places[:, :count].copy()


@kernel
def largest_consensus(places: Singles) -> Flags:
    """Try the affine map through every three of the first pairs: nothing is left to chance."""
    count = places.shape[1]
    seeds = min(count, SEEDS)
    agree, winners, most = np.zeros(count, np.bool_), np.zeros(count, np.bool_), 0
    x, y, u, v = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    for i in range(seeds):
        for n in range(count):
            x[n], y[n] = places[0, n] - places[0, i], places[1, n] - places[1, i]
            u[n], v[n] = places[2, n] - places[2, i], places[3, n] - places[3, i]
        for j in range(i + 1, seeds):
            for k in range(j + 1, seeds):
                area = x[j] * y[k] - x[k] * y[j]
                if abs(area) < TOLERANCE**2:
                    continue
                a, b = (u[j] * y[k] - u[k] * y[j]) / area, (x[j] * u[k] - x[k] * u[j]) / area
                c, d = (v[j] * y[k] - v[k] * y[j]) / area, (x[j] * v[k] - x[k] * v[j]) / area
                if not is_view(a, b, c, d):
                    continue
                limit, votes = squared_tolerance(a * d - b * c), 0
                for n in range(count):
                    error = (a * x[n] + b * y[n] - u[n]) ** 2 + (c * x[n] + d * y[n] - v[n]) ** 2
                    agree[n] = error < limit
                    votes += agree[n]
                if votes > most:
                    winners[:], most = agree, votes
    return winners


@kernel
def agreeing(homography: NDArray[np.float64], places: Singles) -> tuple[Flags, float]:
    """The pairs that a homography explains, and how many it would if they were paired at random.

    It explains nothing where it does not act as a change of view could.
    """
    h, count = homography, places.shape[1]
    agree, strangers = np.zeros(count, np.bool_), 0
    for n in range(count):
        x, y = places[0, n], places[1, n]
        w = h[2, 0] * x + h[2, 1] * y + h[2, 2]
        if abs(w) < 1e-9:
            continue
        u = (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / w
        v = (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / w
        a, b = (h[0, 0] - u * h[2, 0]) / w, (h[0, 1] - u * h[2, 1]) / w
        c, d = (h[1, 0] - v * h[2, 0]) / w, (h[1, 1] - v * h[2, 1]) / w
        if not is_view(a, b, c, d):
            continue
        limit = squared_tolerance(a * d - b * c)
        agree[n] = (u - places[2, n]) ** 2 + (v - places[3, n]) ** 2 < limit
        strangers -= agree[n]
        for other in range(count):
            strangers += (u - places[2, other]) ** 2 + (v - places[3, other]) ** 2 < limit
    return agree, strangers / max(count - 1, 1)


@kernel
def is_view(a: float, b: float, c: float, d: float) -> bool:
    """Whether the linear map [[a, b], [c, d]] neither mirrors, collapses nor overstretches."""
    area = a * d - b * c
    # The squared entries add up to area × (s + 1/s), where s is the ratio of the two axes.
    stretched = a * a + b * b + c * c + d * d > area * (MAX_STRETCH + 1 / MAX_STRETCH)
    return MAX_ZOOM**-2 < area < MAX_ZOOM**2 and not stretched


@kernel
def squared_tolerance(area: float) -> float:
    """In the reference, for a map that scales areas so: the same whichever picture is the query."""
    return float(TOLERANCE**2 * np.sqrt(area))
