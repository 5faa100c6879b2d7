"""How one side of a comparison is sent, and what arrives."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import rcfc
from rcfc.core.features import Features
from rcfc.core.model import Model
from rcfc.core.signature import Signature
from rcfc.errors import InputError
from rcfc.inputs import FEATURE_SUFFIXES, read_features
from rcfc.streams import ParsedStream, Reader


class Received(NamedTuple):
    signature: Signature
    features: Features | None
    """None where there are no local features with positions."""
    global_bytes: int
    total_bytes: int


Source = Features | Received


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

    def send(self, source: Source, model: Model) -> Received:
        if isinstance(source, Received):
            if self != Coding():
                raise InputError(f"is a stream already, so it cannot be encoded as a {self}")
            return source
        if self.point is None:
            budget = model.reference_bytes if self.budget is None else self.budget
            data = rcfc.encode(source.descriptors, model, budget)
            signature = rcfc.decode(data, model.k, model.d)
            return Received(signature, _placed(source), len(data), len(data))
        data = rcfc.encode_query(source, model, self.point, self.form, self.corrections)
        query = rcfc.decode_query(data, model)
        return Received(query.signature, _placed(query.features), query.global_bytes, len(data))


def point_name(point: int) -> str:
    return f"{point} B" if point % 1024 else f"{point // 1024} kB"


def is_stream(path: Path) -> bool:
    """Whatever is not named like a photo or a descriptor file: vendors have their own suffixes."""
    return path.suffix.lower() not in FEATURE_SUFFIXES


def read_source(reader: Reader, path: Path) -> Source:
    if not is_stream(path):
        return read_features(path)
    if reader.assume(path).kind == "residual":
        raise InputError(f"{path}: a residual has no score; apply it to its prediction first")
    return _received(reader.read(path))


def _received(stream: ParsedStream) -> Received:
    query, size = stream.query, len(stream.data)
    if query is None:
        return Received(stream.signature, None, len(bytes(stream.signature)), size)
    return Received(query.signature, _placed(query.features), query.global_bytes, size)


def _placed(features: Features) -> Features | None:
    """Descriptors that came without keypoints have no picture."""
    return features if max(features.size) else None
