import base64
import subprocess
import sys
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcfc
from rcfc.cli.ending import describe
from rcfc.streams import Reader, check, parse
from rcfc.streams.fields import list_fields


def rejection(data, name="a.rcfc", **options):
    assumed = Reader(**options).assume(name)
    messages = set()
    for function in (parse, check):
        with pytest.raises(rcfc.StreamError) as caught:
            function(data, assumed)
        messages.add(describe(caught.value))
    (message,) = messages
    assert f"not a valid {assumed}" in message
    return message


@pytest.mark.parametrize(
    ("name", "options", "assumed"),
    [
        ("a.bin", {}, "signature with k=128, d=32"),
        ("A.RCFR", {"k": 64}, "residual with k=64, d=32"),
        ("a.rcfr", {"kind": "signature", "d": 8}, "signature with k=128, d=8"),
        ("a.cdvs", {"k": 64}, "CDVS file"),
        ("a.rcfq", {}, "query of model k128d32 with k=128, d=32"),
    ],
)
def test_assumptions(name, options, assumed):
    assert str(Reader(**options).assume(name)) == assumed


def test_contradictions_are_the_callers_mistake(model):
    with pytest.raises(rcfc.InputError, match="leave out k"):
        Reader(model=model, k=64)
    with pytest.raises(rcfc.InputError, match="needs a model"):
        Reader(k=64).assume("a.rcfq")
    with pytest.raises(rcfc.InputError, match="multiple of 8"):
        Reader(d=0)


def test_check_counts_what_parse_finds(samples):
    for name, data in samples.items():
        assumed = Reader().assume(name)
        expected = 30 if name == "a.rcfr" else 80
        assert check(data, assumed) == len(parse(data, assumed).signature) == expected


@pytest.mark.parametrize(
    ("write", "hint"),
    [
        (lambda data: data.hex().encode(), "a hex dump"),
        (lambda data: data.hex(" ").upper().encode("utf-8-sig") + b"\r\n", "a hex dump"),
        (lambda data: data.hex().encode("utf-16"), "a hex dump"),
        (lambda data: ", ".join(map(hex, data)).encode(), "a hex dump"),
        (lambda data: f"00000000: {data[:16].hex(' ', 2)}  .`..(...\n".encode(), "a hex dump"),
        (lambda data: f"{int.from_bytes(data):b}".encode(), "bits written as text"),
        (base64.encodebytes, "base64"),
        (lambda data: b"Segmentation fault (core dumped)\n", "like text"),
        (lambda data: b"\x89PNG" + data, "a photo"),
        (lambda data: b"", "the file is empty"),
        (lambda data: bytes(32), "as empty, with k=256"),
    ],
)
def test_hints_at_other_files(samples, write, hint):
    assert hint in rejection(write(samples["a.rcfc"]))


@pytest.mark.parametrize("name", ["k256d32", "k512d32", "k64d64", "k256d64"])
def test_hints_at_other_shapes(features, name):
    other = rcfc.load_model(name)
    data = rcfc.encode(features.descriptors, other, 304)
    assert f"-k {other.k} -d {other.d}" in rejection(data)


def test_hints_at_other_kinds(samples, model, toy):
    query = samples["coded.rcfq"]
    assert "--kind cdvs" in rejection(samples["a.cdvs"])
    assert "--kind cdvs" in rejection(samples["a.cdvs"], "a.rcfq")
    assert "--kind query --model k128d32" in rejection(query)
    assert rejection(query, model=model).endswith("; try --kind query")
    assert "try --model k128d32" in rejection(query, "a.rcfq", model=toy)
    assert "not shipped" in rejection(query[:1] + bytes(4) + query[5:], "a.rcfq")
    for name in ("a.cdvs", "a.rcfq"):
        assert "--kind signature -k 128 -d 32" in rejection(samples["a.rcfc"], name)


def test_a_plain_fault_gets_no_hint(samples):
    assert ";" not in rejection(samples["a.rcfc"][:-1])


@given(st.data())
def test_fields_cover_a_stream_up_to_its_fault(samples, drawn):
    name = drawn.draw(st.sampled_from(sorted(samples)))
    data = bytearray(samples[name])
    places = st.integers(0, 24) | st.integers(0, len(data))
    if drawn.draw(st.booleans()):
        data[drawn.draw(places) % len(data)] = drawn.draw(st.integers(0, 255))
    size = drawn.draw(st.just(len(data)) | places | st.just(len(data) + 1))
    data, assumed, fault = bytes(data + b"\1")[:size], Reader().assume(name), None
    try:
        parse(data, assumed)
    except rcfc.StreamError as error:
        fault = error
    fields = list_fields(data, assumed, fault)
    *starts, end = accumulate((field.width for field in fields), initial=0)
    assert [field.bit_offset for field in fields] == starts
    assert starts[-1] <= fault.bit_offset <= end if fault else end == 8 * len(data)
    bits = "".join(f"{byte:08b}" for byte in data)
    for at, width, _, value, _ in fields:
        if isinstance(value, str):
            value = int(value or "0", 16) >> -width % 8
        assert value == int("0" + bits[at : at + width], 2)


def test_decoding_a_signature_imports_nothing_heavy(samples, tmp_path):
    (tmp_path / "a.rcfc").write_bytes(samples["a.rcfc"])
    script = """
import sys
before = set(sys.modules)
from rcfc.cli import main
main(["decode", "a.rcfc"], standalone_mode=False)
packages = {name.split(".")[0] for name in sys.modules.keys() - before}
print(*sorted(packages - sys.stdlib_module_names))
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    imported = [name for name in output.splitlines()[-1].split() if not name.startswith("_")]
    assert imported == ["click", "lazy_loader", "numpy", "rcfc"]
