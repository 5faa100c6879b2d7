"""The mutants of the extractor that change a value, or the code, and yet can change no output.

Each group has the argument that holds for every picture. The tests put them to the published
cases all the same, and one that dies there fails them.
"""

import re
from typing import NamedTuple

from rcfc_conformance.specification.mutants import Mutant


class Equivalents(NamedTuple):
    reason: str
    places: tuple[str, ...]
    """The ids of slips or, with `faults`, of sites. A helper's name stands for each of its copies,
    and "…" for any ending."""
    faults: str = ""
    """A pattern for the names of the faults."""

    def applies(self, mutant: Mutant) -> bool:
        name = getattr(mutant.change, "name", "")
        if not re.fullmatch(self.faults, name):
            return False
        place = mutant.site.id if name and mutant.site else mutant.id
        names = place, _COPY.sub(r"\1:", place, 1)
        starts = tuple(each.removesuffix("…") for each in self.places if each.endswith("…"))
        return any(each in self.places or each.startswith(starts) for each in names)


_COPY = re.compile(r"^[\w/-]+/(\w+)(?:-\d)?:")
_NEGATIVE = "A negative value has the same effect as 0, and no other reaches the limit."

EQUIVALENTS = (
    Equivalents(
        "All rows of a picture, and all differences of an octave, have one size.",
        (
            "size_of: picture[0] -> picture[-1]",
            "find_extrema: differences[0] -> differences[1]",
            "find_extrema: differences[0] -> differences[-1]",
        ),
    ),
    Equivalents(
        "All rows of a picture have one size, and an octave has 12 rows at least.",
        (
            "find_extrema/size_of: picture[0] -> picture[1]",
            "interpolate/size_of: picture[0] -> picture[1]",
        ),
    ),
    Equivalents(
        "The angles of the flanks are multiples of 8.",
        (
            "count_votes/sine: angle & 127 -> angle & 126",
            "count_votes/sine: angle & 128 -> angle & 129",
        ),
    ),
    Equivalents(
        "The value is from 32,768 to 98,303, so every cost falls by 65,536 and their order stays.",
        (
            "candidate_cost: 16 * rough_log(candidate['sigma'])",
            "candidate_cost: 16 * rough_log(candidate['sigma']) + 43 * (inverse * inverse >> 8)",
        ),
        "wrap-s16",
    ),
    Equivalents(
        "Only the lowest ten bits of the value are used.",
        (
            "find_angles/vertex: "
            "divide_rounding(32 * (peak - before), 2 * peak - before - after) - 16",
        ),
        r"wrap-u(16|24|32|40|48|56|64)",
    ),
    Equivalents(
        "To halve with halves rounded down is to round down.",
        ("divide_rounding: divisor >> 1",),
        "half-down",
    ),
    Equivalents(
        "The value is a multiple of 256 under 2³², so float32 holds it.",
        ("rough_log: x << 8",),
        "float32",
    ),
    Equivalents(
        "There is only one row to narrow.",
        (
            "normalise: narrow([scaled], 12)[0] -> narrow([scaled], 12)[-1]",
            "narrow: max((max(row) for row in rows)) -> min((max(row) for row in rows))",
        ),
    ),
    Equivalents(
        "The peak is not below itself.",
        ("is_peak: cube[14:18] -> cube[13:18]",),
    ),
    Equivalents(
        "The patch gains samples that nothing reads.",
        (
            "sample_patch: radius + 1 -> radius + 2",
            "angle_histogram: sample_patch(picture, octave, candidate, 0, 5)"
            " -> sample_patch(picture, octave, candidate, 0, 6)",
            "descriptor_patch: sample_patch(picture, octave, keypoint, keypoint['angle'], 14)"
            " -> sample_patch(picture, octave, keypoint, keypoint['angle'], 15)",
        ),
    ),
    Equivalents(
        "No sum of two squares is 24, so `room` is never 1.",
        ("weighted_gradients: room > 0 -> room > 1",),
    ),
    Equivalents(
        "The last row of the patch has no room, so it casts no vote.",
        ("weighted_gradients: patch",),
        "tail-(4|8|16)|stale-(4|8)",
    ),
    Equivalents(
        "The greatest of some values is the same if some of them are taken twice.",
        ("measure_candidate: max(cube)", "find_angles: max(histogram)", "narrow: max(row)"),
        r"stale-\d+",
    ),
    Equivalents(
        _NEGATIVE,
        (
            "is_round/curvatures: 16 * xx * yy - xy * xy",
            "is_round: determinant",
            "is_round: 4 * determinant",
        ),
        "clamp-u(32|40|48|56)",
    ),
    Equivalents(_NEGATIVE, ("count_votes: gx * c + gy * s",), "clamp-u(24|32|40|48|56)"),
    Equivalents(
        _NEGATIVE,
        ("blur_line: place - n", "split_gradient: along - abs(up)"),
        "clamp-u(16|24|32|40|48|56)",
    ),
    Equivalents(
        _NEGATIVE,
        (
            "descriptor_patch: keypoint['octave'] - 1",
            "weighted_gradients: 25 - u * u - v * v",
            "narrow: max((max(row) for row in rows)).bit_length() - width",
        ),
        r"clamp-u\d+",
    ),
    Equivalents(
        "The value is only compared with 80, and stays on its side of that.",
        (
            "find_extrema: differences[level][row][column]",
            "find_extrema: sign * differences[level][row][column]",
        ),
        "clamp-s8",
    ),
    Equivalents(
        "The value is only compared with 80, and stays on its side of that.",
        ("find_extrema: sign * differences[level][row][column]",),
        r"clamp-u\d+",
    ),
    Equivalents(
        "Only the lowest eight bits of the value, or fewer, are used.",
        (
            "cosine: angle + 64",
            "count_votes: angle - 48",
            "count_votes: angle + 48",
            "angle_histogram: 8 * n",
            "find_angles: n - 1",
            "find_angles: 8 * n",
            "find_angles/round_shift: x + (1 << n - 1) >> n",
            "find_angles: 8 * n + round_shift(vertex(before, value, after), 2)",
        ),
        r"wrap-[su]\d+",
    ),
    Equivalents(
        "Only the lowest ten bits of the value are used.",
        ("find_angles/round_shift: x + (1 << n - 1)",),
        r"wrap-u(16|24|32|40|48|56|64)",
    ),
    Equivalents(
        "The value is only tested for 0.",
        ("sine: angle & 128",),
        "(wrap|clamp)-s8",
    ),
    Equivalents(
        "128 becomes 127, and the other argument of `min` is then 0.",
        ("sine: 128 - half",),
        "clamp-s8",
    ),
    Equivalents(
        "The last two entries of the table are equal.",
        ("sine: QUARTER_WAVE[min(half, 128 - half)]",),
        "short-clamped",
    ),
    Equivalents(
        "A position before the picture becomes one far beyond it, which is outside too.",
        ("interpolate: x >> 15", "interpolate: y >> 15"),
        "wrap-u(16|24|32|40|48|56|64)",
    ),
    Equivalents(
        "A position before the picture becomes one far beyond it, which is outside too.",
        (
            "sample_patch: x + u * dx - v * dy",
            "sample_patch: y + u * dy + v * dx",
        ),
        "wrap-u(32|40|48|56|64)",
    ),
    Equivalents(
        "The value has at most 24 bits above its trailing zeros, so float32 holds it.",
        (
            "sample_patch: keypoint['x'] << 10 - octave",
            "sample_patch: keypoint['y'] << 10 - octave",
        ),
        "float32",
    ),
    Equivalents(
        "The entry that is read is never the last.",
        (
            "find_extrema: differences[level]…",
            "interpolate: picture[row]",
            "interpolate: picture[row] #2",
            "interpolate: picture[row][column]",
            "interpolate: picture[row + 1][column]",
            "angle_histogram: pyramid[octave][candidate['level'] - 1]",
            "descriptor_patch: pyramid[octave]…",
        ),
        "short-.*",
    ),
    Equivalents(
        "The loop has five turns, and the repeated blurs only add levels that nothing reads.",
        ("build_pyramid: LEVEL_TAPS",),
        "stale-4",
    ),
    Equivalents(
        "The loop has fewer turns than one block: five, or one for each of at most 16 peaks.",
        ("subtract_levels: [[[b - a…", "rank_keypoints: peaks"),
        "stale-(16|32|64)",
    ),
    Equivalents(
        "The loop has five turns, fewer than one block.",
        ("subtract_levels: [[[b - a…",),
        "stale-8",
    ),
    Equivalents(
        "The loop has 32 or 128 turns, which fill whole blocks.",
        ("pool_line: [sum(…",),
        "(tail|stale)-(4|8|16|32)",
    ),
    Equivalents(
        "The loop has 128 turns, which fill whole blocks.",
        ("pool/pool_line: [sum(…",),
        "(tail|stale)-64",
    ),
    Equivalents(
        "It is multiplied only where it is from 1 to 25.",
        ("weighted_gradients: room", "weighted_gradients: room #2"),
        r"(wrap|clamp)-u\d+",
    ),
    Equivalents(
        "Every cost changes by the same amount, so their order stays.",
        ("rough_log: x << 8 >> whole",),
        "wrap-u8",
    ),
)
