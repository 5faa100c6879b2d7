"""Files that a plain decoder reads wrongly, or refuses for the wrong reason."""

import io
import struct
import subprocess
import sys
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import simplejpeg
import tifffile
from PIL import Image, ImageFile, ImageOps, PngImagePlugin
from skimage import data

from rcfc import InputError
from rcfc.photos import read_grey, read_samples

RGB = np.ascontiguousarray(data.astronaut()[:240:2, 100:420:2])
GREY = np.array(Image.fromarray(RGB).convert("L"))
END = b"\xff\xd9"


def saved(pixels, kind, **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    if kind == "HEIF":
        pillow_heif.from_pillow(image).save(file := io.BytesIO(), quality=95, **options)
    else:
        image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


def deep(values, bits):
    return np.rint(values / 255 * (2**bits - 1)).astype(np.uint16 if bits > 8 else np.uint8)


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags.tobytes()


def turned(pixels, orientation):
    return np.array(
        ImageOps.exif_transpose(
            Image.open(io.BytesIO(saved(pixels, "PNG", exif=exif(orientation))))
        )
    )


def assert_shows(samples, expected, within=3):
    assert samples.dtype == np.uint8
    if samples.ndim == 3 and expected.ndim == 2:
        expected = np.dstack([expected] * 3)
    assert samples.shape == expected.shape
    assert np.abs(samples.astype(int) - expected).mean() <= within


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "photo").write_bytes(content)
        return read_samples(tmp_path / "photo")

    return read


OPACITY = np.tile(np.linspace(0, 255, 160).astype(np.uint8), (120, 1))[:, :, None]
ON_WHITE = np.rint(255 - (255 - RGB) * (OPACITY / 255))
RAMP = np.tile(np.arange(256, dtype=np.uint16)[::-1] * 257, (3, 1))
INKS = np.dstack([255 - RGB, np.zeros_like(GREY)])
TIFFS = {
    **{f"{n} bits": (deep(GREY, n), {"bitspersample": n}, GREY) for n in (6, 10, 12, 14)},
    "1 bit": (GREY > 99, {"photometric": "minisblack"}, (GREY > 99) * 255),
    "32 bits": (GREY.astype(np.uint32) * 0x01010101, {}, GREY),
    "12-bit RGB": (deep(RGB, 12), {"bitspersample": 12}, RGB),
    "white is zero": (255 - GREY, {"photometric": "miniswhite"}, GREY),
    "white is zero, 16 bits": (deep(255 - GREY, 16), {"photometric": "miniswhite"}, GREY),
    "white is zero, floats": (1 - GREY / 255, {"photometric": "miniswhite"}, GREY),
    "big-endian LZW": (deep(RGB, 16), {"byteorder": ">", "compression": "lzw"}, RGB),
    "float RGB": ((RGB / 255).astype("f4"), {"photometric": "rgb"}, RGB),
    "half floats": ((GREY / 255).astype("f2"), {}, GREY),
    "planes": (np.moveaxis(RGB, 2, 0), {"photometric": "rgb", "planarconfig": "separate"}, RGB),
    "tiled BigTIFF": (RGB, {"tile": (32, 32), "bigtiff": True, "compression": "zstd"}, RGB),
    "JPEG": (RGB, {"compression": "jpeg", "compressionargs": {"level": 98}}, RGB),
    "palette": (255 - GREY, {"colormap": RAMP}, GREY),
    "16-bit CMYK": (deep(INKS, 16), {"photometric": "separated"}, RGB),
    "alpha": (np.dstack([RGB, OPACITY]), {"extrasamples": ["unassalpha"]}, ON_WHITE),
    "premultiplied alpha": (
        np.dstack([np.rint(RGB * (OPACITY / 255)).astype(np.uint8), OPACITY]),
        {"extrasamples": ["assocalpha"]},
        ON_WHITE,
    ),
    "infrared": (np.dstack([RGB, OPACITY]), {"extrasamples": ["unspecified"]}, RGB),
}


