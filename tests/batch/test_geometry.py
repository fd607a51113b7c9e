"""Resize geometries, and the reduced JPEG decode."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from PIL.ExifTags import Base

import imgops
from imgops.batch import Resize
from tests.batch.support import load, noise, photo, pixels

ERROR_AT_40_DB = 255**2 / 10**4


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


def printed_page(paper="white"):
    page = Image.new("RGB", (1603, 1197), paper)
    for top in range(0, page.height, 30):
        ImageDraw.Draw(page).text(
            (0, top),
            "The quick brown fox. " * 12,
            "white" if paper == "red" else "black",
            font_size=16,
        )
    return np.asarray(page)


def graph_paper():
    rows, columns = np.indices((1197, 1603)) % 9
    return (rows * columns > 0) * np.uint8(255)


def red_poster():
    return printed_page("red")


def error_of_a_reduced_decode(command, samples, side, orientation=1):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    Image.fromarray(samples).save("in/a.jpg", quality=90, exif=exif)
    command(f"--resize {side}x{side} --format png")
    command(f"--resize {side}x{side} --format png --full-decode", files="in -o full")
    return np.mean((pixels("out/a.png").astype(float) - pixels("full/a.png")) ** 2)


@pytest.mark.parametrize(("side", "orientation"), [(410, 1), (200, 6), (90, 3), (1, 1)])
def test_a_photo_is_decoded_at_reduced_size_within_40_db(command, side, orientation):
    error = error_of_a_reduced_decode(command, mosaic(), side, orientation)
    assert error < ERROR_AT_40_DB
    assert error > 0 or side == 1


@pytest.mark.parametrize("make", [static, printed_page, red_poster, graph_paper])
@pytest.mark.parametrize("side", [410, 200, 100])
def test_fine_detail_stays_within_40_db_too(command, make, side):
    assert error_of_a_reduced_decode(command, make(), side) < ERROR_AT_40_DB


@pytest.mark.parametrize(
    ("option", "keywords"),
    [
        ("--full-decode", {"filter": "lanczos"}),
        ("--linear", {"filter": "lanczos", "linear": True}),
        ("--filter nearest", {"filter": "nearest"}),
    ],
)
def test_a_full_decode_is_used_when_asked_or_needed(command, option, keywords):
    photo((1280, 960)).save("in/a.jpg")
    command(f"--resize 5% --format png {option}")
    expected = imgops.resize(load("in/a.jpg"), (64, 48), like_pillow=False, **keywords)
    np.testing.assert_array_equal(pixels("out/a.png"), expected)
