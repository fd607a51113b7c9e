"""Pads, slanted turns, crops by proportion, scaled overlays, modes and orientation."""

import io

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from imgops import batch
from imgops.batch._document import colour
from tests.batch.support import load, photo, pixels
from tests.batch.test_planes import TYPES, rounded, samples

WHITES = {"u1": 255, "u2": 65535, "f4": 1}


def through_tiff(command, picture, arguments):
    photometric = "rgb" if np.atleast_3d(picture).shape[2] > 2 else "minisblack"
    extra = ["unassalpha"] * (np.atleast_3d(picture).shape[2] % 2 == 0)
    tifffile.imwrite(
        "in/a.tif", picture, photometric=photometric, extrasamples=extra, metadata=None
    )
    command(f"{arguments} --overwrite")
    return tifffile.imread("out/a.tif")


@pytest.mark.parametrize(("gravity", "top"), [("center", 5), ("north", 0), ("southeast", 10)])
@pytest.mark.parametrize("dtype", TYPES)
def test_pad(command, dtype, gravity, top):
    picture = samples((20, 40, 3), dtype)
    arguments = f"--resize 20x20 --fit pad --gravity {gravity} --background #ff3300"
    expected = np.tile(rounded(np.array([1, 0.2, 0]) * WHITES[dtype], dtype), (20, 20, 1))
    expected[top : top + 10] = batch.Resize("20x20")(picture)
    np.testing.assert_array_equal(through_tiff(command, picture, arguments), expected, strict=True)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK"])
def test_pad_of_every_mode_is_white_and_does_not_enlarge(mode):
    padded = batch.Resize("9x9", fit="pad")(Image.new("RGB", (3, 3)).convert(mode))
    expected = ImageOps.expand(Image.new("RGBA", (3, 3), "black"), 3, "white")
    assert padded.convert("RGBA") == expected


def test_pad_may_be_transparent_and_keeps_labels(command):
    labels = Image.fromarray(np.uint8([[1, 2], [2, 1]]))
    labels.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    labels.save("in/a.png")
    command("--resize 2x4 --fit pad --filter nearest --background black")
    assert pixels("out/a.png").tolist() == [[0, 0], [1, 2], [2, 1], [0, 0]]
    command("--resize 2x4 --fit pad --background transparent --overwrite")
    assert pixels("out/a.png", "RGBA")[:, 0, 3].tolist() == [0, 255, 255, 0]


def test_a_map_keeps_its_place_and_gets_no_data_around_it(command):
    tags = [(33550, "d", 3, (10, 10, 0)), (33922, "d", 6, (0, 0, 0, 500, 900, 0))]
    tifffile.imwrite("in/a.tif", np.full((8, 8), 5, "u2"), extratags=[*tags, (42113, "s", 0, "7")])
    command("--resize 12x8 --fit pad")
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert tiff.pages.first.tags[33922].value[3:5] == (480, 900)
        assert tiff.asarray()[0].tolist() == [7] * 2 + [5] * 8 + [7] * 2
    command("--rotate 30 --overwrite")
    with tifffile.TiffFile("out/a.tif") as tiff:
        matrix, turned = np.reshape(tiff.pages.first.tags[34264].value, (4, 4)), tiff.asarray()
    assert (turned[0, 0], set(turned.flat)) == (7, {5, 7})
    np.testing.assert_allclose(matrix @ [4, 4, 0, 1], [540, 860, 0, 1])
    np.testing.assert_allclose(matrix[:2, 0], [10 * np.cos(np.pi / 6), 5])  # east dips to the right


@pytest.mark.parametrize(
    ("geometry", "size"),
    [("1:1", (30, 30)), ("16:9", (40, 23)), ("1.5:3", (15, 30)), ("99:1", (40, 1))],
)
def test_crop_by_proportions(geometry, size):
    picture = samples((30, 40), "u2")
    expected = batch.Crop("{}x{}".format(*size), gravity="east")(picture)
    np.testing.assert_array_equal(batch.Crop(geometry, gravity="east")(picture), expected)


@pytest.mark.parametrize("degrees", [7.5, -100, 405])
@pytest.mark.parametrize("dtype", TYPES)
def test_any_angle_agrees_with_pillow(command, dtype, degrees):
    picture = rounded(np.asarray(photo((90, 60)).convert("L")) / 255 * WHITES[dtype], dtype)
    framed = ImageOps.expand(Image.fromarray(picture.astype("f4")), 3, WHITES[dtype])
    expected = framed.rotate(-degrees, Image.Resampling.BILINEAR, fillcolor=WHITES[dtype])
    expected = np.asarray(expected)[3:-3, 3:-3]
    turned = through_tiff(command, picture, f"--rotate={degrees} --filter bilinear")
    assert turned.dtype == dtype
    np.testing.assert_allclose(turned, expected, 0, WHITES[dtype] * 2e-3)
    cubic = through_tiff(command, picture, f"--rotate={degrees}")
    assert 0 < abs(cubic - expected).mean() < WHITES[dtype] * 0.02


def test_quarter_turns_only_move_pixels():
    picture = samples((3, 5), "u2")
    for quarters in range(-5, 6):
        turned = batch.Rotate(90.0 * quarters)(picture)
        np.testing.assert_array_equal(turned, np.rot90(picture, -quarters))


