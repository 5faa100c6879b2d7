"""What the commands say about a stream, as plain data and as text."""

from rcfc.core.signature import Signature
from rcfc.errors import StreamError
from rcfc.streams import ParsedStream


def hex_words(signature: Signature) -> list[str]:
    return signature.words.tobytes().hex(" ", signature.d // 8).split()


def fault_as_json(error: StreamError) -> dict[str, object]:
    return {
        "code": error.code,
        "clause": error.clause,
        "bit_offset": error.bit_offset,
        "message": error.detail,
    }


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def headline(stream: ParsedStream) -> str:
    """One line that states what was assumed and what was found."""
    signature = stream.signature
    found = counted(len(signature), "Gaussian")
    if stream.assumed.kind == "residual":
        found = counted(len(signature), "correction")
    elif stream.cdvs:
        found += f" with k={signature.k}, d={signature.d}"
    elif stream.query:
        found += f" in {stream.query.form} form, {counted(len(stream.query.features), 'feature')}"
    return f"read as a {stream.assumed}: {found}, {counted(len(stream.data), 'byte')}"


def header(stream: ParsedStream) -> dict[str, int | str]:
    """What a container says besides its signature."""
    if stream.cdvs:
        return {**stream.cdvs.header, "unread_bytes": stream.cdvs.unread_bytes}
    if stream.query:
        return stream.query.header._asdict() | {
            "form": stream.query.form,
            "point": stream.query.point,
        }
    return {}


def remarks(stream: ParsedStream) -> list[str]:
    if not stream.cdvs:
        return []
    unread = stream.cdvs.unread_bytes
    local = f"the local part ({counted(unread, 'byte')}) was neither decoded nor checked"
    return stream.cdvs.remarks + [local] * bool(unread)


def signatures(stream: ParsedStream) -> dict[str, Signature]:
    """Each set of words that a stream holds, under its name in the JSON reports."""
    if stream.cdvs and stream.cdvs.variance is not None:
        return {"words": stream.signature, "variance_words": stream.cdvs.variance}
    return {"words": stream.signature}


def contents(stream: ParsedStream) -> dict[str, object]:
    return {
        "bytes": len(stream.data),
        "k": stream.signature.k,
        "d": stream.signature.d,
        **header(stream),
        "gaussians": stream.signature.gaussians.tolist(),
        **{name: hex_words(words) for name, words in signatures(stream).items()},
        "remarks": remarks(stream),
    }
