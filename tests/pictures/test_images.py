import base64
import io
import os
import re
import struct
import unicodedata
import zlib
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import serve
from PIL import ExifTags, Image, ImageOps

from imagination_captioning import ImageError, sample_pictures
from imagination_captioning.features.feature_cache import image_key
from imagination_captioning.pictures import images, sources
from imagination_captioning.pictures.images import load_image

RED, WHITE = (200, 30, 30), (255, 255, 255)


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def noise(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8))


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags.tobytes()


def assert_colour(image, expected, place=(0, 0)):
    assert image.mode == "RGB"
    assert image.getpixel(place) == pytest.approx(expected, abs=6)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "HEIF", "AVIF", "BMP"])
def test_each_format_is_read_whatever_its_name(tmp_path, format):
    path = tmp_path / "睡蓮 Кувшинки.JPG"
    path.write_bytes(encoded(Image.new("RGB", (64, 32), RED), format))
    assert load_image(path).size == (64, 32)
    assert_colour(load_image(str(path)), RED)


def palette_with_clear_black():
    image = Image.new("P", (8, 8), 0)
    image.putpalette([0, 0, 0])
    image.info["transparency"] = 0
    return image


@pytest.mark.parametrize(
    ("image", "format", "expected"),
    [
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG", WHITE),
        (Image.new("RGBA", (8, 8), (0, 0, 0, 128)), "PNG", (127,) * 3),
        (Image.new("LA", (8, 8), (0, 0)), "PNG", WHITE),
        (palette_with_clear_black(), "PNG", WHITE),
        (palette_with_clear_black(), "GIF", WHITE),
        (Image.new("RGB", (8, 8), RED).quantize(), "PNG", RED),
        (Image.new("L", (8, 8), 90), "JPEG", (90,) * 3),
        (Image.new("1", (8, 8), 1), "TIFF", WHITE),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "TIFF", (255, 0, 0)),
        (Image.new("I;16", (8, 8), 90 * 257), "PNG", (90,) * 3),
        (Image.new("I;16", (8, 8), 90 * 257), "TIFF", (90,) * 3),
        (Image.new("F", (8, 8), 0.5), "TIFF", (128,) * 3),
    ],
)
def test_each_kind_of_pixel_is_shown_as_in_a_viewer(image, format, expected):
    assert_colour(load_image(encoded(image, format)), expected)
    assert_colour(load_image(image), expected)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_a_phone_photo_is_turned_upright_once(format):
    stored = Image.new("RGB", (64, 32), WHITE)
    stored.paste(RED, (0, 0, 32, 32))  # the left side, which orientation 6 puts on top
    photo = encoded(stored, format, exif=exif(6))
    for source in (photo, Image.open(io.BytesIO(photo)), load_image(photo)):
        shown = load_image(source)
        assert shown.size == (32, 64)
        assert_colour(shown, RED, (16, 8))


@given(st.integers(1, 150), st.integers(1, 150), st.integers(1, 8), st.sampled_from([50, 2000, 10**6]))
def test_a_turned_image_equals_its_upright_copy_at_any_size(width, height, orientation, working_pixels):
    turned = encoded(noise(width, height), exif=exif(orientation))
    with patch.object(images, "WORKING_PIXELS", working_pixels):
        assert load_image(turned) == load_image(ImageOps.exif_transpose(Image.open(io.BytesIO(turned))))


def test_an_animation_gives_its_first_frame():
    first, second = (Image.new("RGB", (8, 8), colour) for colour in (RED, WHITE))
    assert_colour(load_image(encoded(first, "GIF", save_all=True, append_images=[second])), RED)


@pytest.mark.parametrize(
    "change",
    [
        lambda values: values,
        lambda values: values / 255,
        lambda values: values.astype(np.int64),
        lambda values: values.astype(np.uint16) * 257,
        lambda values: values.transpose(2, 0, 1),
    ],
)
def test_arrays_are_read_in_the_usual_scales_and_orders(change):
    assert load_image(change(np.asarray(noise(9, 7)))) == noise(9, 7)


