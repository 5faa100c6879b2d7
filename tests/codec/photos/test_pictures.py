"""Files and arrays give the picture that a viewer shows, or an error that names the cause."""

import io
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from click.testing import CliRunner
from PIL import Image, ImageCms
from skimage import data

from rcfc import InputError
from rcfc.cli.convert import convert
from rcfc.photos import extract, read_grey, read_samples

PHOTO = Image.fromarray(data.astronaut()[:240:2, 100:420:2])
GREY = np.asarray(PHOTO.convert("L"))
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF", "BMP", "GIF", "JPEG2000", "PPM"]


def encoded(image, kind, **options):
    file = io.BytesIO()
    if kind == "HEIF":
        pillow_heif.from_pillow(image).save(file, quality=90, **options)
    else:
        image.save(file, kind, quality=90, **options)
    return file.getvalue()


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).mean()


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "Фото é 写真.JPG"
        path.write_bytes(content)
        return read_grey(path)

    return read


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_opens_whatever_its_name(read, kind):
    assert difference(read(encoded(PHOTO, kind)), GREY) < 3


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("share", [0.01, 0.5, 0.95])
def test_a_truncated_file_is_an_error(read, kind, share):
    content = encoded(PHOTO, kind)
    with pytest.raises(InputError, match=r"写真\.JPG: .*damaged"):
        read(content[: int(share * len(content))])


def test_a_truncated_progressive_jpeg_is_an_error(read):
    with pytest.raises(InputError, match="truncated"):
        read(encoded(PHOTO, "JPEG", progressive=True)[:-500])


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("scale", [1, 9])
def test_an_end_marker_does_not_hide_a_cut(read, mode, scale):
    content = encoded(PHOTO.convert(mode).resize((160 * scale, 120 * scale)), "JPEG")
    with pytest.raises(InputError, match="last rows are missing"):
        read(content[: len(content) // 2] + b"\xff\xd9")


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("trailer", [b"", b"more"])
def test_a_photo_that_really_ends_in_grey_is_whole(read, options, trailer):
    half = np.vstack([GREY, np.full_like(GREY, 128)])
    assert difference(read(encoded(Image.fromarray(half), "JPEG", **options) + trailer), half) < 3


@pytest.mark.parametrize("content", [b"", b"hello", b"%!PS-Adobe-3.0 EPSF-3.0\n"])
def test_other_files_are_not_photos(read, content):
    with pytest.raises(InputError, match="not a photo"):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.jpg: No such file"):
        read_grey(tmp_path / "gone.jpg")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_orientation_is_applied_once(read, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    lying = PHOTO.transpose(Image.Transpose.ROTATE_90)
    assert difference(read(encoded(lying, kind, exif=exif.tobytes())), GREY) < 3


def test_unreadable_metadata_is_ignored(read):
    assert difference(read(encoded(PHOTO, "JPEG", exif=b"Exif\0\0nonsense")), GREY) < 3


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled_not_clipped(read, kind):
    deep = Image.fromarray(GREY.astype(np.uint16) * 257)
    assert np.array_equal(read(encoded(deep, kind)), GREY)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
@pytest.mark.parametrize("profile", [None, b"damaged"])
def test_cmyk_is_not_inverted(read, kind, profile):
    assert difference(read(encoded(PHOTO.convert("CMYK"), kind, icc_profile=profile)), GREY) < 3


def test_lab_gives_its_lightness(read):
    spaces = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    lab = ImageCms.profileToProfile(PHOTO, *spaces, outputMode="LAB")
    assert difference(read(encoded(lab, "TIFF")), GREY) < 10


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "I;16"])
def test_a_transparent_colour_is_white(read, mode):
    black = (0, 0, 0) if mode == "RGB" else 0
    assert read(encoded(Image.new(mode, (4, 4)), "PNG", transparency=black)).min() == 255


def test_half_transparent_black_is_grey(read):
    assert read(encoded(Image.new("RGBA", (1, 1), (0, 0, 0, 128)), "PNG")).tolist() == [[127]]


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_large_photo_is_reduced(read, kind):
    large = PHOTO.convert("L").resize((2801, 2100), Image.Resampling.BILINEAR)
    expected = np.asarray(large.resize((640, 480), Image.Resampling.BOX))
    assert difference(read(encoded(large, kind, compress_level=1)), expected) < 1.5


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_a_png_over_the_limit_is_refused_by_its_header(read, side):
    content = bytearray(encoded(PHOTO, "PNG"))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(InputError, match=r"limit .*128,000,000"):
        read(content)


def test_a_jpeg_over_the_limit_is_refused_by_its_header(read):
    content = bytearray(encoded(PHOTO, "JPEG"))
    struct.pack_into(">HH", content, content.index(b"\xff\xc0") + 5, 60_000, 60_000)
    with pytest.raises(InputError, match="60000 x 60000 pixels; the limit is 256,000,000"):
        read(content)


@pytest.mark.parametrize(
    "pixels",
    [
        np.asarray(PHOTO),
        np.asarray(PHOTO.convert("RGBA")),
        np.asfortranarray(GREY),
        GREY[:, :, None],
        GREY / 255,
        (GREY.astype(np.uint16) * 257).astype(">u2"),
    ],
)
def test_arrays(pixels):
    assert np.array_equal(read_grey(pixels), GREY)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (GREY.astype(float), "from 0 to 1, not float64 from"),
        (GREY.astype(np.int64), "not int64"),
        (np.full((9, 9), np.nan), "nan"),
        (np.zeros((3, 50, 50), np.uint8), "shape"),
        (np.zeros((0, 5), np.uint8), "shape"),
        (np.zeros(5, np.uint8), "shape"),
        (b"bytes", "path or a NumPy array"),
    ],
)
def test_unclear_arrays_are_refused(pixels, cause):
    with pytest.raises(InputError, match=cause):
        read_grey(pixels)


