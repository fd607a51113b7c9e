"""The scripts, run as users run them."""

import argparse

import numpy as np
import pytest
import tifffile
from PIL import Image

from imgops import batch
from tests.batch.support import (
    ROOT,
    fill,
    finish,
    load,
    photo,
    pixels,
    python,
    read_png,
    tree,
    write_png,
)


def script(name, arguments, code=0):
    return finish(python(ROOT / "scripts" / f"{name}.py", *arguments.split()), code)


@pytest.mark.parametrize("name", ["batch_median", "batch_resize", "batch_multiply", "clean_scans"])
def test_help_and_wrong_usage(name):
    assert "INPUT" in script(name, "--help")[0]
    assert "error" in script(name, "in -o out", code=2)[1]


def flags_in(help):
    return {
        word.rstrip(",")
        for line in help.splitlines()
        if line.startswith("  -")
        for word in line.split("  ")[1].split()
        if word.startswith("-")
    }


def test_a_script_has_all_the_options_of_the_command(command):
    options = command("--help", files="").out.partition("files and workers:")[2]
    assert {"--to", "--name", "--colors", "--quiet"} < flags_in(options)
    assert flags_in(options) < flags_in(script("batch_median", "--help")[0])
    fill(1)
    script("batch_median", "in -o out --name {stem}-{width}.{ext} --colors 4 --update")
    assert len(load("out/000-32.png").getcolors()) == 4


def test_a_programs_own_option_wins_over_one_of_the_same_name():
    fill(1)
    parser, seen = argparse.ArgumentParser(), []
    parser.add_argument("--name")
    parser.add_argument("--depth", default=16)
    parser.add_argument("-r", "--radius")
    parser.add_argument("--overwrite", action="store_true")
    parser.add_argument("--look", dest="format")
    argv = [
        "in",
        "-o",
        "out",
        "--name",
        "{x",
        "-r",
        "3",
        "--overwrite",
        "--look",
        "sepia",
        "--format",
        "bmp",
        "--recursive",
    ]
    assert batch.run_command(parser, lambda given: seen.append(given) or [], argv) == 0
    (given,) = seen
    assert (given.name, given.depth, given.radius, given.format) == ("{x", 16, "3", "sepia")
    assert (given.recursive, given.existing) == (True, "fail")
    assert tree("out").keys() == {"000.bmp"}


def test_batch_median_removes_specks_or_only_hot_pixels():
    write_png("in/a.png", np.uint16([[100, 100, 100, 100], [100, 103, 9000, 100], [100] * 4]))
    script("batch_median", "in -o all")
    script("batch_median", "in -o hot --threshold 50")
    assert read_png("all/a.png")[1].tolist() == [100] * 4
    assert read_png("hot/a.png")[1].tolist() == [100, 103, 100, 100]


def test_batch_resize_makes_each_size():
    photo((200, 100)).save("in/a.jpg")
    script("batch_resize", "in -o out --sizes 20,50 --format webp")
    assert [load(f"out/{side}/a.webp").size for side in (20, 50)] == [(20, 10), (50, 25)]


def test_batch_multiply_applies_a_mask():
    Image.new("RGB", (2, 1), (200, 100, 50)).save("in/a.png")
    write_png("mask.png", np.uint8([[255, 51]]))
    script("batch_multiply", "in -o out --mask mask.png")
    assert pixels("out/a.png").tolist() == [[[200, 100, 50], [40, 20, 10]]]


def test_batch_multiply_recovers_a_scene_from_dark_current_and_vignetting():
    scene = np.array([[4000, 8000, 12000, 0]])
    dark, response = np.array([[100, 300, 200, 500]]), np.array([[0.5, 1.0, 1.5, 1.0]])
    exposures = {"in/a": scene * response + dark - 40 * (scene == 0), "dark": dark}
    for name, samples in (exposures | {"flat": 20000 * response + dark}).items():
        tifffile.imwrite(f"{name}.tif", samples.astype(np.uint16))
    script("batch_multiply", "in -o out --dark dark.tif --flat flat.tif")
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), np.uint16(scene), strict=True)


@pytest.mark.parametrize("dead", [0, np.nan, np.inf])
def test_batch_multiply_marks_a_dead_pixel_of_the_flat_field(dead):
    tifffile.imwrite("in/a.tif", np.full((1, 3), 1000, np.uint16))
    tifffile.imwrite("flat.tif", np.float32([[1, dead, 1]]))
    script("batch_multiply", "in -o out --flat flat.tif")
    assert tifffile.imread("out/a.tif").tolist() == [
        [667, 0, 667] if dead == 0 else [1000, 0, 1000]
    ]


def test_batch_multiply_subtracts_from_all_four_inks():
    Image.new("CMYK", (1, 1), (100,) * 4).save("in/a.tif")
    Image.new("CMYK", (1, 1), (10,) * 4).save("dark.tif")
    script("batch_multiply", "in -o out --dark dark.tif")
    assert pixels("out/a.tif").tolist() == [[[90] * 4]]


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_clean_scans_whitens_the_paper_and_keeps_the_ink(mode):
    page = np.tile(np.linspace(90, 220, 200), (60, 1))
    ink = np.zeros(page.shape, bool)
    ink[10:50:10, 20:180] = True
    Image.fromarray(np.uint8(np.where(ink, page / 5, page))).convert(mode).save("in/a.png")
    script("clean_scans", "in -o out --window 21")
    assert load("out/a.png").mode == mode
    assert pixels("out/a.png", "L")[~ink].min() >= 245
    assert pixels("out/a.png", "L")[ink].max() <= 60
