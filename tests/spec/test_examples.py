"""Every figure of spec/examples.md, against the specification's code."""

import pytest

from tests.spec.oracle import pages, spec, tables_of

PAGE = pages()["examples.md"]


def table(first_heading):
    """The rows of the table whose header starts with these cells."""
    lines = PAGE[PAGE.index(f"| {first_heading} |") :].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def digits(bits):
    return "".join(map(str, bits))


def read(text):
    return spec.read_stream(bytes.fromhex(text), 8, 8)


VALUES = {name: [int(cell) for cell in cells] for name, *cells in table("value | 0")}
DESCRIPTORS = [VALUES[f"{which} x"] + [0] * 120 for which in ("first", "second")]


def test_toy_is_as_described(toy):
    tables = tables_of(toy)
    assert tables.projection == [[16384 * (m == j) for m in range(128)] for j in range(8)]
    assert tables.projection_shift == tables.precision_shift == [20] * 8
    assert tables.offset == [2048] * 8
    assert tables.mean == [[4096 * (j == i) for j in range(8)] for i in range(8)]
    assert tables.precision == [[16384] * 8] * 8
    assert tables.penalty == [n << 16 for n in (0, 0, 0, 2, 2, 2, 4, 4)]
    assert tables.gain == [n << 24 for n in (1, 1, 1, 2, 2, 2, 4, 4)]
    assert toy.weights == (16, 9, 4, 1, 0, 0, 0, -1, -2)


def test_stages_of_each_descriptor(toy):
    tables = tables_of(toy)
    for which, descriptor in zip(("first", "second"), DESCRIPTORS, strict=True):
        y = spec.project(spec.preprocess(descriptor, tables), tables)
        costs = [spec.cost(y, i, tables) for i in range(8)]
        assert y == VALUES[f"{which} y"]
        assert costs == VALUES[f"{which} cost"]
        assert [spec.likelihood(c - min(costs)) for c in costs] == VALUES[f"{which} likelihood"]
        assert spec.posteriors(y, tables) == VALUES[f"{which} posterior"]
    total = sum(VALUES["first likelihood"])
    assert f"sum to {total}, so `reciprocal` is {(1 << 61) // total}," in PAGE


def test_gradients_keys_and_streams(toy):
    tables = tables_of(toy)
    gradients = spec.sum_gradients(DESCRIPTORS, tables)
    keys = spec.selection_keys(gradients, tables)
    assert table("Gaussian") == [
        [str(i), *map(str, row[:3]), digits(spec.signs(row)), str(keys[i])]
        for i, row in enumerate(gradients)
    ]
    for budget, stream, mask, words in table("budget"):
        assert spec.encode(DESCRIPTORS, tables, int(budget)).hex() == stream
        assert digits(spec.to_bits(bytes.fromhex(stream))) == mask + words.replace(" ", "")


@pytest.mark.parametrize(("stream", "code", "offset"), table("stream | error"))
def test_invalid_streams(stream, code, offset):
    with pytest.raises(spec.StreamError) as caught:
        read(stream)
    assert caught.value.args == (code, int(offset))


def test_scores(toy):
    query, reference = read("602040"), read("70214380")
    results = spec.score(query, reference, 8), spec.weighted_score(query, reference, toy.weights)
    for row, (numerator, *counts), unit in zip(table("matcher"), results, (8, 16), strict=True):
        assert row[1].endswith(f"= {numerator}")
        assert row[2] == "{}, {}".format(*counts)
        assert row[3].endswith(f"= {numerator / unit / (counts[0] * counts[1]) ** 0.5:.3f}")


@pytest.mark.parametrize(("count", "residual", "corrected"), table("corrections"))
def test_residuals(count, residual, corrected):
    original, predicted = read("602040"), read("70214380")
    data = spec.make_residual(original, predicted, 8, int(count), None)
    assert data.hex() == residual
    assert spec.apply_residual(predicted, data, 8).hex() == corrected