def test_all_eight_orientations(shared):
    folder = shared / "formats" / "exif-orientation"
    upright = read_grey(folder / "Landscape_1.jpg")
    for number in range(9):  # Each shows its own number, so they are not quite equal.
        assert difference(read_grey(folder / f"Landscape_{number}.jpg"), upright) < 2


def test_awkward_files_agree_with_another_decoder(shared):
    paths = [*shared.glob("formats/jpeg/*.jpg"), *shared.glob("formats/pngsuite/*.png")]
    assert len(paths) == 34
    for path in paths:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
        pixels = np.atleast_3d(pixels / np.iinfo(pixels.dtype).max)
        expected = (
            pixels[..., :3] @ [0.114, 0.587, 0.299] if pixels.shape[2] > 1 else pixels[..., 0]
        )
        if pixels.shape[2] == 4:
            expected = 1 - pixels[..., 3] * (1 - expected)
        grey = read_grey(path)
        expected = cv2.resize(255 * expected, grey.shape[::-1], interpolation=cv2.INTER_AREA)
        assert difference(grey, expected) < 2.5, path.name
        assert len(extract(path)) <= 300


def test_importing_the_package_loads_no_image_library():
    check = "import sys, rcfc.photos; sys.exit('cv2' in sys.modules or 'PIL' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_32_bit_integer_samples_are_refused_not_darkened(tmp_path):
    Image.fromarray(np.arange(256, dtype=np.int32).reshape(16, 16)).save(tmp_path / "deep.tif")
    with pytest.raises(InputError, match="not int32 from 0 to 255"):
        read_grey(tmp_path / "deep.tif")


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("kind", ["PNG", "PPM", "TIFF", "BMP", "JPEG2000"])
def test_lossless_formats_give_their_samples_untouched(tmp_path, kind, mode):
    wide = PHOTO.convert(mode).resize((1501, 9))
    wide.save(tmp_path / "wide", kind)
    assert np.array_equal(read_samples(tmp_path / "wide"), wide)


@pytest.mark.parametrize(("width", "kept"), [(1279, 1279), (1280, 640), (2567, 641), (6000, 750)])
def test_a_jpeg_is_never_scaled_below_what_the_extractor_keeps(tmp_path, width, kept):
    PHOTO.resize((width, 64)).save(tmp_path / "wide.jpg")
    assert read_samples(tmp_path / "wide.jpg").shape[1] == kept


@pytest.mark.parametrize("kind", ["JPEG", "WEBP"])
def test_convert_saves_the_samples_that_features_come_from(tmp_path, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo, saved = tmp_path / "photo.jpg", tmp_path / "saved.png"
    PHOTO.resize((1403, 1001)).save(photo, kind, exif=exif)
    assert CliRunner().invoke(convert, [str(photo), "-o", str(saved)]).exit_code == 0
    assert np.array_equal(Image.open(saved), read_samples(photo))
    assert np.array_equal(extract(saved).descriptors, extract(photo).descriptors)
