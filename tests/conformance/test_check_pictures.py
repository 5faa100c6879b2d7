"""`check --pictures`: never a wrong pass, and never a wrong fail."""

import numpy as np
import pytest
from PIL import Image

import rcfc
from rcfc.photos.lossless import holds_samples
from rcfc_conformance import check
from rcfc_conformance.profiles.draws import seeded
from rcfc_conformance.profiles.picture_encoder import drawing
from tests.conformance.commands import conform

MODEL = rcfc.load_model("k128d32")
PICTURE = drawing.coloured(drawing.clouds, seeded("check"), 90, 70)


def pair(folder, name, stream=None, picture=PICTURE):
    """Save a picture, and beside it a stream: by default ours."""
    Image.fromarray(picture).save(folder / name)
    if stream is None:
        stream = rcfc.encode(rcfc.extract(folder / name).descriptors, MODEL, 256)
    (folder / name).with_suffix(".rcfc").write_bytes(stream)


def verdicts(folder, **options):
    found = check(folder, pictures=folder, budget=256, diagnose=False, **options)
    return [stream.verdict for stream in found.streams], found.exit_status


def stream_of(samples, budget=256):
    return rcfc.encode(rcfc.extract(samples).descriptors, MODEL, budget)


def test_our_streams_conform_whatever_the_file(tmp_path):
    for name in ("a.png", "b.ppm", "c.jpg", "d.webp"):
        pair(tmp_path, name)
    pair(tmp_path, "large.png", picture=PICTURE.repeat(9, axis=0).repeat(9, axis=1))
    assert verdicts(tmp_path) == (["conforms"] * 5, 0)


@pytest.mark.parametrize("name", ["a.png", "a.ppm"])
def test_another_stream_of_the_same_samples_fails(tmp_path, name):
    pair(tmp_path, name, stream_of(PICTURE[..., ::-1]))
    assert verdicts(tmp_path) == (["does not conform"], 1)


def test_a_right_encoder_behind_another_jpeg_decoder_is_not_failed(tmp_path):
    pair(tmp_path, "a.jpg", picture=PICTURE)
    theirs = stream_of(np.array(Image.open(tmp_path / "a.jpg")))
    assert theirs != (tmp_path / "a.rcfc").read_bytes()
    (tmp_path / "a.rcfc").write_bytes(theirs)
    assert verdicts(tmp_path) == (["not checked"], 2)
    result = conform("check", tmp_path, "--pictures", tmp_path, "--bytes", 256, status=2)
    assert "convert it to an 8-bit PNG" in result.stderr
    pair(tmp_path, "b.png")
    mixed = check(tmp_path, pictures=tmp_path, budget=256)
    assert (mixed.counts["conforms"], mixed.level_reached) == (1, None)
    assert "No level is shown" in mixed.level_lines[-1]


def test_a_cut_file_is_not_blamed_on_the_extractor(tmp_path):
    pair(tmp_path, "a.png", stream_of(PICTURE)[:-1], PICTURE)
    pair(tmp_path, "b.png")
    report = check(tmp_path, pictures=tmp_path, budget=256)
    assert report.suspects[0].clause.startswith("STR")
    assert {each.id[:3] for each in report.clauses if each.status == "failed"} == {"STR", "LVL"}
    assert "descriptors" not in report.limits["signature"]


@pytest.mark.parametrize("stream", [stream_of(PICTURE)[:-1], stream_of(PICTURE, 260)], ids=len)
def test_an_invalid_or_long_stream_fails_even_from_a_jpeg(tmp_path, stream):
    pair(tmp_path, "a.jpg", stream)
    assert verdicts(tmp_path) == (["does not conform"], 1)


def test_everything_supplied_is_accounted_for(tmp_path):
    for name in ("a.png", "b.png"):
        pair(tmp_path, name)
    (tmp_path / "b.rcfc").unlink()
    assert verdicts(tmp_path) == (["conforms", "not checked"], 2)
    assert verdicts(tmp_path, partial=True) == (["conforms"], 0)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    assert verdicts(tmp_path, partial=True) == (["not checked"], 2)


def test_descriptors_and_pictures_together_are_refused(tmp_path):
    pair(tmp_path, "a.png")
    with pytest.raises(rcfc.InputError, match="either descriptors or pictures"):
        verdicts(tmp_path, descriptors=tmp_path)


def test_only_a_file_that_leaves_a_decoder_no_choice_holds_its_samples(tmp_path):
    def holds(name, pixels, **options):
        Image.fromarray(pixels).save(tmp_path / "file", name, **options)
        return holds_samples(tmp_path / "file")

    grey, turned = PICTURE[..., 0], Image.Exif()
    turned[274] = 6
    assert holds("PNG", grey) and holds("PPM", grey) and holds("PNG", PICTURE)
    assert holds("PNG", np.dstack([PICTURE, grey | 255]))
    assert not holds("PNG", np.dstack([PICTURE, grey]))
    assert not holds("PNG", grey, transparency=int(grey[0, 0]))
    assert not holds("PNG", PICTURE, exif=turned)
    assert not holds("PNG", grey.astype(np.uint16) << 8)
    assert not holds("PPM", grey.astype(np.uint16) << 8)
    assert not holds("JPEG", grey)


@pytest.mark.parametrize(
    ("picture", "status"),
    [(PICTURE, "passed"), (PICTURE[..., 0], "not tested")],
    ids=["colour", "grey"],
)
def test_only_a_colour_picture_tests_the_conversion_to_grey(tmp_path, picture, status):
    pair(tmp_path, "a.png", picture=picture)
    report = check(tmp_path, pictures=tmp_path, budget=256)
    assert {each.id: each.status for each in report.clauses}["PIC-2"] == status
