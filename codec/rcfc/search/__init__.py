"""Exact search over many signatures. docs/search.md describes the index and its files."""

from rcfc.search.index import Index

__all__ = ["Index"]
