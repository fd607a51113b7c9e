"""However a file describes its colours, they look the same afterwards."""

import io
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms

from tests.batch import profiles
from tests.batch.specimens import (
    ASCII,
    EXIF_IFD,
    INTEROP_IFD,
    SHORT,
    encoded,
    exif_block,
    with_colour_tag,
    with_property,
)
from tests.batch.support import load, needs_avif, noise, photo, pixels, png_chunk, raw_png, read_png

GREEN = (60, 160, 80)
ADOBE_GREEN_IN_SRGB = (0, 161, 73)
P3_RED, P3_RED_IN_SRGB = (200, 80, 60), (216, 69, 50)
ADOBE_MARK = {EXIF_IFD: {0xA001: (SHORT, b"\xff\xff"), INTEROP_IFD: {1: (ASCII, b"R03\0")}}}


def as_shown(path):
    image = load(path)
    if profile := image.info.get("icc_profile"):
        image = ImageCms.profileToProfile(
            image, io.BytesIO(profile), ImageCms.createProfile("sRGB")
        )
    return image.convert("RGB").getpixel((0, 0))


@pytest.mark.parametrize("policy", ["keep", "web", "none"])
@pytest.mark.parametrize("format", ["jpg", "png", "bmp"])
def test_adobe_rgb_marked_only_in_exif(command, policy, format):
    Image.new("RGB", (16, 16), GREEN).save("in/a.jpg", exif=exif_block(ADOBE_MARK), quality=98)
    command(f"--metadata {policy} --format {format}")
    assert as_shown(f"out/a.{format}") == pytest.approx(ADOBE_GREEN_IN_SRGB, abs=3)


@needs_avif
def test_an_8_bit_display_p3_avif_keeps_its_tag(command):
    data = encoded(Image.new("RGB", (32, 32), P3_RED), "AVIF", quality=100)
    Path("in/a.avif").write_bytes(with_colour_tag(data, 12, 13))
    assert "notice" not in command("--resize 50%").err
    assert b"colrnclx" + struct.pack(">HH", 12, 13) in Path("out/a.avif").read_bytes()
    assert pixels("out/a.avif")[0, 0].tolist() == pytest.approx(P3_RED, abs=2)


@pytest.mark.parametrize("options", ["--format jpg", "--format gif", "--metadata none"])
def test_a_colour_tag_becomes_a_profile_or_is_applied(command, options):
    tag = png_chunk(b"cICP", bytes([12, 13, 0, 1]))
    Path("in/a.png").write_bytes(raw_png((8, 8), 8, 2, [bytes(P3_RED) * 8] * 8, tag))
    command(options)
    (path,) = Path("out").iterdir()
    assert as_shown(path) == pytest.approx(P3_RED_IN_SRGB, abs=3)
    assert b"cICP" not in path.read_bytes()


def test_an_hdr_tag_is_kept_on_every_page_of_a_heic(command):
    container = pillow_heif.HeifFile()
    for seed in range(2):
        samples = noise(64, 64, 3, dtype=np.uint16, seed=seed)
        page = container.add_frombytes("RGB;16", (64, 64), samples.tobytes())
        page.info.update(color_primaries=9, transfer_characteristics=16)
    container.save("in/a.heic")
    command("--resize 50%")
    tags = [page.info["nclx_profile"] for page in pillow_heif.open_heif("out/a.heic")]
    assert [(t["color_primaries"], t["transfer_characteristics"]) for t in tags] == [(9, 16)] * 2
    assert "HDR colour tag not kept in TIFF" in command("--format tiff").err


@pytest.mark.parametrize(("mode", "dtype"), [("RGBa", np.uint8), ("RGBa;16", np.uint16)])
def test_premultiplied_heic_keeps_its_colour(command, mode, dtype):
    step = np.iinfo(dtype).max // 255
    stored = np.full((64, 64, 4), np.array([100, 50, 25, 128]) * step, dtype)
    pillow_heif.from_bytes(mode, (64, 64), stored.tobytes()).save("in/a.heic", quality=100)
    command("--format png")
    assert read_png("out/a.png")[9, 9] / step == pytest.approx((199, 99, 49, 128), abs=3)


