"""`imgops.batch.run` and its companions."""

import threading
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

import imgops
from imgops import batch
from tests.batch.support import fill, load, noise, pixels, read_png, write_png
from tests.support.marks import needs_openmp


def test_any_function_is_a_step_and_each_file_has_a_result(capsys):
    fill(3)
    results = batch.run("in", "out", [ImageOps.mirror, lambda picture: 255 - np.asarray(picture)])
    names = ["000.png", "001.png", "002.png"]
    assert results == [batch.Result(Path("in", n), Path("out", n), "written") for n in names]
    np.testing.assert_array_equal(pixels("out/001.png"), 255 - pixels("in/001.png")[:, ::-1])
    assert capsys.readouterr() == ("", "")


def test_steps_get_images_up_to_8_bits_and_arrays_beyond():
    Image.new("P", (4, 4)).save("in/a.png")
    write_png("in/b.png", noise(4, 5, 3, dtype=np.uint16))
    seen = []
    batch.run("in", "out", [lambda picture: seen.append(picture) or picture], jobs=1)
    assert seen[0].mode == "RGB"
    np.testing.assert_array_equal(seen[1], read_png("in/b.png"), strict=True)


@pytest.mark.parametrize(
    ("step", "error"),
    [
        (lambda _: 1 / 0, "ZeroDivisionError: division by zero"),
        (lambda _: None, "must return an Image or an array"),
        (lambda _: np.zeros(3), "shape must be"),
    ],
)
def test_a_failing_step_fails_its_file(step, error, capsys):
    fill(1)
    (result,) = batch.run(["in"], "out", [step], progress=True)
    assert result.status == "failed"
    assert error in result.error
    assert error in capsys.readouterr().err


@pytest.mark.parametrize(
    "options", [{"existing": "ask"}, {"metadata": "all"}, {"in_place": True}, {"max_pixels": 0}]
)
def test_bad_options_raise(options):
    fill(1)
    with pytest.raises(ValueError, match=next(iter(options)).split("_")[-1]):
        batch.run("in", "out", [], **options)


def test_a_mapping_makes_several_outputs_and_resumes_each():
    fill(1)
    batch.run("in", "out", {"half": [batch.Resize("50%")]})
    recipes = {"half": [batch.Resize("50%")], "tiny": [batch.Resize("4x")]}
    results = batch.run("in", "out", recipes, existing="skip")
    assert [result.status for result in results] == ["skipped", "written"]
    assert load("out/tiny/000.png").size == (4, 3)


@needs_openmp
@pytest.mark.parametrize(("files", "jobs", "threads"), [(1, None, 4), (4, None, 1), (4, 2, 2)])
def test_workers_share_the_threads(files, jobs, threads):
    fill(files)
    together = threading.Barrier(4 // threads, timeout=300)
    seen = set()

    def step(picture):
        together.wait()
        seen.add(imgops.get_num_threads())
        return picture

    before = imgops.get_num_threads()
    imgops.set_num_threads(4)
    try:
        batch.run("in", "out", [step], jobs=jobs)
        assert (seen, imgops.get_num_threads()) == ({threads}, 4)
    finally:
        imgops.set_num_threads(before)


def test_few_files_are_in_flight():
    fill(40)
    started, ahead = [], []

    def step(picture):
        started.append(None)
        ahead.append(len(started) - len(list(Path("out").glob("0*"))))
        return picture

    batch.run("in", "out", [step], jobs=2)
    assert len(ahead) == 40
    assert max(ahead) <= 4


def test_read_takes_one_picture():
    samples = noise(5, 6, 7, dtype=np.uint16)
    tifffile.imwrite("one.tif", samples[0])
    tifffile.imwrite("many.tif", samples)
    np.testing.assert_array_equal(batch.read("one.tif"), samples[0], strict=True)
    with pytest.raises(ValueError, match=r"many\.tif: it has 5 pictures"):
        batch.read("many.tif")
