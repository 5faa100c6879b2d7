"""Mutants of a query's code that do change a value, and why no output can depend on that.

Each argument holds for every input. Some hold only for certain models, and test for that.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from rcfc import Model
from rcfc.toolkit import local_tables, model_id
from rcfc_conformance.profiles.signature_decoder.bounds import WRAPS, excuse

if TYPE_CHECKING:
    from rcfc_conformance.specification.analysis import Analysis

_ALWAYS = {
    "It changes only the code or the offset of an error.": [
        r"read_header: \('\w+', '[a-z-]+', (.*)\) -> \('\w+', '[a-z-]+', \1\)",
        r"split_query: 'trailing-bytes' if .* -> '[a-z-]+' if data\[end:\] else '[a-z-]+'",
        r"read_query: start \+= .*",
    ],
    "No context reaches the extra entry.": [r"LocalTables: fields\.row\(48, 2\) -> .*\(49, 2\)"],
    "Only the lowest bit is used.": [r"bits_of: number >> place" + WRAPS],
    "A header has 144 bits, and its only field of over 16 has 32.": [
        r"read_header/to_bits: \[.*\] ~ (tail|stale)-(16|32)",
        r"read_header/to_number: bits ~ stale-16",
        r"write_query: \[bit for name, width .* ~ (tail|stale)-(4|8|16)",
    ],
    "A local part is never empty, so a header alone is rejected either way.": [
        r"read_header: len\(data\) < HEADER_BYTES -> len\(data\) <= HEADER_BYTES"
    ],
    "The value has at most 24 significant bits.": [
        r"write_code: (low % \(1 << 24\)|width) << 8 ~ float32",
        r"CodeReader: self\.(value|width) << 8 ~ float32",
        r"reconstruct: centre << 13 ~ float32",
        r"read_positions: 1 << shift ~ float32",
    ],
    "It is a byte, and is only compared with 0.": [r"CodeReader: self\.value >> 24 ~ \w+-s8"],
    "It changes only values under 0, which are then raised to 0.": [
        r".*quarter_log.*: x\.bit_length\(\) - 3 ~ clamp-u\d+",
        r".*flip_frequencies.*: trust - doubt ~ clamp-u\d+",
        r"quantise: coefficient \+ alphabet \* half ~ clamp-u(40|48|56)",
        r"reconstruct: round_shift\(total, 13\) ~ half-away",
        r"reconstruct/round_shift: x \+ \(1 << n - 1\) >> n ~ toward-zero",
    ],
    "It changes only samples that are clamped, and leaves them so.": [
        r"reconstruct/round_shift: x \+ \(1 << n - 1\) ~ clamp-(s32|[su]40|[su]48|[su]56|u32)",
        r"reconstruct/round_shift: x \+ \(1 << n - 1\) >> n ~ clamp-[su](16|24|32|40|48|56)",
    ],
    "It changes only contexts that are clamped, and leaves them so.": [
        r".*flip_frequencies.*: trust - doubt ~ clamp-s8",
        r"sign_beliefs: whole - quarter_log\(part\) ~ clamp-s8",
    ],
    "The divisor is at least 2,048, so 0 and 1 both give symbol 0.": [
        r"quantise: max\(.*, 0\) -> max\(.*, 1\)"
    ],
    "Samples -1 to 1 give byte 0, and 4,086 and 4,087 give 255.": [
        r"to_byte: max\(sample, 0\) -> max\(sample, -?1\)",
        r"to_byte: min\(.*, 4087\) -> min\(.*, 4086\)",
    ],
    "No square is an odd multiple of 32,768.": [
        r"to_byte: round_shift\(sample \* sample, 16\) ~ half-(down|even)",
        r"to_byte/round_shift: 1 << n - 1 ~ clamp-s16",
    ],
    "A cell that saturates is beyond every grid.": [
        r"read_positions: cell \+= .* ~ clamp-(u32|[su]40|[su]48|[su]56)"
    ],
}


def excuse_harmless(analysis: Analysis, model: Model) -> None:
    for reason, patterns in (_ALWAYS | _by_model(model)).items():
        excuse(analysis, reason, *patterns)


def _by_model(model: Model) -> dict[str, list[str]]:
    odds, reasons = local_tables(model).flip_odds, {}
    if model.tables.preprocessing == "root":
        reasons["This model takes roots."] = [
            r"to_samples: x << 4 -> .*",
            r"to_byte: round_shift\(sample, 4\) -> .*",
        ]
        reasons["Sample 4,088 gives 255 too, and float32 gives all 256 roots rightly."] = [
            r"to_byte: min\(.*, 4087\) -> min\(.*, 4088\)",
            r"to_samples: isqrt\(x << 16\) ~ root-float32",
        ]
    else:
        reasons["This model takes no roots."] = [
            r"to_samples: x << 16 -> .*",
            r"to_byte: (round_shift\()?sample \* sample(, 16\))? -> .*",
        ]
    if odds[-1] == odds[-2]:
        reasons["The last two contexts have the same odds."] = [
            r".*flip_frequencies.*: min\(.*, 47\) -> min\(.*, 46\)",
            r".*flip_frequencies.*: local\.flip_odds\[.* ~ short-clamped",
        ]
    if model_id(model) < 2**31 - 2:
        reasons["It changes only ids that are not this model's, into others that are not."] = [
            r"read_header/to_number: 2 \* number( \+ bit)? ~ (wrap|clamp)-s32"
        ]
    if model.k.bit_count() == 1:
        reasons["2k is a power of two, so no bit is shifted out."] = [
            r"mask_beliefs/quarter_log: x >> shift ~ (up|half-\w+)",
            r"mask_beliefs/quarter_log: x\.bit_length\(\) - 3 -> x\.bit_length\(\) - 4",
        ]
    return reasons
