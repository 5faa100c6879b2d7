"""Recognising RootSIFT, so that its square root is not taken a second time. Informative.

RootSIFT is the square root of a descriptor over its sum. As bytes it has the same length as plain
SIFT, about 512, so the length tells nothing. The ceiling does. SIFT cuts its values off at a fifth
of the length and then normalises again, which can only raise them. So where several components
share the largest value, that value is at least 512 / 5. The square root keeps this flat top and
mostly lowers it, to where no plain descriptor has one. Random or crafted bytes have no such top.

Our own extractor cuts off at a quarter (PIC-14), so its flat tops are narrower, and as few as two
components must count. Two are often equal by chance. Such a top therefore counts only if undoing
the root would bring it back to a quarter of the length.
"""

import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import UNIT_LENGTH_SCALE, is_unit_length
from rcfc.errors import InputError

ROOTED_TWICE = (
    "these descriptors are RootSIFT, and the model would take their square root a second time; "
    "`rcfc convert` turns them into plain SIFT"
)

_ROWS_EXAMINED = 1024
_FLAT_TOP = range(4, 26)  # No more than 25 components can be a fifth of the length.
_LOWEST_PLAIN_TOP = 100  # 512 / 5, less what rounding can take.
_LEAST_FLAT_SHARE = 1 / 4
_LEAST_LOW_SHARE = 1 / 50
_LEAST_LOW_ROWS = 2
_OUR_FLAT_TOP = range(2, 17)
_OUR_CEILING = 0.242  # A quarter, less what rounding can take.
_LEAST_SHARE_OF_OURS = 1 / 25
_LEAST_ROWS_OF_OURS = 4


def is_rootsift(descriptors: NDArray[np.uint8]) -> bool:
    rows = descriptors[:: 1 + len(descriptors) // _ROWS_EXAMINED]
    tops = rows.max(axis=1)
    least = max(_LEAST_LOW_ROWS, _LEAST_LOW_SHARE * len(rows))
    low = tops < _LOWEST_PLAIN_TOP
    if np.count_nonzero(low) < least:
        return False  # Nearly all plain SIFT ends here, at little cost.
    ties = np.count_nonzero(rows == tops[:, None], axis=1)
    lengths = np.linalg.norm(rows.astype(np.float32), axis=1) / UNIT_LENGTH_SCALE
    flat = np.isin(ties, _FLAT_TOP) & is_unit_length(lengths)
    if flat.mean() >= _LEAST_FLAT_SHARE and np.count_nonzero(flat & low) >= least:
        return True
    squares = rows.astype(np.float32) ** 2
    at_ceiling = squares.max(axis=1) >= _OUR_CEILING * np.linalg.norm(squares, axis=1)
    ours = low & at_ceiling & np.isin(ties, _OUR_FLAT_TOP) & is_unit_length(lengths)
    return bool(ours.sum() >= max(_LEAST_ROWS_OF_OURS, _LEAST_SHARE_OF_OURS * len(rows)))


def refuse_rootsift(descriptors: NDArray[np.uint8]) -> None:
    if is_rootsift(descriptors):
        raise InputError(ROOTED_TWICE)