def test_a_bmp_s_embedded_profile_is_read(command):
    profile, row = profiles.wide_gamut(), bytes(GREEN[::-1]) * 4
    header = struct.pack("<IiiHH24x16x4s52xII4x", 124, 4, 1, 1, 24, b"DEBM", 136, len(profile))
    Path("in/a.bmp").write_bytes(struct.pack("<2s8xI", b"BM", 138) + header + row + profile)
    command("--format png")
    assert as_shown("out/a.png") == pytest.approx(ADOBE_GREEN_IN_SRGB, abs=3)


def test_a_png_with_a_large_profile_is_processed(command):
    profile = profiles.wide_gamut().ljust(1_200_000, b"\0")
    Image.new("RGB", (8, 8), GREEN).save("in/a.png", icc_profile=profile)
    command("--median 3")
    command("--format jpg", files="out -o again")
    assert load("again/a.jpg").info["icc_profile"] == profile


@needs_avif
@pytest.mark.parametrize(("offset", "corner"), [((0, 0), (16, 16)), ((-16, 8), (0, 24))])
def test_an_avif_is_cropped_to_what_it_shows(command, offset, corner):
    data = encoded(photo((64, 48)), "AVIF")
    crop = struct.pack(">4IiIiI", 32, 1, 16, 1, offset[0], 1, offset[1], 1)
    Path("in/a.avif").write_bytes(with_property(data, b"clap", crop))
    command("--format png")
    (left, top), whole = corner, pixels(io.BytesIO(data))
    np.testing.assert_array_equal(pixels("out/a.png"), whole[top : top + 16, left : left + 32])


@needs_avif
@pytest.mark.parametrize("mode", ["L", "LA"])
def test_quality_counts_for_deep_grey_avif(command, mode):
    samples = np.asarray(photo((96, 64)).convert(mode)) * np.uint16(250)
    Path("in/a.png").write_bytes(imagecodecs.png_encode(samples))
    sizes = []
    for quality in (20, 90):
        command(f"--format avif --quality {quality} --overwrite")
        sizes.append(len(data := Path("out/a.avif").read_bytes()))
    assert 2 * sizes[0] < sizes[1]
    assert np.abs(imagecodecs.avif_decode(data) * 16.0 - samples).mean() < 500


def test_a_png_s_own_srgb_chunk_overrules_the_mark_in_exif(command):
    chunks = png_chunk(b"sRGB", b"\0") + png_chunk(b"eXIf", exif_block(ADOBE_MARK)[6:])
    Path("in/a.png").write_bytes(raw_png((1, 1), 8, 2, [bytes(GREEN)], chunks))
    command("--metadata none")
    assert as_shown("out/a.png") == GREEN


@needs_avif
def test_grey_avif_with_alpha_keeps_its_profile(command):
    Image.new("LA", (16, 16), (128, 99)).save("in/a.png", icc_profile=profiles.linear_grey())
    command("--format avif")
    assert "notice" not in command("--format png", files="out -o back").err
    assert load("back/a.png").info["icc_profile"] == profiles.linear_grey()


def test_floats_converted_to_srgb_stay_in_range(command):
    green = np.full((4, 4, 3), (0, 1, 0), np.float32)
    tifffile.imwrite("in/a.tif", green, photometric="rgb", iccprofile=profiles.wide_gamut())
    command("--metadata none --format png")
    assert read_png("out/a.png")[0, 0].tolist() == pytest.approx((0, 65535, 0), abs=300)


def test_a_profile_is_not_applied_to_unscaled_12_bit_values(command):
    samples = noise(4, 4, 3, dtype=np.uint16) >> 4
    tifffile.imwrite("in/a.tif", samples, bitspersample=12, iccprofile=profiles.wide_gamut())
    assert "its colour profile not kept" in command("--metadata none").err
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), samples)