def test_a_turn_does_not_spread_holes():
    picture = np.full((21, 21), 0.25, "f4")
    picture[10, 10] = np.nan
    middle = batch.Rotate(33)(picture)[5:16, 5:16]
    assert np.isnan(middle).sum() == 1 and np.nanmax(abs(middle - 0.25)) < 1e-6


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("width", [100, 400])
def test_an_overlay_scales_with_the_picture(command, dtype, width):
    Image.new("RGBA", (300, 150), (255, 255, 255, 51)).save("logo.png")
    arguments = "--overlay logo.png --overlay-size 20% --overlay-at southeast+5%+10%"
    marked = through_tiff(command, np.zeros((width // 2, width, 3), dtype), arguments)
    expected, unit = np.zeros(marked.shape), width // 100
    expected[35 * unit : 45 * unit, 75 * unit : 95 * unit] = 0.2
    np.testing.assert_allclose(marked / WHITES[dtype], expected, 0, 1e-6)


def test_an_overhang_gets_a_notice(command):
    photo((60, 40)).save("in/a.png")
    photo((80, 20)).save("logo.png")
    assert "overhangs" in command("--overlay logo.png").err
    assert "overhangs" not in command("--overlay logo.png --overlay-size 100% --overwrite").err


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("mode", ["rgb", "gray"])
@pytest.mark.parametrize("dtype", TYPES)
def test_mode(command, dtype, mode, channels):
    picture, white = samples((6, 7, channels), dtype), WHITES[dtype]
    cover = 1 if channels % 2 else picture[..., -1:] / white
    rgb = picture[..., : 3 if channels > 2 else 1] * cover + np.array([0, 0.2, 1]) * white * (
        1 - cover
    )
    converted = through_tiff(command, picture.squeeze(), f"--mode {mode} --background #0033ff")
    assert converted.dtype == dtype
    expected = rgb if mode == "rgb" else rgb @ [0.299, 0.587, 0.114]
    np.testing.assert_allclose(converted, expected, 0, 1e-6 if dtype == "f4" else 1.01)


def test_mode_goes_through_the_profile(command):
    wide, exif = photo((60, 40)), Image.Exif()
    wide.save("in/profile.png", icc_profile=colour.adobe_rgb())
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    wide.save("in/tagged.png", exif=exif)
    profiles = io.BytesIO(colour.adobe_rgb()), ImageCms.createProfile("sRGB")
    expected = ImageCms.profileToProfile(wide, *profiles)
    command("--mode rgb")
    for name in ("profile", "tagged"):
        assert "icc_profile" not in load(f"out/{name}.png").info
        for folder in ("in", "out"):  # so it is not converted twice
            read = batch.read(f"{folder}/{name}.png", mode="rgb")
            np.testing.assert_array_equal(read, expected)


@pytest.mark.parametrize("files", ["in -o out", "in --in-place"])
def test_mode_gives_one_kind_of_file_with_coloured_marks(command, files):
    names = {"1": "png", "L": "jpg", "LA": "png", "P": "png", "CMYK": "jpg", "RGBA": "png"}
    for mode, suffix in names.items():
        photo((60, 40)).convert(mode).save(f"in/{mode}.{suffix}")
    command("--resize 48x48 --fit pad --background red --mode rgb", files=files)
    for mode, suffix in names.items():
        result = load(f"{'out' if '-o' in files else 'in'}/{mode}.{suffix}")
        assert result.mode == "RGB"
        np.testing.assert_allclose(result.getpixel((0, 0)), (255, 0, 0), 0, 8)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_no_orient_takes_the_stored_pixels(command, suffix):
    exif = Image.Exif()
    exif[274] = 6
    photo((1600, 800)).save(f"in/a.{suffix}", exif=exif)
    command("--no-orient --widths 100")
    result = load(f"out/a-100.{suffix}")
    assert (result.size, result.getexif().get(274, 1)) == ((100, 50), 1)
    command("--no-orient")
    result = load(f"out/a.{suffix}")
    assert result.getexif().get(274, 1) == 1
    assert abs(np.asarray(result, int) - np.asarray(photo((1600, 800)))).mean() < 3


def test_a_number_as_the_background_is_a_sample_or_an_index(command):
    labels = Image.fromarray(np.uint8([[1, 2]]))
    labels.putpalette([68, 1, 84, 128, 0, 0, 0, 0, 0])
    labels.save("in/a.png")
    tifffile.imwrite("in/b.tif", np.uint16([[1, 2]]))
    for label in (0, 255):
        command(f"--resize 4x1 --fit pad --filter nearest --background {label} --overwrite")
        assert (
            pixels("out/a.png").tolist() == pixels("out/b.tif").tolist() == [[label, 1, 2, label]]
        )
    error = command("--rotate 9 --background nan --overwrite", code=1).err
    assert "uint16 samples cannot hold a background of nan" in error


def test_a_turn_in_place_neither_invents_measurements_nor_falsifies_sizes(command):
    sizes = {"PhysicalSizeX": 0.2, "PhysicalSizeY": 0.4}
    tifffile.imwrite("in/a.ome.tif", np.ones((8, 8), "u2"), metadata=sizes)
    tifffile.imwrite("in/b.tif", np.ones((8, 8), "u2"), extratags=[(33550, "d", 3, (10, 10, 0))])
    error = command("--rotate 30", files="in --in-place", code=1).err
    assert "pixels are not square" in error and "no no-data value" in error
