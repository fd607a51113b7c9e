"""--project, --channel, and the depth of --bin and --blur: their samples, axes and calibration."""

import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import imgops
from imgops import batch
from imgops.batch._document import frames as frames_module
from imgops.batch._formats.tiff import reader
from tests.batch.instruments import write_scanimage
from tests.batch.support import finish, frames, load, pixels, python
from tests.support.marks import measures_memory

TYPES = ["u1", "u2", "f4"]
KINDS = {"imagej": {"imagej": True}, "ome": {"ome": True}, "shaped": {}}


@pytest.fixture(params=["held", "streamed"])
def streams(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(reader, "MOST_BYTES_HELD", 0)
        monkeypatch.setattr(frames_module, "MOST_BYTES_REMEMBERED", 0)


def samples(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return rng.random(shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)


def rounded(values, dtype):
    if np.dtype(dtype).kind != "f":
        values = np.rint(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values.astype(dtype)


def save(path, stack, axes, metadata=(), **options):
    options = options or {"imagej": True}
    metadata = {"axes": axes, **dict(metadata)}
    tifffile.imwrite(path, stack, photometric="minisblack", metadata=metadata, **options)
    return stack


def series(path):
    with tifffile.TiffFile(path) as tiff:
        (only,) = tiff.series
        return only.asarray(), only.axes


@pytest.mark.parametrize("method", ["max", "min", "mean", "median"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", TYPES)
def test_a_projection(command, streams, dtype, kind, method):
    stack = save(
        "in/a.tif", samples((2, 4, 3, 9, 11), dtype), "TZCYX", bigtiff=False, **KINDS[kind]
    )
    command(f"--project {method}")
    result, axes = series("out/a.tif")
    expected = rounded(getattr(np, method)(stack.astype(float), axis=1), dtype)
    assert axes == "TCYX"
    np.testing.assert_allclose(result, expected, 2e-7, strict=True)


@pytest.mark.parametrize("method", ["max", "min", "mean", "median"])
def test_a_projection_leaves_out_what_was_not_measured(command, method):
    save("in/nan.tif", np.float32([[[np.nan, np.nan]], [[4, np.nan]], [[4, np.nan]]]), "ZYX")
    no_data = [(42113, "s", 0, "9", False)]
    with tifffile.TiffWriter("in/map.tif") as tiff:
        for page in np.uint8([[[9, 9]], [[4, 9]], [[4, 9]]]):
            tiff.write(page, extratags=no_data, metadata=None)
    command(f"--project {method}")
    np.testing.assert_array_equal(tifffile.imread("out/nan.tif"), [[4, np.nan]])
    assert tifffile.imread("out/map.tif").tolist() == [[4, 9]]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("steps", "part", "axes"),
    [
        ("--channel 2", lambda stack: stack[:, :, 2], "TZYX"),
        ("--channel 1 --project max", lambda stack: stack[:, :, 1].max(1), "TYX"),
        ("--project max --channel 1 --project max", lambda stack: stack[:, :, 1].max((0, 1)), "YX"),
    ],
)
def test_a_channel_of_a_stack(command, streams, kind, steps, part, axes):
    stack = save("in/a.tif", samples((2, 4, 3, 9, 11), "u2"), "TZCYX", bigtiff=False, **KINDS[kind])
    command(steps)
    assert series("out/a.tif")[1] == axes
    np.testing.assert_array_equal(series("out/a.tif")[0], part(stack), strict=True)
    error = command("--channel 3 --overwrite", code=1).err
    assert "it has no channel 3: it has channels 0 to 2" in error


@pytest.mark.parametrize("number", range(5))
@pytest.mark.parametrize("photometric", ["rgb", "minisblack"])
@pytest.mark.parametrize("dtype", TYPES)
def test_a_channel_of_a_pixel(command, dtype, photometric, number):
    picture, extra = samples((9, 11, 5), dtype), [0] * (2 if photometric == "rgb" else 4)
    options = {"photometric": photometric, "extrasamples": extra, "planarconfig": "contig"}
    tifffile.imwrite("in/a.tif", picture, metadata=None, **options)
    command(f"--channel {number}")
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), picture[..., number], strict=True)
    assert "channels 0 to 4" in command("--channel 5 --overwrite", code=1).err


def test_a_channel_keeps_its_table_range_and_labels(command):
    ramp, dark = np.arange(256, dtype=np.uint8), np.zeros(256, np.uint8)
    tables = [np.stack([ramp, dark, dark]), np.stack([dark, ramp, dark])]
    notes = {"LUTs": tables, "Ranges": (0, 9, 5, 99), "Labels": [*"abcdef"], "mode": "composite"}
    stack = save("in/a.tif", samples((3, 2, 9, 11), "u1"), "ZCYX", notes)
    command("--channel 1")
    with tifffile.TiffFile("out/a.tif") as tiff:
        kept = tiff.imagej_metadata
    assert (kept["min"], kept["max"], kept["Labels"], kept["slices"]) == (5, 99, [*"bdf"], 3)
    command("--channel 1 --project max --format png")
    assert (pixels("out/a.png", "RGB") == stack[:, 1].max(0)[..., None] * [0, 1, 0]).all()
    command("--channel 1 --project max --format png --mode gray --overwrite")
    assert load("out/a.png").mode == "L"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("depth", [2, 7])
def test_a_bin_with_a_depth(command, streams, dtype, kind, depth):
    notes = {"PhysicalSizeZ": 1.5, "PhysicalSizeX": 0.5} if kind == "ome" else {"spacing": 1.5}
    stack = samples((7, 2, 9, 11), dtype)
    save("in/a.tif", stack, "ZCYX", notes, resolution=(2, 2), **KINDS[kind])
    command(f"--bin 2x3x{depth}")
    blocks = stack[: 7 // depth * depth, :, :, :10].reshape(-1, depth, 2, 3, 3, 5, 2)
    expected = rounded(blocks.mean((1, 4, 6), dtype=float), dtype).squeeze()
    np.testing.assert_allclose(series("out/a.tif")[0], expected, 1e-6, strict=True)
    with tifffile.TiffFile("out/a.tif") as tiff:
        page = tiff.pages.first
        assert page.resolution[0] == 1
        assert re.search(rf'(spacing"?[=:] ?|PhysicalSizeZ="){1.5 * depth}\b', page.description)
    assert "do not fill a bin of 8" in command("--bin 1x1x8 --overwrite", code=1).err


def test_binning_time_lengthens_the_interval(command):
    save("in/a.tif", samples((6, 4, 4), "u2"), "TYX", {"finterval": 0.5, "fps": 2, "spacing": 3})
    command("--bin 1x1x2")
    with tifffile.TiffFile("out/a.tif") as tiff:
        kept = tiff.imagej_metadata
    assert [kept[key] for key in ("frames", "finterval", "fps", "spacing")] == [3, 1, 1, 3]


@pytest.mark.parametrize("dtype", TYPES)
def test_a_blur_with_a_depth(command, streams, dtype):
    stack = save("in/a.tif", samples((21, 2, 9, 11), dtype), "ZCYX")
    command("--blur 1x0.5x0.8")
    expected = imgops.gaussian_filter(stack, (1, 0.5, 0.8), layout="DCHW")
    np.testing.assert_array_equal(series("out/a.tif")[0], expected, strict=True)


def test_pages_samples_and_instruments(command):
    stack = samples((4, 9, 11), "u2")
    tifffile.imwrite("in/pages.tif", stack, photometric="minisblack", metadata=None)
    tifffile.imwrite("in/samples.tif", stack, photometric="rgb", planarconfig="separate")
    write_scanimage("in/scan.tif", np.stack([stack, stack], 1)[None].astype("i2"))
    command("--bin 1x1x2 --channel 0")
    for name in ("pages", "samples"):
        expected = rounded(stack.reshape(2, 2, 9, 11).mean(1), "u2")
        np.testing.assert_array_equal(tifffile.imread(f"out/{name}.tif"), expected)
    assert series("out/scan.tif")[0].shape == (2, 9, 11)
    command("--project max", files="out -o again")
    assert {tifffile.imread(each).shape for each in Path("again").iterdir()} == {(9, 11)}


def test_the_depth_of_an_animation(command):
    first, *rest = (Image.new("L", (4, 4), level) for level in (10, 30, 50, 90))
    first.save("in/a.png", save_all=True, append_images=rest, duration=[10, 20, 30, 40])
    command("--bin 1x1x2")
    shown, delays, _ = frames("out/a.png")
    assert ([each[0, 0, 0] for each in shown], delays) == ([20, 70], [30, 70])
    command("--project mean --format gif")
    assert (len(frames("out/a.gif")[0]), pixels("out/a.gif", "L")[0, 0]) == (1, 45)


@pytest.mark.parametrize(
    "step", [batch.Project("max"), batch.Bin((1, 1, 2)), batch.Blur((1, 1, 1))]
)
def test_a_depth_needs_a_stack(step):
    with pytest.raises(ValueError, match="needs a stack"):
        step(np.zeros((4, 4), "u2"))


@measures_memory
def test_memory_does_not_grow_with_the_pages():
    program = """
import sys
from imgops import batch
steps = [batch.Subtract(3), batch.Stretch(1, 99), batch.Bin((1, 1, 2)), batch.Project("mean")]
assert batch.run(sys.argv[1], "out", steps)[0].status == "written"
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""
    peaks = []
    for pages in (70, 280):
        save(f"{pages}.tif", np.zeros((pages, 512, 512), "u2"), "ZYX")
        peaks.append(int(finish(python("-c", program, f"{pages}.tif"))[0]))
    assert peaks[1] - peaks[0] < 10_000  # kB, for 110 MB more


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bigtiff", [False, True])
def test_pages_with_equal_tags_keep_their_own_samples(command, streams, order, bigtiff):
    stack = samples((7, 9, 11), "u2")
    with tifffile.TiffWriter("in/a.tif", bigtiff=bigtiff, byteorder=order) as tiff:
        for plane in stack:
            tiff.write(plane, metadata=None, software=False)
    with Path("in/a.tif").open("rb") as file:
        kinds = [type(page).__name__ for page in reader.Reader(file)._pages.pictures]
    assert kinds == ["TiffPage", *["Twin"] * 5, "TiffPage"]
    command("--flip vertical")
    np.testing.assert_array_equal(tifffile.imread("out/a.tif", key=range(7)), stack[:, ::-1])
    with tifffile.TiffFile("in/a.tif", mode="r+b") as tiff:
        tiff.pages[3].tags["StripOffsets"].overwrite(tiff.filehandle.size - 9)
    assert "truncated" in command("--flip vertical --overwrite", code=1).err


def test_rgb_of_a_composite_needs_one_channel_and_has_its_colour(command):
    green = np.arange(256, dtype=np.uint8) * np.uint8([[0], [1], [0]])
    save("in/a.tif", np.full((2, 3, 3), 65535, "u2"), "CYX", {"LUTs": [green, green]})
    assert "its 2 channels are not colours" in command("--mode rgb", code=1).err
    command("--channel 1 --mode rgb --depth 8 --format png")
    assert load("out/a.png").getpixel((0, 0)) == (0, 255, 0)
