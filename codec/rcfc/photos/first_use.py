"""Says why the first photo after an install is slow.

Numba compiles the extractor when it is first used, and keeps the result on disk. Importing this
module arranges for one warning on the logger `rcfc` when that starts. Python writes it to standard
error unless the program has set up logging of its own.
"""

import logging
from functools import cache
from typing import Any

from numba.core import event

from rcfc.core.extractor import pyramid


class _Listener(event.Listener):  # type: ignore[misc]
    """Numba calls it only when it compiles, and not when it loads what it has kept."""

    def on_start(self, compilation: Any) -> None:
        # Every picture needs a pyramid first. Other kernels may be compiled later, and quickly.
        if compilation.data["dispatcher"].py_func.__module__ == pyramid.__name__:
            _warn_once()

    def on_end(self, compilation: Any) -> None:
        pass


@cache
def _warn_once() -> None:
    logging.getLogger("rcfc").warning(
        "note: compiling the feature extractor for this processor, which takes some seconds; "
        "the result is kept for later runs"
    )


event.register("numba:compile", _Listener())
