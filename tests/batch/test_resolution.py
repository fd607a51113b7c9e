"""The size of a pixel follows what each step does."""

from functools import partial

import numpy as np
import pytest
import tifffile
from PIL import Image

import imgops
from imgops import batch
from tests.batch.support import load, noise


def dpi_after(step, dpi=(300, 300), size=(600, 400)):
    Image.new("L", size).save("in/a.jpg", dpi=dpi)
    (result,) = batch.run("in", "out", [step])
    return load(result.output).info["dpi"], result.notices


@pytest.mark.parametrize(
    "step",
    [
        lambda image: image.crop((0, 0, 400, 400)),
        lambda image: image.transpose(Image.Transpose.ROTATE_90),
        lambda image: np.pad(image, 50),
    ],
    ids=["crop", "turn", "pad"],
)
def test_a_crop_or_a_turn_leaves_the_resolution(step):
    assert dpi_after(step) == ((300, 300), ())


def test_a_turn_swaps_the_sides_of_oblong_pixels():
    assert dpi_after(np.rot90, dpi=(200, 100))[0] == (100, 200)


def test_a_change_that_may_be_a_crop_or_a_resize_is_named():
    dpi, (notice,) = dpi_after(lambda image: image.crop((0, 0, 300, 200)))
    assert dpi == (300, 300)
    assert "resolution not updated" in notice


@pytest.mark.parametrize(
    ("step", "dpi"),
    [
        (partial(imgops.resize, size=(300, 200)), (150, 150)),
        (partial(imgops.upsample, factor=2), (600, 600)),
        (batch.Resize("300x400!"), (150, 300)),
    ],
)
def test_a_resize_keeps_the_physical_size(step, dpi):
    assert dpi_after(step) == (dpi, ())


@pytest.mark.parametrize("geometry", ["200x", "x133", "7%", "1x"])
def test_square_pixels_stay_square(geometry):
    across, down = dpi_after(batch.Resize(geometry), dpi=(72, 72), size=(1920, 1280))[0]
    assert across == down


@pytest.mark.parametrize(
    ("step", "pitches"),
    [
        (lambda plane: plane[:4, :5], (0.5, 0.25)),
        (np.rot90, (0.25, 0.5)),
        (batch.Resize("4x"), (1.5, 0.75)),
    ],
    ids=["crop", "turn", "resize"],
)
def test_ome_pixel_sizes_follow_likewise(step, pitches):
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25}
    tifffile.imwrite("in/a.tif", noise(2, 7, 12, dtype=np.uint16), ome=True, metadata=sizes)
    batch.run("in", "out", [step])
    with tifffile.TiffFile("out/a.tif") as tiff:
        found = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
        assert (found["SizeY"], found["SizeX"]) == tiff.pages.first.shape
    assert (found["PhysicalSizeX"], found["PhysicalSizeY"]) == pytest.approx(pitches)


def test_a_resolution_in_micrometres_keeps_its_meaning(command):
    tifffile.imwrite("in/a.tif", noise(8, 8), resolution=(2, 2), resolutionunit="micrometer")
    command("--median 3")
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert tiff.pages.first.get_resolution("micrometer") == pytest.approx((2, 2))


def test_bmp_invents_no_resolution(command):
    Image.new("L", (4, 4)).save("in/a.png")
    command("--format bmp")
    assert load("out/a.bmp").info.get("dpi", (0, 0)) == (0, 0)
