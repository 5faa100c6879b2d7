"""Rate-adaptive Compact Fisher Codes. docs/api.md describes the public names.

`__init__.pyi` lists them, for type checkers and for this module alike. Each is imported on first
use, so that reading a signature never pays for OpenCV or Numba.
"""

import lazy_loader

__version__ = "2.0.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
