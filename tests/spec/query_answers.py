"""The specification's answer to each operation of the `query` profile."""


def answer_query(spec, op, request, model):
    """`spec` is the specification's namespace and `model` its QueryModel. May raise StreamError."""

    def data(name):
        return bytes.fromhex(request[name])

    if op == "decode-query":
        header, positions, rows, predicted, signature = spec.read_query(data("stream"), model)
        return {name: header[name] for name in ("form", "point", "width", "height")} | {
            "x": [x for x, _ in positions],
            "y": [y for _, y in positions],
            "reconstructed": b"".join(map(bytes, rows)).hex(),
            "predicted": predicted.hex(),
            "signature": signature.hex(),
        }
    flat = data("descriptors")
    rows = [list(flat[start : start + 128]) for start in range(0, len(flat), 128)]
    if op == "encode-query":
        return {"stream": spec.write_query(rows, request, model).hex()}
    prediction = spec.Prediction(rows, model, request["point"])
    if op == "apply-coded":
        matrix = spec.read_coded(data("residual"), prediction, model.local)
        return {"stream": spec.write_stream(matrix).hex()}
    original = spec.read_stream(data("original"), request["k"], request["d"])
    trusts = request["mask_trust"], request["sign_trust"]
    return {"stream": spec.write_coded(original, prediction, trusts, model.local).hex()}
