"""Exact search over many signatures. docs/search.md describes the index and its files.

`index` is the interface, over a list of `references` that is cut into `blocks`.

- `packing` makes a block from streams. `storage`, `stored` and `writing` keep blocks on disk.
- `ranking` runs a search: `scanning` walks a block, `terms` and `vectors` are its innermost step,
  and `best` keeps the winners.
- `coding` turns a file into a signature, `origins` notes what the file was, and `updating` keeps an
  index in step with files. `hits` and `sheet` verify and draw what was found.
"""

from rcfc.search.index import Index

__all__ = ["Index"]
