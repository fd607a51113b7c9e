"""--subtract, --divide and --stretch, against NumPy."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given
from PIL import Image

from imgops import batch
from imgops.batch._steps.percentiles import PercentileSearch
from tests.batch.support import frames, pixels, read_png
from tests.batch.test_planes import TYPES, rounded, samples, save, streams  # noqa: F401
from tests.support.circumstances import generators
from tests.support.samples import awkward, pick


@pytest.mark.parametrize("planes", [1, 2])
@pytest.mark.parametrize("dtype", TYPES)
def test_dark_frames_and_flat_fields_of_a_stack(command, streams, dtype, planes):  # noqa: F811
    stack = save("in/a.tif", samples((4, 2, 9, 11), dtype), "ZCYX")
    dark = save("dark.tif", (samples((planes, 9, 11), dtype, 1) / 4).astype(dtype), "CYX")
    flat = save("flat.tif", samples((planes, 9, 11), "u2", 2) // 2 + 20000, "CYX")
    command("--subtract dark.tif --divide flat.tif")
    darkened = rounded(stack.astype(float) - dark, dtype)
    expected = rounded(darkened / (flat / flat.mean(axis=(1, 2), keepdims=True)), dtype)
    np.testing.assert_allclose(tifffile.imread("out/a.tif"), expected, 3e-7, strict=True)


@pytest.mark.parametrize("number", [7, 7.5, -3, 1e9])
@pytest.mark.parametrize("dtype", [*TYPES, "i2", "u4"])
def test_a_number_is_subtracted_from_colours_and_not_from_alpha(dtype, number):
    picture = samples((5, 6, 4), dtype)
    expected = np.dstack([rounded(picture[..., :3].astype(float) - number, dtype), picture[..., 3]])
    np.testing.assert_allclose(batch.Subtract(number)(picture), expected, 2e-7, strict=True)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("steps", ["", "--no-orient", "--rotate 90 --flip vertical"])
def test_a_reference_is_turned_as_the_picture_was(command, orientation, steps):
    stored, exif = samples((5, 7, 3), "u1"), Image.Exif()
    exif[274] = orientation
    Image.fromarray(stored).save("in/a.png", exif=exif)
    Image.fromarray(stored).save("dark.png")
    command(f"{steps} --subtract dark.png")
    assert not pixels("out/a.png").any()


@pytest.mark.parametrize("dtype", TYPES)
def test_where_a_flat_field_is_zero(command, dtype):
    save("in/a.tif", np.full((1, 3), 60, dtype), "YX")
    save("flat.tif", np.uint16([[10, 0, 20]]), "YX")
    assert "the flat field has samples that are 0" in command("--divide flat.tif").err
    np.testing.assert_array_equal(
        tifffile.imread("out/a.tif"), [[60, np.nan if dtype == "f4" else 0, 30]]
    )


@pytest.mark.parametrize(
    ("shape", "message"),
    [((1, 9, 10), "is 10x9, but the picture is 11x9"), ((3, 9, 11), "has 3 planes")],
)
@pytest.mark.parametrize("flag", ["--subtract", "--divide"])
def test_a_reference_that_does_not_fit(command, streams, flag, shape, message):  # noqa: F811
    save("in/a.tif", samples((4, 2, 9, 11), "u2"), "ZCYX")
    save("other.tif", samples(shape, "u2"), "CYX")
    assert message in command(f"{flag} other.tif", code=1).err
    assert not list(Path().glob("out/*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--stretch 99,1", "must be below the second"),
        ("--stretch 1,101", "from 0 to 100"),
        ("--stretch 5", "as in 0.5,99.8"),
        ("--subtract nan", "finite"),
        ("--divide none.tif", "none.tif"),
        ("--divide black.tif", "a mean above 0"),
        ("--project sum", "'max'"),
        ("--channel=-1", "from 0 up"),
    ],
)
def test_wrong_usage_stops_the_job(command, arguments, message):
    save("black.tif", np.zeros((2, 2), "u2"), "YX")
    assert message in command(arguments, code=2).err


def test_a_reference_is_never_replaced_and_update_follows_it(command):
    save("in/a.tif", np.full((2, 2), 60, "u2"), "YX")
    for level in (10, 20):
        save("dark.tif", np.full((2, 2), level, "u2"), "YX")
        command("--subtract dark.tif --update")
        assert tifffile.imread("out/a.tif")[0, 0] == 60 - level
    assert "would be replaced" in command("--subtract out/a.tif --overwrite", code=2).err


@given(generators)
def test_properties_of_percentiles(rng):
    dtype = pick(rng, ("u1", "i1", "u2", "i2", "u4", "i4", "i8", "f2", "f4", "f8"))
    pieces = [awkward(rng, (rng.integers(1, 90), 3), dtype) for _ in range(3)]
    wanted = np.sort(pick(rng, ([0, 100], rng.uniform(0, 100, 2))))
    search = PercentileSearch(np.dtype(dtype), wanted.tolist())
    while not search.is_done:
        for piece in pieces:
            search.count(piece, 1)
        search.end_pass()
    values = np.concatenate(pieces)[:, 1].astype(np.longdouble)
    values = values[np.isfinite(values)]
    expected = np.percentile(values, wanted) if values.size else []
    np.testing.assert_allclose(search.results(), expected, 1e-9, 1e-12 * abs(values).max(initial=0))


@pytest.mark.parametrize("dtype", [*TYPES, "i2"])
def test_stretch_takes_each_channel_over_all_its_planes(command, streams, dtype):  # noqa: F811
    stack = samples((3, 2, 9, 11), dtype)
    stack[:, 1] = stack[:, 1] / 3
    save("in/a.tif", stack, "ZCYX", imagej=False)
    command("--stretch 2.5,90")
    low, high = np.percentile(stack.astype(float), (2.5, 90), axis=(0, 2, 3), keepdims=True)
    black, white = (0, 1) if dtype == "f4" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    shares = ((stack - low) / (high - low)).clip(0, 1)
    expected = black + shares * (white - black)
    error = 1e-6 if dtype == "f4" else 0.501
    np.testing.assert_allclose(tifffile.imread("out/a.tif"), expected, 0, error)


@pytest.mark.parametrize("dtype", ["u2", "i2", "i4", "u4", "f4"])
def test_any_stretched_type_can_be_shown(command, dtype):
    save("in/a.tif", np.array([[10, 20, 60]], dtype), "YX", imagej=False)
    command("--stretch 0,100 --depth 8 --format png")
    assert pixels("out/a.png").tolist() == [[0, 51, 255]]
    command("--stretch 0,100 --format png --overwrite")
    assert read_png("out/a.png").tolist() == [[0, 13107, 65535]]


def test_stretch_of_flat_and_hidden_samples():
    assert batch.Stretch(0, 50)(np.uint16([[5, 5, 5, 6]])).tolist() == [[0, 0, 0, 65535]]
    hidden = np.uint8([[[10, 255], [20, 9], [200, 0]]])
    assert batch.Stretch(0, 100)(hidden).tolist() == [[[0, 255], [255, 9], [255, 0]]]
    holes = np.float32([[np.nan, 2, 4, np.inf]])
    np.testing.assert_array_equal(batch.Stretch(0, 100)(holes), [[np.nan, 0, 1, 1]])


@pytest.mark.parametrize(
    "arguments",
    [
        "--subtract 5",
        "--divide flat.png",
        "--stretch 1,99",
        "--channel 1",
        "--blur 1x1x1",
        "--rotate 10",
        "--crop 1:1",
        "--resize 20x20 --fit pad",
        "--overlay flat.png --overlay-size 30%",
        "--mode gray",
        "--no-orient",
    ],
)
@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_an_animation_stays_one(command, suffix, arguments):
    first, *rest = (Image.fromarray(samples((12, 16, 3), "u1", seed)) for seed in range(3))
    timing = {"duration": [40, 50, 60], "loop": 2, "lossless": True}
    first.save(f"in/a.{suffix}", save_all=True, append_images=rest, **timing)
    Image.new("L", (16, 12), 200).save("flat.png")
    command(arguments)
    assert frames(f"out/a.{suffix}")[1:] == ([40, 50, 60], 2)


def test_a_stretched_picture_loses_its_scale_and_can_show_holes(command):
    scale = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.1</Item></GDALMetadata>'
    tifffile.imwrite("in/a.tif", np.float32([[1, np.nan, 3]]), extratags=[(42112, "s", 0, scale)])
    command("--stretch 0,100")
    assert b"SCALE" not in Path("out/a.tif").read_bytes()
    assert "NaN written as black" in command("--stretch 0,100 --depth 8 --format png").err
    assert pixels("out/a.png").tolist() == [[0, 0, 255]]
