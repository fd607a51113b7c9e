"""Crops, turns, flips and overlays."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import imgops
from imgops import batch
from tests.batch.profiles import wide_gamut
from tests.batch.support import frames, load, noise, photo, read_png, tree, write_png

each_depth = pytest.mark.parametrize("dtype", ["u1", "u2"])
each_kind = pytest.mark.parametrize("channels", [1, 2, 3, 4])

MOVES = {
    "--crop 5x4+2+3": lambda a: a[3:7, 2:7],
    "--crop 5x4": lambda a: a[2:6, 3:8],
    "--crop 5x4 --gravity southeast": lambda a: a[-4:, -5:],
    "--crop 5x4 --gravity north": lambda a: a[:4, 3:8],
    "--crop 5x4 --gravity west": lambda a: a[2:6, :5],
    "--rotate 90": lambda a: np.rot90(a, -1),
    "--rotate 180": lambda a: np.rot90(a, 2),
    "--rotate 270": np.rot90,
    "--flip horizontal": np.fliplr,
    "--flip vertical": np.flipud,
}


@each_depth
@each_kind
@pytest.mark.parametrize("step", MOVES)
def test_moves_equal_numpys(command, step, channels, dtype):
    samples = noise(9, 12, channels, dtype=dtype).squeeze()
    write_png("in/a.png", samples)
    command(step)
    np.testing.assert_array_equal(read_png("out/a.png"), MOVES[step](samples))


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_an_animation_stays_one(command, suffix):
    first, *others = (Image.fromarray(noise(9, 12, 3, seed=seed) & 0xC0) for seed in range(3))
    first.save(
        f"in/a.{suffix}", save_all=True, append_images=others, duration=[30, 40, 50], lossless=True
    )
    Image.new("RGB", (2, 2), "red").save("mark.png")
    command("--crop 5x4+2+3 --rotate 90 --flip vertical --overlay mark.png")
    (before, delays, _), (after, kept, _) = frames(f"in/a.{suffix}"), frames(f"out/a.{suffix}")
    expected = np.array([np.rot90(frame[3:7, 2:7], -1)[::-1] for frame in before])
    expected[:, -2:, -2:] = 255, 0, 0, 255
    np.testing.assert_array_equal(after, expected)
    assert kept == delays


def test_moves_keep_a_palette_and_the_size_of_a_pixel(command):
    labels = Image.fromarray(noise(8, 8) % 5).convert("P")
    labels.save("in/a.png", dpi=(100, 200))
    assert "notice" not in command("--crop 4x4 --rotate 90").err
    result = load("out/a.png")
    assert (result.mode, [round(side) for side in result.info["dpi"]]) == ("P", [200, 100])
    np.testing.assert_array_equal(result, np.rot90(np.asarray(labels)[2:6, 2:6], -1))


def test_a_flip_drops_what_marked_places_in_the_old_picture(command):
    tifffile.imwrite("in/a.tif", noise(8, 8), imagej=True, metadata={"xorigin": 2})
    assert "origin dropped" in command("--flip horizontal").err


def test_a_crop_outside_one_picture_fails_that_file_alone(command):
    photo((40, 30)).save("in/large.png")
    photo((10, 30)).save("in/small.png")
    assert "small.png: the crop 20x20 lies outside its 10x30" in command("--crop 20x20", code=1).err
    assert tree("out").keys() == {"large.png"}


@pytest.mark.parametrize(("gravity", "left"), [("center", 8), ("west", 0), ("southeast", 16)])
def test_fit_by_cropping(command, gravity, left):
    photo((96, 64)).save("in/a.png", dpi=(200, 200))
    command(f"--resize 32x32 --fit crop --gravity {gravity}")
    expected = imgops.resize(load("in/a.png"), (48, 32), "lanczos", like_pillow=False)
    expected = expected.crop((left, 0, left + 32, 32))
    assert load("out/a.png").tobytes() == expected.tobytes()
    assert round(load("out/a.png").info["dpi"][0]) == 100
    direct = batch.Resize("32x32", fit="crop", gravity=gravity)(load("in/a.png"))
    assert direct.tobytes() == expected.tobytes()
    assert batch.Resize("80x80>", fit="crop")(load("in/a.png")).size == (80, 64)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "CMYK"])
@pytest.mark.parametrize(
    ("place", "corner"), [("southeast", (7, 5)), ("northwest+2+1", (2, 1)), ("east-3+0", (10, 2))]
)
def test_an_overlay_equals_pillows(mode, place, corner):
    below, mark = (
        Image.fromarray(noise(9, 12, 4)).convert(mode),
        Image.fromarray(noise(4, 5, 4, seed=1)),
    )
    actual = batch.Overlay(mark, at=place)(below)
    if "A" in mode:
        expected = below.convert("RGBA")
        expected.alpha_composite(mark.convert(mode).convert("RGBA"), corner)
    else:
        expected = below.copy()
        expected.paste(mark.convert("RGB"), corner, mark)
    assert actual.mode == mode
    difference = np.asarray(actual, int) - np.asarray(expected.convert(mode))
    assert abs(difference).max() <= mode.startswith("L")  # the grey of a colour may be a tie


@each_kind
@pytest.mark.parametrize("mark_type", ["u1", "u2"])
def test_an_overlay_on_16_bits(command, channels, mark_type):
    below, mark = noise(9, 12, channels, dtype="u2"), noise(9, 12, 2, dtype=mark_type, seed=1)
    write_png("in/a.png", below.squeeze())
    write_png("mark.png", mark)
    command("--overlay mark.png --overlay-at center --opacity 0.5")
    grey, alpha = np.split(mark / np.iinfo(mark_type).max * [1, 0.5], 2, 2)
    has_alpha = channels % 2 == 0
    under = (below[..., -1:] / 65535 if has_alpha else 1) * (1 - alpha)
    colours = (65535 * grey * alpha + below[..., : channels - has_alpha] * under) / (alpha + under)
    exact = np.dstack([colours, 65535 * (alpha + under)])[..., :channels]
    assert abs(np.atleast_3d(read_png("out/a.png")) - exact).max() < 0.501


def test_an_overlay_larger_than_the_picture_or_wholly_off_it():
    below, mark = noise(3, 3, dtype="u2"), noise(9, 9, dtype="u2", seed=1)
    np.testing.assert_array_equal(batch.Overlay(mark, at="center")(below), mark[3:6, 3:6])
    for place in ("west+3+0", "west-20+0"):
        np.testing.assert_array_equal(batch.Overlay(mark, at=place)(below), below)


def test_each_overlay_has_its_own_place_and_opacity(command):
    Image.new("L", (3, 1)).save("in/a.png")
    Image.new("L", (1, 1), 200).save("mark.png")
    command(
        "--overlay mark.png --overlay-at west --opacity 1"
        " --overlay mark.png --overlay-at east --opacity 0.5"
    )
    assert read_png("out/a.png").tolist() == [[200, 0, 100]]


@pytest.mark.parametrize("is_wide_below", [False, True])
@pytest.mark.parametrize("is_wide_above", [False, True])
def test_an_overlay_looks_the_same_on_any_profile(command, is_wide_below, is_wide_above):
    """Adobe RGB's (174, 62, 45) is sRGB's (200, 60, 40)."""
    orange, profile = {False: (200, 60, 40), True: (174, 62, 45)}, {True: wide_gamut()}
    Image.new("RGB", (2, 2)).save("in/a.png", icc_profile=profile.get(is_wide_below))
    mark = Image.new("RGB", (2, 2), orange[is_wide_above])
    mark.save("mark.png", icc_profile=profile.get(is_wide_above))
    command("--overlay mark.png")
    batch.run("in", "api", [batch.Overlay(load("mark.png"))])
    assert tree("api") == tree("out")
    tolerance = int(is_wide_above != is_wide_below)
    np.testing.assert_allclose(read_png("out/a.png")[0, 0], orange[is_wide_below], 0, tolerance)


@pytest.mark.parametrize("size", ["1x20", "20x1", "1x1", "3x20"])
@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}, {}], ids=str)
def test_a_stack_cropped_to_a_line(command, kind, size):
    samples = noise(2, 4, 2, 20, 20, dtype="u2")
    metadata = {"axes": "TZCYX"}
    tifffile.imwrite("in/a.tif", samples, photometric="minisblack", metadata=metadata, **kind)
    command(f"--crop {size}+0+0")
    width, height = map(int, size.split("x"))
    with tifffile.TiffFile("out/a.tif") as tiff:
        pages = [page.asarray() for page in tiff.pages]
    np.testing.assert_array_equal(pages, samples[..., :height, :width].reshape(-1, height, width))
