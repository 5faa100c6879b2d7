"""Reading an index on disk: a folder, whose format docs/search.md specifies.

Bytes that `index.json` refers to never change. A writer holds the lock, puts its data beyond them
or in a new file, and then replaces `index.json`. So a reader needs no lock, and a failed write
changes nothing. Reading never writes, not even to an index of an earlier version.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from rcfc.core.model import MAX_MODEL_BYTES, Model
from rcfc.core.signature import check_shape
from rcfc.errors import InputError
from rcfc.files import read_limited
from rcfc.search.blocks import BLOCK_SIZE
from rcfc.search.references import References
from rcfc.search.stored import BlockRecord, MappedFile, StoredBlock, Version1Block, damaged

FORMAT = "rcfc-index"
VERSION = 2

CONTENTS, MODEL = "index.json", "model.rcfm"
_MAX_CONTENTS_BYTES = 64 << 20


@dataclass(frozen=True)
class Contents:
    """One committed state of an index."""

    model: Model | None
    references: References
    version: int = VERSION
    generation: int = 0
    """The number of the file of blocks."""
    end: int = 0
    """How many bytes of that file are committed."""
    retired: Mapping[str, int] = field(default_factory=dict)
    """The files of version 1, with their sizes. A later version no longer needs them."""


def blocks_name(generation: int) -> str:
    return f"rcfc-blocks-{generation:d}.bin"


def is_index(folder: Path) -> bool:
    return (folder / CONTENTS).is_file()


def read(folder: Path) -> Contents:
    """Read the table of contents and map the blocks, without reading those."""
    if not is_index(folder):
        raise InputError(f"{folder}: not an index, as it has no {CONTENTS}; `rcfc index` makes one")
    while True:
        fields = _read_fields(folder)
        try:
            return _map_contents(folder, fields)
        except FileNotFoundError as error:
            # Unless a writer has just moved the blocks.
            if fields == _read_fields(folder):
                raise damaged(folder, f"{Path(error.filename).name} is missing") from error
        except OSError as error:
            raise InputError(f"{folder}: cannot read: {error.strerror}") from error
        except (KeyError, TypeError, AttributeError) as error:
            raise damaged(folder, f"{CONTENTS} has wrong fields") from error


def _read_fields(folder: Path) -> dict[str, Any]:
    data = read_limited(folder / CONTENTS, _MAX_CONTENTS_BYTES, "table of contents")
    try:
        fields = dict(json.loads(data))
    except (ValueError, TypeError, RecursionError):
        raise damaged(folder, f"{CONTENTS} is not a JSON object") from None
    if fields.get("format") != FORMAT:
        raise InputError(f"{folder}: not an index, or a damaged one: its format is not {FORMAT}")
    if fields.get("version") not in (1, VERSION):
        raise InputError(
            f"{folder}: index format {fields.get('version')} is not one that this release reads, "
            f"which are 1 and {VERSION}"
        )
    if fields.pop("hash", None) != hash_fields(fields):
        raise damaged(folder, f"{CONTENTS} has changed")
    return fields


def hash_fields(fields: dict[str, Any]) -> str:
    return xxh3_64_hexdigest(json.dumps(fields, sort_keys=True, separators=(",", ":")).encode())


def _map_contents(folder: Path, fields: dict[str, Any]) -> Contents:
    k, d, listed = fields["k"], fields["d"], fields["blocks"]
    check_shape(k, d)
    if fields["version"] == 1:
        names = {block["file"] for block in listed}
        files = {name: MappedFile.open(folder / _version_1_name(name)) for name in names}
        blocks = [Version1Block.from_fields(files[each["file"]], each, k, d) for each in listed]
        generation, end, retired = 0, 0, {name: len(files[name].data) for name in names}
    else:
        generation, end, retired = fields["generation"], fields["end"], fields["retired"]
        file = MappedFile.open(folder / blocks_name(generation))
        blocks = [StoredBlock(file, BlockRecord(**each), k, d) for each in listed]
    for number, block in enumerate(blocks):
        if not 0 < block.size <= BLOCK_SIZE:
            raise damaged(folder, f"block {number} has {block.size} references")
        if max(end, block.record.offset + block.record.length) > len(block.file.data):
            raise damaged(folder, f"{block.file.path.name} is truncated")
    model = fields["model"] and _read_model(folder, fields["model"])
    retired = {_version_1_name(name): size for name, size in retired.items()}
    return Contents(model, References(k, d, blocks), fields["version"], generation, end, retired)


def _version_1_name(name: str) -> str:
    """A writer deletes these files, so `index.json` may not point at any other."""
    if not re.fullmatch(r"(blocks|tail-\d+)\.bin", name):
        raise KeyError(name)
    return name


def _read_model(folder: Path, stated: dict[str, Any]) -> Model:
    try:
        data = read_limited(folder / MODEL, MAX_MODEL_BYTES, "model")
        model = Model.from_bytes(data, stated["name"])
    except InputError as error:
        raise damaged(folder, f"{MODEL} cannot be used ({error})") from error
    if model.hashes != stated["sections"]:
        raise damaged(folder, f"{MODEL} is not the model that it was built with")
    return model
