"""Mistakes get a plain message that says what to do."""

import os
import re

import numpy as np
import pytest
import tifffile
from PIL import ImageOps

from imgops import batch
from tests.batch.support import fill, finish, noise, python, tree, write_png
from tests.support.marks import needs_fork


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [
        ("--format webp -q 80", "--quality 80"),
        ("--format webp -q80", "--quality 80"),
        ("-resize 200x", "--resize"),
        ("-quality 80", "--quality"),
        ("--median 3 -output there", "--output"),
        ("--strip", "--metadata none"),
        ("-strip", "--metadata none"),
        ("--reszie 200x", "--resize"),
        ("-thumbnail 200x", "--resize"),
    ],
)
def test_the_option_that_was_probably_meant_is_named(command, arguments, meant):
    fill(1)
    assert f"did you mean {meant}?" in command(arguments, code=2).err
    assert tree(".").keys() == {"in/000.png"}


def test_short_options_still_combine(command):
    fill(1)
    os.rename("in", "80")  # noqa: PTH104
    assert command("-q 80 --median 3 -rj2 -oout", files="").err == ""
    assert tree("out").keys() == {"000.png"}


@pytest.mark.parametrize("step", [ImageOps.mirror, lambda image: image.resize((2, 2))[0].size])
def test_a_step_for_images_is_told_why_it_got_an_array(step):
    write_png("in/a.png", noise(4, 5, dtype=np.uint16))
    (result,) = batch.run("in", "out", [step])
    assert re.search("NumPy array.* more than 8 bits.*uint16", result.error)


@pytest.mark.parametrize("step", ["--median 3", "--resize 50%", "--multiply 2", "--format png"])
def test_a_sample_type_that_a_step_lacks_is_named_plainly(command, step):
    tifffile.imwrite("in/a.tif", np.ones((8, 8), np.complex64))
    errors = command(step, code=1).err
    assert "complex64" in errors
    assert "Error" not in errors


@pytest.mark.parametrize("variable", ["IMGOPS_ISA", "IMGOPS_NUM_THREADS"])
@pytest.mark.parametrize("arguments", ["in -o out --format jpg", "--info"])
def test_a_bad_environment_variable_is_named_plainly(monkeypatch, variable, arguments):
    fill(1)
    monkeypatch.setenv(variable, "fast")
    errors = finish(python("-m", "imgops", *arguments.split()), code=2)[1]
    assert errors.startswith(f"imgops: error: {variable}")


@needs_fork
@pytest.mark.parametrize("closed", [(2,), (1,), (0, 1, 2)])
def test_closed_standard_streams_do_not_matter(closed):
    fill(2)
    arguments = ["in", "-o", "out", "--median", "3", "--json"]
    finish(python("-m", "imgops", *arguments, preexec_fn=lambda: [*map(os.close, closed)]))
    assert len(tree("out")) == 2


def test_a_broken_stderr_does_not_stop_the_job():
    fill(2)
    reader, writer = os.pipe()
    os.close(reader)
    process = python("-m", "imgops", *["in", "-o", "out", "--format", "gif"], stderr=writer)
    os.close(writer)
    finish(process)
    assert len(tree("out")) == 2
