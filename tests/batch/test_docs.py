"""The manual's examples, run as printed."""

import re
import shlex
from pathlib import Path

import numpy as np
import tifffile

import imgops
from tests.batch.support import ROOT, load, needs_avif, noise, photo
from tests.support.manual import run_examples


def run_lines(command, page):
    """All but those with a pipe, which needs a shell."""
    for line in re.findall(r"^imgops ([a-z].*)", (ROOT / page).read_text("utf-8"), re.M):
        command("", *shlex.split(line), files="")


def save_stack(path, shape):
    stack = np.random.default_rng(0).integers(0, 4096, shape, np.uint16)
    tifffile.imwrite(path, stack, imagej=True, metadata={"axes": "ZYX"})


def save_references(shape):
    tifffile.imwrite("dark.tif", np.full(shape, 100, np.uint16))
    tifffile.imwrite("flat.tif", np.full(shape, 3000, np.uint16))


@needs_avif
def test_the_recipes(command):
    for folder in ("photos", "shoot", "stacks", "raw/cats"):
        Path(folder).mkdir(parents=True)
    for name in ("photos/a.jpg", "shoot/a.jpg", "logo.png"):
        photo((700, 400)).save(name)
    command("--to me.heic", files="photos/a.jpg")
    for mode in ("L", "CMYK"):
        photo((300, 200)).convert(mode).save(f"raw/cats/{mode}.jpg")
    save_stack("stacks/a.tif", (5, 60, 70))
    save_references((60, 70))
    run_lines(command, "docs/command.md")
    assert [load(f"site/a-{width}.avif").width for width in (320, 700)] == [320, 700]
    assert {(load(each).mode, load(each).size) for each in Path("train/cats").iterdir()} == {
        ("RGB", (256, 256))
    }
    assert (load("figures/a.png").mode, load("figures/a.png").getextrema()) == ("L", (0, 255))
    assert load("banners/a.jpg").size == (700, 394)
    paths = ["web/a.webp", "blog/a-320.jpg", "site/a-700.webp", "avatar.webp", "marked/a.jpg"]
    assert [load(path).width for path in paths] == [700, 320, 700, 256, 700]
    assert tifffile.imread("clean/a.tif").shape == (5, 60, 70)


def test_the_batch_page():
    Path("photos").mkdir()
    photo((600, 400)).save("photos/a.jpg")
    assert run_examples("docs/batch.md")["avatar"].height == 256
    paths = ["small/a.webp", "sizes/large/a.jpg", "sizes/thumb/a.jpg"]
    assert [load(path).width for path in paths] == [400, 300, 64]


def test_the_science_page_cleans_a_file_and_an_array_alike(command):
    save_stack("stack.tif", (9, 80, 70))
    save_references((80, 70))
    run_lines(command, "docs/science.md")
    binned = run_examples("docs/science.md")["binned"]
    np.testing.assert_array_equal(tifffile.imread("clean.tif"), binned, strict=True)


def test_the_map_overlap_recipes_equal_single_calls():
    mosaic = noise(2100, 2051)  # two chunks each way, and one narrower than the overlap
    volume = noise(70 * 9, 1030).reshape(70, 9, 1030)
    np.save("mosaic.npy", mosaic)
    np.save("volume.npy", volume)
    run_examples("docs/cluster.md")
    np.testing.assert_array_equal(np.load("filtered.npy"), imgops.median_filter(mosaic, 15))
    expected = imgops.median_filter(volume, (5, 5, 3), layout="DHW")
    np.testing.assert_array_equal(np.load("cleaned.npy"), expected)