@pytest.mark.parametrize("name", TIFFS)
def test_tiff_of_any_depth_and_kind(read, name):
    values, options, expected = TIFFS[name]
    assert_shows(read(tiff(values, **options)), expected)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("1", "group3"), ("1", "tiff_ccitt"), ("P", "packbits"), ("LA", "tiff_lzw")]
    + [(mode, c) for mode in ("YCbCr", "RGB", "CMYK") for c in ("tiff_lzw", "jpeg")],
)
def test_tiff_as_libtiff_writes_it(read, mode, compression):
    image = Image.fromarray(RGB).convert(mode)
    options = {"quality": 98} if compression == "jpeg" else {}
    expected = np.array(image.convert("L" if mode in {"1", "LA"} else "RGB"))
    assert_shows(read(saved(image, "TIFF", compression=compression, **options)), expected)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_every_orientation_of_every_format(read, kind, orientation):
    options = {} if kind == "HEIF" else {"quality": 95}
    content = saved(GREY[:64, :96], kind, exif=exif(orientation), **options)
    assert_shows(read(content), turned(GREY[:64, :96], orientation))


def cropped(kind, orientation, width, height, right, down):
    """A file in which a crop stands in the place of the colour box, before the rotation."""
    crop = b"clap" + struct.pack(">IIIIiIiI", width, 1, height, 1, right, 1, down, 1)
    content = saved(GREY, kind, quality=95, exif=exif(orientation), icc_profile=b"x" * 28)
    return content.replace(b"colrprof" + b"x" * 28, crop)


def essential(content):
    """Mark every property as essential, as a decoder demands of a crop."""
    first = content.index(b"ipma") + 15
    marked = bytes(index | 0x80 for index in content[first : first + content[first - 1]])
    return content[:first] + marked + content[first + len(marked) :]


@pytest.mark.parametrize("orientation", [1, 2, 6, 7])
def test_an_avif_is_cropped_and_then_turned(read, orientation):
    samples = read(essential(cropped("AVIF", orientation, 100, 60, -20, 10)))
    assert_shows(samples, turned(GREY[40:100, 10:110], orientation))


def test_a_crop_outside_the_picture_is_damage(read):
    with pytest.raises(InputError, match="damaged"):
        read(essential(cropped("AVIF", 1, 100, 60, 90, 0)))


def test_a_heic_of_odd_size_is_cropped_to_it(read):
    content = saved(GREY[:37, :51], "HEIF")
    assert b"clap" in content
    assert_shows(read(content), GREY[:37, :51])


def heic_10_bits():
    picture = pillow_heif.from_bytes("RGB;16", (160, 120), deep(RGB, 16).tobytes())
    picture.save(file := io.BytesIO(), quality=95, chroma=444)
    return file.getvalue()


def jpeg_12_bits():
    return bytes(imagecodecs.jpeg8_encode(deep(GREY, 12), 95, bitspersample=12))


