"""Vectors for firmware and hardware: C headers and `$readmemh` files (docs/hardware.md).

A chip team verifies one block at a time, in a simulator or on a target that runs no adapter. So
these files hold each block's inputs, intermediate values and answers, and a Verilog testbench that
recomputes them shows that the files are enough. `formats` has the kinds of file, `unit` lays them
out for one block, and `encoder` does so for the signature encoder. Each profile says in its own
`hardware` module what its blocks hold.
"""

from collections.abc import Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from rcfc import InputError, Model
from rcfc.toolkit import PathLike, write_new_file
from rcfc_conformance.hardware.formats import Label

__all__ = ["write_hardware_files"]

# Any descriptors go through every stage.
_ENCODER_CLAUSES = (*(f"ENC-{number}" for number in range(1, 11)), "STR-1", "STR-2")


def write_hardware_files(
    folder: PathLike,
    model: Model,
    cases: Sequence[tuple[str, ArrayLike, int | None]],
    *,
    force: bool = False,
) -> list[Path]:
    """Write the encoder's files for `cases` of (id, descriptors, budget), and return their paths.

    We choose the names, so a file with other content is replaced only with `force`.
    """
    # Every profile imports this package, and only the encoder needs Numba.
    from rcfc_conformance.hardware.encoder import encoder_case, encoder_files

    if not cases:
        raise InputError("hardware files need at least one case")
    checked = [
        encoder_case(model, Label(case_id, _ENCODER_CLAUSES, ""), descriptors, budget)
        for case_id, descriptors, budget in cases
    ]
    written = []
    for name, content in encoder_files(model, checked):
        written.append(Path(folder, name))
        write_new_file(written[-1], content, force=force)
    return written
