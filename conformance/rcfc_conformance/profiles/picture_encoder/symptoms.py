"""What wrong features say of the clause at fault.

Each part of a feature rests on other clauses. A descriptor that is right vouches for the pyramid
and for the patches, so the features that both sides found tell an early fault from a late one. What
is then left shows in the places, the angles, the order or the descriptors.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rcfc.toolkit import DESCRIPTOR_LENGTH, trace_picture
from rcfc_conformance.profiles.examining import Symptom, each
from rcfc_conformance.profiles.picture_encoder.samples import Samples
from rcfc_conformance.protocol.messages import Reply
from rcfc_conformance.protocol.stages import Values
from rcfc_conformance.specification.program import Program

Keypoint = tuple[int, ...]
Features = dict[Keypoint, Values]
"""Each descriptor by its keypoint, best first."""

DESCRIBING = ("PIC-12", "PIC-13", "PIC-14")
QUOTA = 300
REDUCED_SIDE = 640

_OCTAVE, _PLACE, _ROUNDNESS, _COST = 0, slice(2, 5), 7, 9
_SMALL = 12_000
# A bin of the histogram is 8 units of angle wide.
_SAME_PEAK = 4


def features_in(reply: Reply) -> Features | None:
    keypoints, data = reply.fields.get("keypoints"), reply.bytes_of("descriptors")
    if not isinstance(keypoints, list) or data is None:
        return None
    if len(data) != len(keypoints) * DESCRIPTOR_LENGTH or not all(map(_is_keypoint, keypoints)):
        return None
    rows = np.frombuffer(data, np.uint8).reshape(-1, DESCRIPTOR_LENGTH).astype(int)
    return dict(zip(map(tuple, keypoints), rows, strict=True))


def _is_keypoint(value: object) -> bool:
    numbers = value if isinstance(value, list) else []
    return len(numbers) == 4 and all(type(n) is int and abs(n) < 2**40 for n in numbers)


@dataclass
class WrongFeatures:
    """One picture's features, as an implementation gives them and as they should be."""

    samples: Samples
    theirs: Features

    def __post_init__(self) -> None:
        self.trace = trace = trace_picture(self.samples)
        keypoints = map(tuple, trace.keypoints.tolist())
        self.ours: Features = dict(zip(keypoints, trace.descriptors.astype(int), strict=True))
        self.candidates = {tuple(row[_PLACE]): row for row in trace.ranked.tolist()}
        self.shared = [keypoint for keypoint in self.ours if keypoint in self.theirs]
        self.spoilt = [k for k in self.shared if (self.ours[k] != self.theirs[k]).any()]

    def early(self, share: float) -> dict[str, float]:
        """The clauses that make this picture's pyramid."""
        own = ["PIC-2"] * (self.samples.ndim == 3)
        own += ["PIC-3"] * (max(self.samples.shape[:2]) > REDUCED_SIDE)
        blurring = share / 2 if own else share
        return {"PIC-4": blurring, "PIC-5": 0.7 * blurring, "PIC-1": share / 5} | each(own, share)

    def symptom(self) -> Symptom:
        support: dict[str, float]
        if list(self.ours) == list(self.theirs):
            return self._in_descriptors()
        our_places, their_places = ({k[:3] for k in side} for side in (self.ours, self.theirs))
        is_full = max(len(self.trace.keypoints), len(self.theirs)) >= QUOTA
        moved = our_places ^ their_places
        if not self.theirs:
            support = each(("PIC-7", "PIC-8", "PIC-10", "PIC-11"), 0.5) | {"PIC-6": 1.0}
            return Symptom("there are no features at all", self.early(0.7) | support)
        if not self.ours:
            support = self.early(1) | {"PIC-6": 1, "PIC-7": 0.6, "PIC-11": 0.3}
            return Symptom("there are features where there should be none", support)
        if self.spoilt or not self.shared:
            return self._with_no_witness(moved, is_full)
        if is_full and not their_places - self.candidates.keys() and not self._turned():
            support = {"PIC-8": 1, "PIC-11": 0.9, "PIC-7": 0.7, "PIC-10": 0.5, "PIC-6": 0.5}
            return Symptom(
                "the 300 features are ranked or cut off otherwise", self.early(0.1) | support
            )
        if moved and not (is_full and self._turned() and len(moved) < len(self._turned())):
            return self._in_places(our_places - their_places, their_places - our_places)
        return self._in_order() if self.ours.keys() == self.theirs.keys() else self._in_angles()

    def _turned(self) -> list[Keypoint]:
        """The keypoints that only one side has, at places that both have."""
        places = {k[:3] for k in self.ours} & {k[:3] for k in self.theirs}
        return [k for k in self.ours.keys() ^ self.theirs.keys() if k[:3] in places]

    def _octaves(self, keypoints: Sequence[Keypoint]) -> set[int]:
        return {self.candidates[k[:3]][_OCTAVE] for k in keypoints if k[:3] in self.candidates}

    def _with_no_witness(self, moved: set[Keypoint], is_full: bool) -> Symptom:
        """The keypoints differ, and no right descriptor vouches for the pyramid."""
        intact = [k for k in self.shared if k not in self.spoilt]
        first = [k for k in self.ours if self._octaves([k]) == {0}]
        if len(first) > 2 and set(first) <= set(intact) and moved:
            text = "the features of the first octave are right, and later ones are not"
            return Symptom(text, self.early(0.1) | {"PIC-5": 1, "PIC-7": 0.3, "PIC-9": 0.3})
        if not moved or (is_full and len(moved) < len(self.ours) / 8):
            if not self.shared:
                support = each(("PIC-9", "PIC-10", "PIC-11"))
                return Symptom("the places are right, and no angle is", self.early(0.1) | support)
            text = "the places are right, and both angles and descriptors are off"
            return Symptom(text, self.early(0.25) | {"PIC-9": 1})
        if not self.shared:
            support = {"PIC-7": 1, "PIC-6": 0.8, "PIC-9": 0.15} | each(
                ("PIC-8", "PIC-10", "PIC-11"), 0.3
            )
            return Symptom("no keypoint is right", self.early(1) | support)
        text = "places differ, and so do the descriptors of keypoints that are right"
        return Symptom(text, self.early(1) | {"PIC-9": 0.1, "PIC-7": 0.05})

    def _in_places(self, missing: set[Keypoint], extra: set[Keypoint]) -> Symptom:
        start, support = "the shared features are right, and ", self.early(0.12)
        support |= each(("PIC-8", "PIC-11", "PIC-10", "PIC-9"), 0.1)
        shifted = [place for place in missing if any(_is_near(place, other) for other in extra)]
        if 2 * len(shifted) > len(missing):
            return Symptom(
                f"{start}others lie slightly off",
                support | self.early(0.5) | {"PIC-7": 1, "PIC-6": 0.2},
            )
        rows = [self.candidates[place] for place in missing]
        last, kept = len(self.trace.pyramid) - 1, self._octaves(self.shared)
        widest = max(place[2] for place in self.candidates)
        if (
            rows and not extra and {row[_OCTAVE] for row in rows} == {last} and last not in kept
        ) or (extra and not rows and all(place[2] > widest for place in extra)):
            support |= {"PIC-5": 1, "PIC-6": 0.5, "PIC-7": 0.4}
            return Symptom(f"{start}only the coarsest ones differ", support)
        roundest_lost = max((row[_ROUNDNESS] for row in rows), default=0)
        least_kept = min(self.candidates[k[:3]][_ROUNDNESS] for k in self.shared)
        if (
            self.samples.size <= _SMALL
            and roundest_lost <= least_kept
            and extra <= self._on_edges()
        ):
            support |= {"PIC-7": 1, "PIC-6": 0.25}
            return Symptom(f"{start}the test for edges draws its line elsewhere", support)
        support |= {"PIC-6": 1, "PIC-7": 0.25 if extra else 0.4}
        return Symptom(f"{start}some extrema are missing or extra", support)

    def _on_edges(self) -> set[Keypoint]:
        """The places of the extrema that are not round enough."""
        spec = Program()
        found = (
            spec.measure_candidate(octave, *extremum)
            for octave, levels in enumerate(self.trace.pyramid)
            for extremum in spec.find_extrema(spec.subtract_levels(levels.tolist()))
            if not spec.is_round(extremum[-1])
        )
        return {(one["x"], one["y"], one["sigma"]) for one in found}

    def _in_angles(self) -> Symptom:
        turned, start = self._turned(), "places and descriptors are right, and "
        lost, new = ([k for k in turned if k in side] for side in (self.ours, self.theirs))
        support = self.early(0.1) | {"PIC-9": 0.2}
        nudged = [k for k in lost if any(_is_same_peak(k, other) for other in new)]
        if not nudged and not (lost and new):
            support |= {"PIC-11": 1, "PIC-10": 0.5}
            return Symptom(f"{start}some places have more or fewer angles", support)
        if len(nudged) == len(lost) == len(new):
            return Symptom(
                f"{start}some angles are slightly off", support | each(("PIC-11", "PIC-10"))
            )
        if len(self.shared) > 3 * len(lost):
            support |= {"PIC-11": 1, "PIC-10": 0.6}
            return Symptom(f"{start}most angles are exact, but a few are far off", support)
        support |= {"PIC-10": 1, "PIC-11": 0.3}
        return Symptom(f"{start}the histograms of angles have other peaks", support)

    def _in_order(self) -> Symptom:
        angles = Counter(keypoint[:3] for keypoint in self.ours)
        ours, theirs = (
            [k[:3] for k in side if angles[k[:3]] == 1] for side in (self.ours, self.theirs)
        )
        start, support = "the features are right, but ", self.early(0.1)
        if ours == theirs:
            support |= {"PIC-11": 1, "PIC-10": 0.5, "PIC-8": 0.4, "PIC-7": 0.25, "PIC-9": 0.2}
            return Symptom(f"{start}those with several angles come in another order", support)
        costs = [self.candidates[place][_COST] for place in theirs]
        if costs == sorted(costs):
            support |= {"PIC-8": 1, "PIC-11": 0.6, "PIC-6": 0.7, "PIC-7": 0.1}
            return Symptom(f"{start}equal costs come in another order", support)
        support |= {"PIC-8": 1, "PIC-7": 0.5, "PIC-11": 0.15}
        return Symptom(f"{start}they are not in the order of their costs", support)

    def _in_descriptors(self) -> Symptom:
        start = "the keypoints are right, and "
        support = self.early(0.12) | each(DESCRIBING, 0.4) | {"PIC-9": 0.3}
        if not self.spoilt:
            return Symptom("a keypoint comes twice", support | {"PIC-11": 1})
        ours, theirs = (
            np.array([side[k] for k in self.spoilt]) for side in (self.ours, self.theirs)
        )
        errors = np.abs(theirs - ours).reshape(-1, 4, 4, 8)
        if errors.max() == 1:
            support |= each(DESCRIBING, 0.7) | {"PIC-14": 1, "PIC-9": 0.7}
            return Symptom(f"{start}bytes of the descriptors are off by 1", support)
        if np.array_equal(np.sort(ours.reshape(-1, 8)), np.sort(theirs.reshape(-1, 8))):
            return Symptom(
                f"{start}the bins of each cell are in another order", support | {"PIC-12": 2}
            )
        if np.array_equal(np.sort(ours), np.sort(theirs)):
            return Symptom(f"{start}the cells are in another order", support | {"PIC-13": 2})
        if _keeps_order(ours, theirs):
            text = f"{start}the values of each descriptor keep their order, but not their size"
            return Symptom(text, support | {"PIC-14": 1})
        support["PIC-14"] = 0.15
        intact = self._octaves([k for k in self.shared if k not in self.spoilt])
        if intact and not intact & self._octaves(self.spoilt):
            text = f"{start}only the descriptors of some octaves are wrong"
            return Symptom(text, support | {"PIC-12": 1, "PIC-9": 0.5, "PIC-13": 0.2})
        by_cell, by_bin = (_left_after_scaling(ours, theirs, axes) for axes in ((3,), (1, 2)))
        if by_cell.sum() < by_bin.sum() / 2:
            return Symptom(f"{start}the cells have other weights", support | {"PIC-13": 1})
        shares = by_cell / (theirs**2).reshape(-1, 16, 8).sum(axis=(0, 2)).clip(1)
        if len(ours) > 3 and np.sort(shares)[3] < np.sort(shares)[-4] / 20:
            text = f"{start}some cells are nearly right in every descriptor, and others are not"
            return Symptom(text, support | {"PIC-13": 1, "PIC-12": 0.3})
        support |= {"PIC-12": 1, "PIC-13": 0.6, "PIC-9": 0.7}
        return Symptom(f"{start}the descriptors come from other gradients", support)