@pytest.mark.parametrize(("stored", "asked"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_name_is_found_in_the_other_normal_form(tmp_path, stored, asked):
    name = "cézanne/pommes-à-l'été.png"
    path = tmp_path / unicodedata.normalize(stored, name)
    path.parent.mkdir()
    noise(4, 4).save(path)
    assert load_image(tmp_path / unicodedata.normalize(asked, name)) == noise(4, 4)


def test_a_100_megapixel_scan_is_averaged_down_without_a_warning(recwarn):
    shown = load_image(encoded(Image.new("L", (12_500, 8_000), 90), "JPEG"))
    assert shown.size == (2500, 1600)
    assert_colour(shown, (90,) * 3, (2499, 1599))
    assert not recwarn


@pytest.mark.parametrize("side", [13_300, 100_000])  # just past our limit, and past Pillow's
def test_an_image_past_the_limit_is_refused_on_its_header(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    small = encoded(noise(4, 4))
    claims_more = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    with pytest.raises(ImageError, match="limit of 175 megapixels"):
        load_image(claims_more)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty, damaged, or not a picture"),
        (encoded(noise(8, 8), "EPS"), "not a picture in one of these formats"),
        (encoded(noise(99, 99), "JPEG")[:2000], "truncated"),
    ],
    ids=["missing", "empty", "eps", "cut off"],
)
def test_an_error_names_the_file_and_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(ImageError, match=rf"bad\.jpg: .*{cause}"):
        load_image(tmp_path / "bad.jpg")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "expected a path"),
        (io.StringIO("text"), 'Open it with "rb"'),
        ("a/long/path/that/is/also/valid/base64", "^a/long/path/that/is/also/valid/base64: No such file"),
        ("data:image/png;base64," + "A" * 10_001, r"^data:image/png;base64,A{18}\.\.\.: .*not an image"),
        (np.zeros(5), "expected an array"),
        (np.full((8, 8), -2.0), "expected values"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_what_is_no_image_is_refused(source, cause):
    with pytest.raises(ImageError, match=cause):
        load_image(source)


@pytest.mark.parametrize("read", [load_image, image_key])
def test_a_fifo_or_a_device_is_refused_unopened(tmp_path, read):
    os.mkfifo(tmp_path / "pipe.jpg")
    for path in (tmp_path / "pipe.jpg", os.devnull):
        with pytest.raises(OSError, match="a pipe or a device") as refusal:
            read(path)
        assert str(path) in str(refusal.value)


def test_a_file_whose_name_could_be_base64_is_read_as_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise(4, 4).save("0123456789abcdef" * 2, "PNG")
    assert load_image("0123456789abcdef" * 2) == noise(4, 4)


def test_base64_may_have_line_breaks_or_no_padding():
    text = base64.encodebytes(encoded(noise(9, 7))).decode()
    assert load_image(text) == load_image(text.rstrip("=\n")) == noise(9, 7)


@pytest.fixture(
    params=[
        {},
        {"progressive": True},
        {"restart_marker_rows": 1},
        {"exif": exif(3)},
        {"progressive": True, "comment": encoded(noise(8, 8), "JPEG")},  # like a thumbnail, it has a scan
    ],
    ids=["baseline", "progressive", "restarts", "turned", "thumbnail"],
)
def jpeg(request):
    return encoded(load_image(sample_pictures()[0]), "JPEG", quality=90, **request.param)


@pytest.mark.parametrize("lost", [2, 20, 200])
def test_a_jpeg_that_lacks_its_last_bytes_is_read_with_a_warning(jpeg, lost):
    with pytest.warns(UserWarning, match="<bytes>: truncated"):
        shown = load_image(jpeg[:-lost])
    assert (np.asarray(shown) != np.asarray(load_image(jpeg))).mean() < 0.03


def test_a_jpeg_that_lacks_more_is_refused_wherever_it_was_cut(jpeg):
    markers = [found.start() for found in re.finditer(rb"\xff[\xd0-\xd7\xc4\xda]", jpeg)]
    for length in {*range(0, len(jpeg), 997), *markers}:
        if length < 0.9 * len(jpeg):
            with pytest.raises(ImageError):
                load_image(jpeg[:length])


def test_a_url_is_fetched_up_to_a_limit(tmp_path, monkeypatch):
    noise(20, 20).save(tmp_path / "a.png")
    with serve(tmp_path) as (site, _):
        assert load_image(f"{site}/a.png") == noise(20, 20)
        with pytest.raises(ImageError, match=r"b\.png: the server answered 404"):
            load_image(f"{site}/b.png")
        monkeypatch.setattr(sources, "MAX_DOWNLOAD_BYTES", 100)
        with pytest.raises(ImageError, match="over the limit of 100 bytes"):
            load_image(f"{site}/a.png")