OTHERS = {
    "12-bit JPEG": (jpeg_12_bits, GREY),
    "lossless JPEG": (lambda: imagecodecs.jpeg8_encode(GREY, lossless=True), GREY),
    "JPEG in RGB": (lambda: saved(RGB, "JPEG", quality=95, keep_rgb=True), GREY),
    "10-bit HEIC": (heic_10_bits, RGB),
    "10-bit AVIF": (lambda: imagecodecs.avif_encode(deep(RGB, 10), bitspersample=10), RGB),
    "12-bit JP2": (lambda: imagecodecs.jpeg2k_encode(deep(GREY, 12), bitspersample=12), GREY),
    "16-bit RGB JP2": (lambda: imagecodecs.jpeg2k_encode(deep(RGB, 16)), RGB),
    "16-bit RGB PNG": (lambda: imagecodecs.png_encode(deep(RGB, 16)), RGB),
    "10-bit PGM": (lambda: b"P5 160 120 1023\n" + deep(GREY, 10).astype(">u2").tobytes(), GREY),
    "6-bit PPM": (lambda: b"P6 160 120 63\n" + deep(RGB, 6).tobytes(), RGB),
    "PFM": (lambda: saved((GREY / 255).astype("f4"), "PPM"), GREY),
    "WebP with alpha": (lambda: saved(np.dstack([RGB, OPACITY]), "WEBP", lossless=True), ON_WHITE),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_depths_and_kinds(read, name):
    make, expected = OTHERS[name]
    assert_shows(read(make()), expected)


@pytest.mark.parametrize("place", ["profile", "xmp"])
def test_a_png_with_megabytes_of_metadata(read, place):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", " " * (9 << 20), zip=True)
    options = {"icc_profile": bytes(9 << 20)} if place == "profile" else {"pnginfo": text}
    assert np.array_equal(read(saved(RGB, "PNG", **options)), RGB)


def behind_a_preview(values, below=True, tags=(), **options):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(GREY[::4, ::4], subfiletype=1, subifds=int(below), extratags=tags)
        writer.write(values, **options)
    return file.getvalue()


@pytest.mark.parametrize("below", [True, False])
def test_a_preview_is_passed_over(read, below):
    content = behind_a_preview(GREY, below)
    assert np.array_equal(read(content), GREY)
    for length in range(2000, len(content), 1500):
        with pytest.raises(InputError, match=r"damaged|only a preview"):
            read(content[:length])


REFUSED = {
    "DNG": (behind_a_preview(GREY, tags=[(50706, "B", 4, b"\1\4\0\0")]), "camera raw"),
    "NEF": (behind_a_preview(deep(GREY, 14), photometric="cfa"), "camera raw"),
    "CR2": (tiff(RGB)[:8] + b"CR\2\0" + tiff(RGB)[12:], "camera raw"),
    "CR3": (b"\0\0\0\x18ftypcrx \0\0\0\1", "camera raw"),
    "RAF": (b"FUJIFILMCCD-RAW " + saved(GREY, "JPEG"), "camera raw"),
    "signed": (tiff(GREY.astype(np.int16) - 128), "unsupported samples.*int16 from -128"),
    "signed bytes": (tiff(GREY.view(np.int8)), "unsupported samples.*int8"),
    "signed JP2": (imagecodecs.jpeg2k_encode(GREY.astype(np.int16)), "unsupported.*signed"),
    "floats to 255": (tiff(GREY.astype("f4")), "unsupported samples.*float32 from 0"),
    "32-bit counts": (tiff(GREY.astype("u4")), "unsupported samples.*uint32 from 0"),
    "complex": (tiff(GREY.astype("c8")), "unsupported samples.*complex"),
    "JPEG XL": (imagecodecs.jpegxl_encode(GREY), "unsupported format JPEG XL"),
    "video": (b"\0\0\0\x18ftypmp42\0\0\0\0isommp42", "a video"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_shown_is_refused_with_its_cause(read, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause):
        read(content)


JPEGS = {
    "baseline": saved(RGB, "JPEG", quality=95),
    "progressive": saved(RGB, "JPEG", quality=95, progressive=True),
    "restarts": saved(RGB, "JPEG", quality=95, restart_marker_blocks=3),
    "stray bytes": saved(RGB, "JPEG", quality=95).replace(b"\xff\xdb", b"\1\2\xff\xdb", 1),
    "odd scan header": saved(RGB, "JPEG", quality=95).replace(b"\x11\0\x3f\0", b"\x11\0\0\0", 1),
    "12 bits": jpeg_12_bits(),
}


@pytest.mark.parametrize("name", JPEGS)
@pytest.mark.parametrize(
    "ending", [b"", bytes(999), b"\0\0SEFH\xff\x30\xff\xc4\2\3SEFT", END + b"\xff\xd8more"], ids=len
)
def test_a_whole_jpeg_is_read_however_it_ends(read, name, ending):
    assert np.array_equal(read(JPEGS[name][:-2] + ending), read(JPEGS[name]))
    assert_shows(read(JPEGS[name]), GREY)


@pytest.mark.parametrize("name", JPEGS)
@pytest.mark.parametrize("ending", [b"", END, END + bytes(9999), bytes(99999)], ids=len)
def test_a_cut_jpeg_is_refused_however_it_ends(read, name, ending):
    content = JPEGS[name]
    markers = [at for at in range(2, len(content) - 2) if content[at] == 255 and content[at + 1]]
    for length in [*range(3, len(content) - 20, 397), *markers]:
        with pytest.raises(InputError, match="truncated or damaged"):
            read(content[:length] + ending)


@pytest.mark.parametrize(
    "kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF", "BMP", "GIF", "JPEG2000", "PPM"]
)
@pytest.mark.parametrize("lenient_host", [False, True])
def test_no_cut_file_gives_another_picture(read, monkeypatch, capfd, kind, lenient_host):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", lenient_host)
    content = saved(RGB, kind)
    read(content)
    for length in range(20, len(content) - 20, len(content) // 23):
        with pytest.raises(InputError, match="damaged"):
            read(content[:length])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["baseline", "progressive", "restarts"])
@pytest.mark.parametrize("zeros", [500, 99999])
def test_zeros_before_the_end_marker_do_not_hide_a_cut(read, name, zeros):
    assert_shows(read(JPEGS[name][:-2] + bytes(zeros) + END), GREY)
    with pytest.raises(InputError, match="truncated or damaged"):
        read(JPEGS[name][:-1000] + bytes(zeros) + END)


def test_a_cut_png_with_an_end_chunk_is_refused(read):
    content = saved(RGB, "PNG")
    half = b"IDAT" + content[content.index(b"IDAT") + 4 :][:9000]
    chunk = (9000).to_bytes(4) + half + zlib.crc32(half).to_bytes(4)
    with pytest.raises(InputError, match="damaged"):
        read(content[:33] + chunk + content[-12:])


def test_a_photo_of_200_megapixels_is_read_whatever_pillows_limit(read, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    content = simplejpeg.encode_jpeg(np.zeros((12240, 16320, 1), np.uint8), colorspace="GRAY")
    assert read(content).shape == (1530, 2040)
    assert Image.MAX_IMAGE_PIXELS == 1000


def test_the_hosts_warning_filters_are_neither_changed_nor_set_off(tmp_path):
    flawed = exif(6)[:-3]
    paths = [tmp_path / kind for kind in ("JPEG", "PNG", "WEBP", "TIFF", "GIF")]
    for path in paths:
        path.write_bytes(saved(RGB, path.name, exif=exif(6) if path.name == "TIFF" else flawed))
        read_samples(path)

    def filters_after(path):
        read_samples(path)
        return list(warnings.filters)

    with warnings.catch_warnings(action="error"), ThreadPoolExecutor(4) as pool:
        before = list(warnings.filters)
        assert all(seen == before for seen in pool.map(filters_after, paths * 20))


def test_a_jpeg_costs_one_decode_and_no_other_library(tmp_path, read, monkeypatch):
    calls, decode = [], simplejpeg.decode_jpeg
    monkeypatch.setattr(
        simplejpeg, "decode_jpeg", lambda *a, **k: calls.append(a) or decode(*a, **k)
    )
    read(saved(np.full_like(GREY, 128), "JPEG"))
    assert len(calls) == 1
    check = (
        "import sys, rcfc.photos; rcfc.photos.read_samples(sys.argv[1]);"
        "sys.exit(bool({'cv2', 'PIL', 'imagecodecs', 'tifffile'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", check, tmp_path / "photo"]).returncode == 0


def test_an_interlaced_png_is_read_in_silence(tmp_path):
    content = bytearray(saved(GREY[:1, :1], "PNG"))
    content[28] = 1  # One pixel is stored alike with and without interlacing.
    content[29:33] = zlib.crc32(content[12:29]).to_bytes(4)
    (tmp_path / "a.png").write_bytes(content)
    check = "import sys, rcfc.photos; print(rcfc.photos.read_samples(sys.argv[1]))"
    result = subprocess.run([sys.executable, "-c", check, tmp_path / "a.png"], capture_output=True)
    assert (result.stdout.strip(), result.stderr) == (b"[[%d]]" % GREY[0, 0], b"")


def test_files_written_by_other_programs(shared):
    folder = shared / "faults"
    names = ["grey10.tif", "grey12.tif", "white-is-zero-16.tif", "preview-first.dng"]
    for name in [*names, "no-end-marker.jpg"]:
        assert_shows(read_grey(folder / name), read_grey(folder / "shapes.png"), within=2)
    assert_shows(read_grey(folder / "cropped.avif"), read_grey(folder / "cropped-expected.png"), 1)
