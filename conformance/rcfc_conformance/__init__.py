"""The conformance suite for RCFC implementations. docs/suite-api.md describes these names.

`rcfc-conform` is a thin layer over them. Each name is imported on first use, and listed in
`__init__.pyi`, so that pytest loads our plugin at no cost and `check` never pays for Numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
