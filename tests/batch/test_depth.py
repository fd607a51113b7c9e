"""Samples keep their depth and their alpha, or the user is told."""

from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import imgops
from tests.batch.support import (
    load,
    needs_avif,
    noise,
    photo,
    pixels,
    png_chunk,
    raw_png,
    read_png,
    write_png,
)


@pytest.mark.parametrize("source", ["png", "tif"])
@pytest.mark.parametrize("target", ["png", "tif"])
def test_16_bit_colour_keeps_its_values(command, source, target):
    samples = np.full((6, 8, 3), (1000, 30000, 60000), np.uint16)
    (write_png if source == "png" else tifffile.imwrite)(f"in/a.{source}", samples)
    command(f"--median 3 --resize 50% --format {target}")
    result = (read_png if target == "png" else tifffile.imread)(f"out/a.{target}")
    np.testing.assert_array_equal(result, samples[:3, :4], strict=True)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_png_survives_a_trip_through_tiff(command, dtype, channels):
    samples = noise(7, 9, *channels, dtype=dtype)
    write_png("in/a.png", samples)
    command("--multiply 1 --format tiff")
    command("--format png", files="out -o back")
    np.testing.assert_array_equal(read_png("back/a.png"), samples, strict=True)


@pytest.mark.parametrize("depth", [1, 2, 4, 16])
@pytest.mark.parametrize("key", [b"", png_chunk(b"tRNS", b"\0\1")], ids=["opaque", "keyed"])
def test_grey_png_keeps_its_depth_and_transparent_value(command, depth, key):
    row = b"\0\1\xf0\x00" if depth == 16 else b"\x1b\x61"
    Path("in/a.png").write_bytes(raw_png((len(row) * 8 // depth, 1), depth, 0, [row], key))
    command("--multiply 1")
    assert Path("out/a.png").read_bytes()[24] == depth
    before, after = (np.atleast_3d(read_png(f"{folder}/a.png")) for folder in ("in", "out"))
    np.testing.assert_array_equal(after[..., [0, -1]], before[..., [0, -1]])


def test_nearest_keeps_the_indices_of_a_label_map(command):
    labels = Image.fromarray(np.array([[7, 3], [3, 200]], np.uint8))
    labels.putpalette(noise(768).tobytes())
    for suffix in ("png", "tif", "bmp"):
        labels.save(f"in/a.{suffix}")
    command("--resize 200% --filter nearest")
    for suffix in ("png", "tif", "bmp"):
        assert pixels(f"out/a.{suffix}")[::2, ::2].tolist() == [[7, 3], [3, 200]]
        assert load(f"out/a.{suffix}").getpalette() == labels.getpalette()


def test_16_bit_grey_as_jpeg_is_scaled_with_a_notice(command):
    write_png("in/a.png", np.full((8, 8), 1000, np.uint16))
    assert "reduced to 8 bits" in command("--format jpeg").err
    assert (pixels("out/a.jpg") == 4).all()


def test_floats_are_scaled_from_0_to_1_or_refused(command):
    tifffile.imwrite("in/unit.tif", np.array([[0, 0.25, 1.01]], np.float32))
    tifffile.imwrite("in/counts.tif", np.array([[0, 900]], np.float32))
    assert "values from 0 to 900" in command("--format png", code=1).err
    assert read_png("out/unit.png").tolist() == [[0, 16384, 65535]]
    assert not Path("out/counts.png").exists()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_alpha_follows_the_same_rules_at_every_depth(command, dtype):
    top = np.iinfo(dtype).max
    write_png("in/a.png", np.array([[[top, 0, 0, top], [0, top, 0, 0]]], dtype))
    command("--resize 1x1! --filter box --multiply 0.2")
    assert read_png("out/a.png").tolist() == [[[top // 5, 0, 0, top // 2 + 1]]]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    ("mask", "fifths"),
    [([51], [1, 1, 1, 5]), ([51, 102], [1, 1, 1, 2]), ([0, 51, 255], [0, 1, 5, 5])],
)
def test_a_mask_multiplies_alpha_only_by_its_own(command, dtype, mask, fifths):
    top = np.iinfo(dtype).max
    write_png("in/a.png", np.full((2, 2, 4), top, dtype))
    write_png("mask.png", np.full((2, 2, len(mask)), mask, np.uint8))
    command("--multiply mask.png")
    assert read_png("out/a.png")[0, 0].tolist() == [top // 5 * part for part in fifths]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize(("option", "colour"), [("", 255), ("--background #0000ff", (0, 0, 255))])
def test_transparency_is_flattened_on_the_background(command, dtype, channels, option, colour):
    hidden = noise(16, 16, channels, dtype=dtype)
    hidden[..., -1] = 0
    write_png("in/a.png", hidden)
    assert "flattened" in command(f"--format jpeg {option}").err
    assert np.abs(pixels("out/a.jpg", "RGB").astype(int) - colour).max() <= 1


def test_lossless_webp_stays_lossless_and_lossy_stays_lossy(command):
    samples = noise(20, 30, 4)
    Image.fromarray(samples).save("in/exact.webp", lossless=True, exact=True, xmp=b"<x/>")
    photo((60, 40)).save("in/lossy.webp")
    command("--multiply 1")
    np.testing.assert_array_equal(pixels("out/exact.webp"), samples)
    assert Path("out/lossy.webp").read_bytes()[12:16] == b"VP8 "


@pytest.mark.parametrize(
    "format",
    ["jpg", "png", "tif", "webp", "gif", "bmp", "heic", pytest.param("avif", marks=needs_avif)],
)
@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I;16"])
def test_every_mode_goes_to_every_format_and_back(command, format, mode):
    image = photo((64, 48)).convert("L" if mode == "I;16" else mode, dither=Image.Dither.NONE)
    stored = Image.fromarray(np.asarray(image) * np.uint16(257)) if mode == "I;16" else image
    stored.save("in/a.tif")
    command(f"--format {format} --quality 95")
    command("--format bmp", files="out -o back")
    error = pixels("back/a.bmp", "RGB").astype(int) - np.asarray(image.convert("RGB"))
    assert np.abs(error).mean() < 8


@needs_avif
def test_10_bit_avif_keeps_its_depth(command):
    samples = noise(16, 16, 3, dtype=np.uint16) >> 6
    Path("in/a.avif").write_bytes(imagecodecs.avif_encode(samples, 100, bitspersample=10))
    command("--multiply 1 --quality 100")
    result = imagecodecs.avif_decode(Path("out/a.avif").read_bytes())
    np.testing.assert_array_equal(result, samples)


def test_10_bit_heic_keeps_its_depth(command):
    import pillow_heif

    samples = np.full((64, 64, 3), 30100, np.uint16)
    pillow_heif.from_bytes("RGB;16", (64, 64), samples.tobytes()).save("in/a.heic", quality=100)
    command("--resize 50% --quality 100")
    result = pillow_heif.open_heif("out/a.heic", convert_hdr_to_8bit=False)
    assert result.info["bit_depth"] == 10
    assert np.abs(np.asarray(result).astype(int) - 30100).max() <= 64


def test_a_palette_that_a_step_replaces_is_named(command):
    Image.fromarray(noise(8, 8)).convert("P").save("in/a.png")
    assert "palette indices not kept" in command("--median 3").err
    assert "palette" not in command("--upsample 2 --overwrite").err


def test_a_nan_stays_in_tiff_and_other_formats_refuse_it(command):
    samples = np.full((9, 9), 0.5, np.float32)
    samples[4, 4] = np.nan
    tifffile.imwrite("in/a.tif", samples)
    assert "PNG cannot hold NaN" in command("--format png", code=1).err
    command("--hot-pixels 50")
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), samples)


@pytest.mark.parametrize(
    ("dtype", "options"), [("?", {}), ("u2", {"imagej": True}), ("f4", {"metadata": None})]
)
def test_measurements_with_zero_as_white_keep_their_values(command, dtype, options):
    samples = np.where(noise(8, 8) > 200, 1000, 0).astype(dtype)
    tifffile.imwrite("in/a.tif", samples, photometric="miniswhite", **options)
    command("--max 3")
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert tiff.pages.first.photometric == tifffile.PHOTOMETRIC.MINISWHITE
        expected = imgops.max_filter(samples.astype(np.float32)).astype(dtype)
        np.testing.assert_array_equal(tiff.asarray(), expected, strict=True)


def test_a_scan_with_zero_as_white_is_processed_as_it_looks(command):
    ink = noise(8, 8)
    tifffile.imwrite("in/a.tif", ink, photometric="miniswhite", metadata=None)
    assert "0 as black" in command("--min 3").err
    np.testing.assert_array_equal(pixels("out/a.tif"), imgops.min_filter(255 - ink))
