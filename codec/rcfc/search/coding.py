"""From a file of any kind to the signature that is compared: the one way for all commands.

A photo or a descriptor file holds features, which a `Coding` encodes as a sender would. A stream
file holds what was sent already. Either way the result is `Received`: what the other side has.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rcfc.core.features import Features
from rcfc.core.model import Model
from rcfc.core.signature import Signature, decode, validate
from rcfc.errors import InputError, naming
from rcfc.inputs import FEATURE_SUFFIXES, read_features
from rcfc.streams import SUFFIXES, Reader, kind_by_suffix

INPUT_SUFFIXES = FEATURE_SUFFIXES | {end for kind, end in SUFFIXES.items() if kind != "residual"}


class Received(NamedTuple):
    signature: Signature
    features: Features | None
    """None where there are no local features with positions."""
    global_bytes: int
    total_bytes: int


Content = Features | Received
"""What a file holds."""


@dataclass(frozen=True)
class Coding:
    """A bare signature of `budget` bytes, or else a whole query of `point` bytes.

    With neither, features are encoded at the model's reference rate and a stream is taken as it is.
    Beside a bare signature, the local features arrive uncompressed and cost nothing.
    """

    budget: int | None = None
    point: int | None = None
    form: str = "auto"
    corrections: int | None = None

    def __str__(self) -> str:
        if self.point is None:
            return "signature" if self.budget is None else f"{self.budget} B signature"
        return f"{point_name(self.point)} query, {self.form_name}"

    @property
    def form_name(self) -> str:
        return self.form if self.corrections is None else f"{self.form} c={self.corrections}"

    def send(self, content: Content, model: Model) -> Received:
        if isinstance(content, Received):
            if self != Coding():
                raise InputError(f"is a stream already, so it cannot be encoded as a {self}")
            return content
        if self.point is None:
            from rcfc.core.encoder import encode

            budget = model.reference_bytes if self.budget is None else self.budget
            data = encode(content.descriptors, model, budget)
            signature = decode(data, model.k, model.d)
            return Received(signature, with_positions(content), len(data), len(data))
        from rcfc.core.query import decode_query, encode_query

        data = encode_query(content, model, self.point, self.form, self.corrections)
        query = decode_query(data, model)
        return Received(
            query.signature, with_positions(query.features), query.global_bytes, len(data)
        )


def point_name(point: int) -> str:
    return f"{point} B" if point % 1024 else f"{point // 1024} kB"


def is_stream(path: Path) -> bool:
    """Whatever is not named like a photo or a descriptor file: vendors have their own suffixes."""
    return path.suffix.lower() not in FEATURE_SUFFIXES


def needs_model(reader: Reader, path: Path) -> bool:
    return not is_stream(path) or (reader.kind or kind_by_suffix(path)) == "query"


def read_content(reader: Reader, path: Path) -> Content:
    if not is_stream(path):
        with naming(path):
            model = reader.model
        return read_features(path, model=model)
    with naming(path):
        if reader.assume(path).kind == "residual":
            raise InputError("a residual is no signature; apply it to its prediction first")
    stream = reader.read(path)
    query, size = stream.query, len(stream.data)
    if query is None:
        return Received(stream.signature, None, len(bytes(stream.signature)), size)
    return Received(query.signature, with_positions(query.features), query.global_bytes, size)


def read_signature(reader: Reader, budget: int | None, path: Path) -> Received:
    """What a file gives an index of the reader's shape. `budget` is for one that holds features."""
    content = read_content(reader, path)
    with naming(path):
        if isinstance(content, Features):
            return Coding(budget).send(content, reader.model)
        k, d = content.signature.k, content.signature.d
        if (k, d) != (reader.k, reader.d):
            cause = f"has k={k}, d={d}, but the index k={reader.k}, d={reader.d}"
            raise InputError(f"{cause}, so it needs an index of its own").suggesting(k=k, d=d)
        # A CDVS file may hold a word of zeros, which no signature can.
        validate(bytes(content.signature), k, d)
    return content


def with_positions(features: Features | None) -> Features | None:
    """Descriptors that came without keypoints have no picture, and cannot be verified."""
    return features if features is not None and max(features.size) else None
