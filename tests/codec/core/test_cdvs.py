import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcfc


def header(version=1, mode=2, selection=0, variance=0, filler=3, local_count=5):
    bits = f"{version:03b}{mode:08b}{selection}{variance}0{filler:02b}"
    return int(f"{bits}{640:016b}{480:016b}{local_count:016b}", 2).to_bytes(8)


MASK = b"\x40" + bytes(62) + b"\x01"
MEANS = bytes.fromhex("80000001 0000ff00")
VARIANCES = bytes.fromhex("00000000 12345678")
LOCAL = b"local"
WHOLE = header(variance=1) + MASK + MEANS + VARIANCES + LOCAL


def words(signature):
    return [word.tobytes().hex() for word in signature.words]


def test_third_party_streams_read_as_their_own_decoders_do(shared):
    expectations = json.loads((shared / "cdvs/expected.json").read_text())
    assert len(expectations) == 96
    for name, expected in expectations.items():
        data = (shared / "cdvs" / name).read_bytes()
        if name.startswith("bare/"):
            signature, found = rcfc.decode(data), {}
            assert bytes(rcfc.Signature.from_matrix(signature.matrix)) == data
        else:
            file = rcfc.read_cdvs(data)
            assert file.remarks == []
            signature = file.mean
            found = {key: file.header[key] for key in ("mode", "width", "height", "local_count")}
            if file.variance is not None:
                found["variance_words"] = words(file.variance)
        found |= {"k": signature.k, "d": signature.d, "words": words(signature)}
        assert found | {"gaussians": signature.gaussians.tolist()} == expected, name


def test_variance_words_follow_all_mean_words_and_can_be_zero():
    file = rcfc.read_cdvs(WHOLE)
    assert (file.mode, file.width, file.height, file.local_count) == (2, 640, 480, 5)
    assert file.mean.gaussians.tolist() == file.variance.gaussians.tolist() == [1, 511]
    assert words(file.mean) == ["80000001", "0000ff00"]
    assert words(file.variance) == ["00000000", "12345678"]
    assert file.unread_bytes == len(LOCAL)


def test_flags_drive_parsing_and_a_selected_word_can_be_zero():
    data = header(mode=6, selection=1, variance=1) + MASK + bytes.fromhex("000000 abcdef") + LOCAL
    file = rcfc.read_cdvs(data)
    assert words(file.mean) == ["000000", "abcdef"]
    assert file.variance is None
    assert file.remarks == ["the variance flag is set, but bit selection overrides it"]


@pytest.mark.parametrize(
    ("data", "remark"),
    [
        (header(filler=0) + MASK + MEANS + LOCAL, "the filler is 00"),
        (header() + MASK + MEANS, "ends before its 5 local descriptors"),
        (header(local_count=0) + LOCAL, "bytes follow"),
    ],
)
def test_what_is_only_unusual_is_a_remark(data, remark):
    (found,) = rcfc.read_cdvs(data).remarks
    assert remark in found


@pytest.mark.parametrize(
    ("data", "code", "offset"),
    [
        (b"", "truncated-header", 0),
        (WHOLE[:7], "truncated-header", 56),
        (header(version=2)[:1], "unknown-version", 0),
        (header(version=0) + WHOLE[8:], "unknown-version", 0),
        (header(mode=7) + WHOLE[8:], "unknown-mode", 3),
        (WHOLE[:8], "truncated-mask", 64),
        (WHOLE[:71], "truncated-mask", 568),
        (WHOLE[:79], "truncated-words", 632),
        (WHOLE[:87], "truncated-words", 696),
        (header() + MASK + MEANS[:4] + bytes(4) + LOCAL, "zero-word", 608),
        (header() + MASK + bytes(5), "zero-word", 576),
        (header() + MASK + bytes(3), "truncated-words", 600),
    ],
)
def test_faults(data, code, offset):
    with pytest.raises(rcfc.StreamError) as caught:
        rcfc.read_cdvs(data)
    assert (caught.value.code, caught.value.bit_offset) == (code, offset)


@given(st.integers(0, len(WHOLE) - 1), st.integers(0, 255), st.integers(0, len(WHOLE)))
def test_damaged_files_are_read_to_the_byte_or_rejected(position, value, size):
    data = bytearray(WHOLE)
    data[position] = value
    try:
        file = rcfc.read_cdvs(data[: len(data) - size // 8])
    except rcfc.StreamError as error:
        assert 0 <= error.bit_offset <= 8 * len(data)
    else:
        block = bytes(file.mean) if file.local_count else b""
        block += b"" if file.variance is None else file.variance.words.tobytes()
        assert data[8 : len(data) - size // 8 - file.unread_bytes] == block
