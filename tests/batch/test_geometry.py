"""Resize geometries, and the reduced JPEG decode."""

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

import imgops
from imgops.batch import Resize
from tests.batch.support import load, noise, photo, pixels


@pytest.mark.parametrize(
    ("geometry", "options", "size"),
    [
        ("100x100", {}, (100, 75)),
        ("100x", {}, (100, 75)),
        ("x100", {}, (133, 100)),
        ("6x", {}, (6, 5)),
        ("0.1%", {}, (1, 1)),
        ("150%", {}, (600, 450)),
        ("800x800", {}, (400, 300)),
        ("800x800", {"enlarge": True}, (800, 600)),
        ("800x800>", {"enlarge": True}, (400, 300)),
        ("800x800<", {}, (800, 600)),
        ("100x100<", {}, (400, 300)),
        ("600x600^", {}, (800, 600)),
        ("600x600^>", {}, (400, 300)),
        ("90x90", {"fit": "cover"}, (120, 90)),
        ("500x20!", {}, (500, 20)),
        ("500X20", {"fit": "exact"}, (500, 20)),
    ],
)
def test_geometry(geometry, options, size):
    assert Resize(geometry, **options)(Image.new("L", (400, 300))).size == size


@pytest.mark.parametrize("geometry", ["", "x", "0x10", "0%", "-5x", "1.5x2", "5x5<>", "5x5+1+1"])
def test_a_bad_geometry_is_refused(geometry):
    with pytest.raises(ValueError, match="size"):
        Resize(geometry)


def mosaic():
    return np.tile(np.asarray(photo()), (3, 3, 1))[:1197, :1603]


def static():
    return (noise(1197, 1603) > 127) * np.uint8(255)


@pytest.mark.parametrize(
    ("make", "side", "orientation"),
    [(mosaic, 410, 1), (mosaic, 200, 6), (mosaic, 90, 3), (static, 190, 1)],
)
def test_a_reduced_decode_is_within_40_db_of_a_full_one(command, make, side, orientation):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    Image.fromarray(make()).save("in/a.jpg", quality=90, exif=exif)
    command(f"--resize {side}x{side} --format png")
    command(f"--resize {side}x{side} --format png --full-decode", files="in -o full")
    error = np.mean((pixels("out/a.png").astype(float) - pixels("full/a.png")) ** 2)
    assert 0 < error < 255**2 / 10**4


@pytest.mark.parametrize(
    ("option", "keywords"),
    [
        ("--full-decode", {"filter": "lanczos"}),
        ("--linear", {"filter": "lanczos", "linear": True}),
        ("--filter nearest", {"filter": "nearest"}),
    ],
)
def test_a_full_decode_is_used_when_asked_or_needed(command, option, keywords):
    photo((640, 480)).save("in/a.jpg")
    command(f"--resize 10% --format png {option}")
    expected = imgops.resize(load("in/a.jpg"), (64, 48), **keywords)
    np.testing.assert_array_equal(pixels("out/a.png"), expected)
