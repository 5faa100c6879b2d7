import pytest

import rcfc


@pytest.fixture(scope="session")
def features(sample_photos):
    return rcfc.extract(sample_photos / "coffee.png")


@pytest.fixture(scope="session")
def samples(features, model):
    """One valid stream of each kind and form, by file name."""
    signature = rcfc.encode(features.descriptors, model, 336)
    predicted = rcfc.encode(features.descriptors[:200], model, 336)
    header = bytes.fromhex("208b 0280 01e0 0005")
    mask = signature[:16] + bytes(48)
    streams = {
        "a.rcfc": signature,
        "predicted.rcfc": predicted,
        "a.rcfr": rcfc.encode_residual(rcfc.decode(signature), rcfc.decode(predicted), 30),
        "a.cdvs": header + mask + signature[16:] + predicted[16:] + b"local",
    }
    for form in ("full", "skipped", "fixed", "coded"):
        streams[f"{form}.rcfq"] = rcfc.encode_query(features, model, 4096, form=form)
    return streams
