"""Rate-adaptive Compact Fisher Codes. docs/api.md describes these names.

Each name is imported on first use, so that reading a signature never pays for OpenCV or Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rcfc.core.cdvs import read_cdvs as read_cdvs
    from rcfc.core.encoder import encode as encode
    from rcfc.core.encoder import trace as trace
    from rcfc.core.features import Features as Features
    from rcfc.core.matcher import Score as Score
    from rcfc.core.matcher import score as score
    from rcfc.core.model import Model as Model
    from rcfc.core.query import decode_query as decode_query
    from rcfc.core.query import encode_query as encode_query
    from rcfc.core.residual import apply_residual as apply_residual
    from rcfc.core.residual import encode_residual as encode_residual
    from rcfc.core.signature import Signature as Signature
    from rcfc.core.signature import decode as decode
    from rcfc.errors import Error as Error
    from rcfc.errors import InputError as InputError
    from rcfc.errors import StreamError as StreamError
    from rcfc.models import load_model as load_model
    from rcfc.photos import extract as extract
    from rcfc.search import Index as Index

__version__ = "1.0.0"

_HOMES = {
    "Error": "errors",
    "Features": "core.features",
    "Index": "search",
    "InputError": "errors",
    "Model": "core.model",
    "Score": "core.matcher",
    "Signature": "core.signature",
    "StreamError": "errors",
    "apply_residual": "core.residual",
    "decode": "core.signature",
    "decode_query": "core.query",
    "encode": "core.encoder",
    "encode_query": "core.query",
    "encode_residual": "core.residual",
    "extract": "photos",
    "load_model": "models",
    "read_cdvs": "core.cdvs",
    "score": "core.matcher",
    "trace": "core.encoder",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rcfc' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"rcfc.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
