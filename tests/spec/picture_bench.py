"""A bench for the extractor's mutants that is quick enough to try all 15,000 of them.

It runs the same programs as `Bench` and gives the same verdicts, with three short cuts. A step that
the mutant cannot reach is looked up by the identity of its arguments, so no picture is ever copied
or hashed. The right program's pictures come from the codec, which `test_coverage` holds to the
specification. And a run ends at the first keypoint or descriptor that is wrong.
"""

import math
from functools import cached_property, partial

import numpy as np

from rcfc.toolkit import trace_picture
from rcfc_conformance.profiles.picture_encoder.samples import samples_of
from rcfc_conformance.profiles.picture_encoder.stages import CANDIDATE_FIELDS
from rcfc_conformance.specification.blocks import affected_by
from rcfc_conformance.specification.faults import ROUND_SHIFT
from rcfc_conformance.specification.program import Program
from rcfc_conformance.specification.sites import ANY_METHOD

RIGHT = Program()
PLACE = ("x", "y", "sigma", "angle")
PICTURE_STEPS = ("to_grey", "reduce_picture", "base_picture", "build_pyramid")
LATER_STEPS = ("subtract_levels", "find_extrema", "find_candidates", "rank_candidates")
KEYPOINT_STEPS = ("angle_histogram", "rank_keypoints", "descriptor_patch", "pool", "describe")
STEPS = (*PICTURE_STEPS, *LATER_STEPS, *KEYPOINT_STEPS)
_FUEL_FOR_A_PIXEL, _SPARE_FUEL = 300, 300_000


class WrongOutputError(Exception):
    """The run need not go on."""


class Exam:
    """One case of `extract`, ready for many programs."""

    def __init__(self, case):
        self.case, self._samples = case, samples_of(case.input)
        self._trace = trace_picture(self._samples)
        self._output = self._trace.reduced.shape[::-1], self._trace.keypoints.tolist()
        self._descriptors = self._trace.descriptors.tolist()
        self._known, self._held = {}, {}

    def kills(self, mutant):
        try:
            size, keypoints, descriptors = self._run(Program(RIGHT, mutant), [mutant.block])
            return (tuple(size), _places(keypoints)) != self._output or (
                descriptors != self._descriptors
            )
        except Exception:
            return True

    def triggered(self, mutants):
        """Watching a `round_shift` would hide the sites within it, and `isqrt` is not watched."""
        sites = {each.site for each in mutants if each.site and each.site.kind is not ROUND_SHIFT}
        sites = {site for site in sites if not site.block.name.startswith(ANY_METHOD)}
        ranges = self.ranges(sites)
        return [each for each in mutants if each.site not in sites or each.fires(ranges)]

    def ranges(self, sites):
        program = Program(RIGHT, watched=sites)
        self._run(program, {site.block for site in sites})
        return program.ranges()

    @cached_property
    def _input(self):
        """The samples as lists. This also enters the codec's steps as the right ones."""
        trace, rows = self._trace, {}
        grey = [
            rows.get(row.tobytes()) or rows.setdefault(row.tobytes(), row.tolist())
            for row in trace.grey
        ]
        RIGHT.meter.start(math.inf, math.inf)
        given = grey if self._samples.ndim == 2 else self._samples.tolist()
        candidates = [
            dict(zip(CANDIDATE_FIELDS, row, strict=True)) for row in trace.candidates.tolist()
        ]
        pyramid = [octave.tolist() for octave in trace.pyramid]
        results = [grey, trace.reduced.tolist(), trace.base.tolist(), pyramid, candidates]
        steps = (*PICTURE_STEPS, "find_candidates")
        for step, argument, result in zip(steps, [given, *results], results, strict=False):
            self._known[step, id(argument)] = result
        self._hold(given, *results, *pyramid)
        ranked = RIGHT.rank_candidates(candidates, *self._output[0])
        histograms = trace.histograms.tolist()
        for one, histogram in zip(ranked, histograms, strict=True):
            self._known[self._key("angle_histogram", (one, pyramid))] = histogram
        keypoints = RIGHT.rank_keypoints(ranked, histograms)
        for one, descriptor in zip(keypoints, self._descriptors, strict=True):
            self._known[self._key("describe", (one, results[2], pyramid))] = descriptor
        return given

    def _hold(self, *values):
        self._held |= {id(value): value for value in values}

    def _run(self, program, blocks):
        affected = frozenset().union(*(affected_by(block.name) for block in blocks))
        names, self._described = program.extract.__globals__, 0
        for step in STEPS:
            names[step] = partial(self._step, step, names[step], step in affected, program)
        if "tile" in self.case.input and self._samples.size > 1 << 16:
            names["mean_of_area"] = self._once_for_each_kind(names["mean_of_area"], program)
        fuel = _FUEL_FOR_A_PIXEL * self._samples.size + _SPARE_FUEL
        program.meter.start(fuel if program.mutant else math.inf, math.inf)
        return program.extract(self._input)

    def _step(self, step, function, is_affected, program, *arguments):
        key = self._key(step, arguments)
        known = self._known.get(key)
        result = function(*arguments) if is_affected or known is None else known
        if known is None and key and not (is_affected and program.mutant):
            self._known[key] = result
            self._hold(result)
        elif result is not known and result == known:
            result = known
        if program.mutant:
            self._check(step, result, is_affected, program.mutant)
        return result

    def _key(self, step, arguments):
        """None unless every picture among the arguments is one that the right program has."""
        if step in ("angle_histogram", "descriptor_patch", "describe"):
            place = [arguments[0].get(name) for name in ("octave", "level", *PLACE)]
            arguments = (*place, *arguments[1:])
        parts = [each if isinstance(each, int | None) else id(each) for each in arguments]
        pictures = (each for each in arguments if not isinstance(each, int | None))
        return (step, *parts) if all(id(each) in self._held for each in pictures) else None

    def _check(self, step, result, is_affected, mutant):
        if step == "rank_keypoints" and _places(result) != self._output[1]:
            raise WrongOutputError
        if step == "describe":
            self._described += 1
            if result != self._descriptors[self._described - 1]:
                raise WrongOutputError
        is_last = affected_by(mutant.block.name).isdisjoint(STEPS[2:])
        if step == "reduce_picture" and is_last and id(result) not in self._held:
            self._check_by_codec(np.array(result))

    def _check_by_codec(self, reduced):
        """All that follows is the right program, so the codec can stand in for it."""
        if (
            reduced.ndim == 2
            and max(reduced.shape) <= 640
            and 0 <= reduced.min() <= reduced.max() < 256
        ):
            trace = trace_picture(reduced.astype(np.uint8))
            output = trace.reduced.shape[::-1], trace.keypoints.tolist()
            if output != self._output or trace.descriptors.tolist() != self._descriptors:
                raise WrongOutputError

    def _once_for_each_kind(self, mean_of_area, program):
        """In a tiled picture, areas that lie alike on the tile have the same mean."""
        tile, means, kinds = self.case.input["tile"], {}, {}

        def kind(overlaps, period, side):
            if id(overlaps) not in kinds:
                places = tuple((n // tile["zoom"] % period, n >= side - 1, w) for n, w in overlaps)
                kinds[id(overlaps)] = hash(places)
            return kinds[id(overlaps)]

        def mean(grey, rows, columns):
            key = kind(rows, tile["height"], len(grey)), kind(columns, tile["width"], len(grey[0]))
            if key not in means or id(grey) not in self._held:
                means[key] = mean_of_area(grey, rows, columns)
            return means[key]

        return mean


def _places(keypoints):
    return [[keypoint[name] for name in PLACE] for keypoint in keypoints]
