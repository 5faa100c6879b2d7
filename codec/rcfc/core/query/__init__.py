"""Whole queries: local descriptors, and a signature that is predicted from them (spec/query.md).

The names in `__init__.pyi` need Numba, and are imported on first use. So `header` and
`local_tables` can be read by a command that only checks a signature or exports a model.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
