"""Whole queries: local descriptors, and a signature that is predicted from them (spec/query.md)."""

from rcfc.core.query.container import Choices, Query, decode_query, write_query
from rcfc.core.query.local import Grid
from rcfc.core.query.rate import encode_query

__all__ = ["Choices", "Grid", "Query", "decode_query", "encode_query", "write_query"]
