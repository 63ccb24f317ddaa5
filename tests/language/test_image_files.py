"""Image files as people save them, against Pillow."""

import subprocess

import numpy as np
import pytest
from PIL import Image, ImageOps

from support.pictures import CAT, saved

PHOTO = Image.open(CAT).crop((100, 50, 301, 200))


@pytest.fixture
def decoded(probe, tmp_path):
    def decode(content):
        (tmp_path / "picture").write_bytes(content)
        return probe.pixels(tmp_path / "picture")

    return decode


@pytest.mark.parametrize(
    ("kind", "mode", "settings"),
    [("JPEG", mode, {}) for mode in ("RGB", "L", "CMYK")]
    + [("JPEG", "RGB", {"progressive": True}), ("JPEG", "RGB", {"subsampling": 1, "restart_marker_rows": 1})]
    + [("PNG", mode, {}) for mode in ("RGB", "RGBA", "P", "L", "LA", "1")]
    + [("WEBP", "RGB", {}), ("WEBP", "RGBA", {"lossless": True})]
    + [("WEBP", "RGB", {"save_all": True, "append_images": [ImageOps.invert(PHOTO)]})],
)
def test_each_kind_gives_pillows_pixels(decoded, tmp_path, kind, mode, settings):
    found = decoded(saved(PHOTO.convert(mode), kind, **settings))
    assert np.abs(found - np.asarray(Image.open(tmp_path / "picture").convert("RGB"))).max() <= 1


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("orientation", range(10))
def test_exif_turns_it(decoded, tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    found = decoded(saved(PHOTO, kind, exif=exif))
    assert np.array_equal(found, ImageOps.exif_transpose(Image.open(tmp_path / "picture")))


@pytest.mark.parametrize("layout", [["-pix_fmt", "rgb48be"], ["-pix_fmt", "rgba64be", "-flags", "+ildct"]])
def test_16_bit_and_interlaced_pngs(decoded, layout):
    wide = np.asarray(PHOTO).astype(">u2") * 257
    command = ["ffmpeg", "-v", "error", "-f", "rawvideo", "-pix_fmt", "rgb48be", "-s", "201x150", "-i", "-", *layout]
    content = subprocess.check_output(
        [*command, "-c:v", "png", "-f", "image2pipe", "-"], input=wide.astype(">u2").tobytes()
    )
    assert content[24] == 16 and np.abs(decoded(content) - np.asarray(PHOTO)).max() <= 2


def test_16_bit_grey(decoded):
    grey = np.asarray(PHOTO.convert("L"))
    assert np.array_equal(decoded(saved(Image.fromarray(grey.astype(np.uint16) * 257), "PNG"))[..., 1], grey)


@pytest.mark.parametrize(("kind", "palette"), [("PNG", False), ("PNG", True), ("WEBP", False)])
def test_what_is_transparent_is_white(decoded, kind, palette):
    image = PHOTO.copy()
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    image = image.quantize() if palette else image
    expected = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    assert np.abs(decoded(saved(image, kind, lossless=True)) - np.asarray(expected)).max() <= 1


def test_a_cameras_quirks_are_no_damage(decoded):
    clean = saved(PHOTO, "JPEG")
    for content in (
        clean + b"more",
        clean.replace(b"\xff\xda", b"\0\0\xff\xda", 1),
        saved(PHOTO, "JPEG", exif=b"Exif\0\0MM?"),
    ):
        assert np.array_equal(decoded(content), decoded(clean))