def _is_near(place: Keypoint, other: Keypoint) -> bool:
    """Within about a pixel of its octave, and half an octave. σ has 32 times the units of x."""
    distance = max(abs(place[0] - other[0]), abs(place[1] - other[1]))
    return 48 * distance <= place[2] and abs(place[2] - other[2]) < place[2] / 2


def _is_same_peak(keypoint: Keypoint, other: Keypoint) -> bool:
    return (
        keypoint[:3] == other[:3] and (keypoint[3] - other[3] + _SAME_PEAK) % 256 <= 2 * _SAME_PEAK
    )


def _keeps_order(ours: Values, theirs: Values) -> bool:
    """Among the axes, and among the diagonals, which PIC-14 scales apart."""
    for parity in (0, 1):
        right, got = ours[:, parity::2], theirs[:, parity::2]
        in_order = np.take_along_axis(got, np.lexsort((got, right)), axis=1)
        if (np.diff(in_order) < 0).any():
            return False
    return True


def _left_after_scaling(ours: Values, theirs: Values, axes: tuple[int, ...]) -> Values:
    """Each cell's error, once the values that differ only along these axes are scaled as one."""
    right, got = (side.reshape(-1, 4, 4, 8) for side in (ours, theirs))
    factors = (right * got).sum(axes, keepdims=True) / (right**2).sum(axes, keepdims=True).clip(1)
    return np.ravel(((got - factors * right) ** 2).sum(axis=(0, 3)))
