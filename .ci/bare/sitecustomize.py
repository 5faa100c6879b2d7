"""Hide the system's shared libraries, but for the C library, from each Python that finds this.

A library that is loaded by its path, as those inside wheels are, stays within reach.
"""

import ctypes
import ctypes.util
import os

_BASICS = ("c", "dl", "m", "pthread")
_find, _load = ctypes.util.find_library, ctypes.CDLL.__init__


def find_library(name):
    return _find(name) if name in _BASICS else None


def load(library, name, *args, **kwargs):
    text = os.fsdecode(name or "libc")
    if "/" not in text and text.removeprefix("lib").partition(".")[0] not in _BASICS:
        raise OSError(f"{text}: cannot open shared object file: it is hidden from this test run")
    _load(library, name, *args, **kwargs)


ctypes.util.find_library, ctypes.CDLL.__init__ = find_library, load
