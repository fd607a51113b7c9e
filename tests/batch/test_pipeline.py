"""What a codec and a step may do, beyond what the present ones need."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from imgops import batch
from imgops.batch._formats import bmp
from imgops.batch._formats.tiff import reader
from imgops.batch._steps.base import BaseStep
from tests.batch.specimens import encoded
from tests.batch.support import noise, photo, pixels

STEPS = [
    batch.Resize("20x20", fit="crop"),
    batch.Median(3),
    batch.TopHat(3),
    batch.Blur(1),
    batch.Sharpen(),
    batch.Bin(2),
    batch.Upsample(2),
    batch.Rotate(90),
    batch.Multiply(1.2),
    batch.Overlay(photo((9, 9)), opacity=0.3),
    lambda image: image.effect_spread(0),
]


@pytest.mark.parametrize("format", ["jpeg", "png", "tiff", "webp", "heic", "gif", "bmp"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_codec_may_hand_over_packed_arrays(monkeypatch, mode, format):
    data, load = encoded(photo((40, 30)).convert(mode), "BMP"), bmp.Reader.load

    def results():
        recipes = [[], STEPS, *([step] for step in STEPS)]
        return [batch.convert(data, steps, format=format) for steps in recipes]

    def packed(*arguments):
        return load(*arguments).map(lambda frame: replace(frame, picture=np.asarray(frame.picture)))

    expected = results()
    monkeypatch.setattr(bmp.Reader, "load", packed)
    assert results() == expected


class Brightest(BaseStep):
    def __call__(self, picture):
        return picture

    def process(self, document, context):
        picture = np.max([frame.picture for frame in document.frames], axis=0)
        return document.reduced_to(replace(document.frames[0], picture=picture))


@pytest.mark.parametrize("held_bytes", [0, reader.MOST_BYTES_HELD])
@pytest.mark.parametrize("format", ["tiff", "png"])
def test_a_step_may_reduce_a_stack_to_one_plane(monkeypatch, held_bytes, format):
    monkeypatch.setattr(reader, "MOST_BYTES_HELD", held_bytes)
    tifffile.imwrite("in/a.tif", stack := noise(5, 6, 7, dtype=np.uint16), imagej=True)
    (result,) = batch.run("in", "out", [Brightest(), batch.Flip("vertical")], format=format)
    np.testing.assert_array_equal(pixels(result.output), stack.max(axis=0)[::-1])


class Forgetful(BaseStep):
    """It tells nobody that it changes the pixels."""

    def __call__(self, picture):
        return Image.new("RGB", (16, 16), "white")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "gif"])
def test_no_step_has_to_say_that_the_coded_pixels_are_stale(suffix):
    photo((16, 16)).save(f"in/a.{suffix}")
    (result,) = batch.run("in", "out", [Forgetful()])
    assert pixels(result.output, "L").min() > 250


def test_a_picture_altered_by_one_function_and_returned_by_another_is_not_copied():
    Path("in/a.png").write_bytes(encoded(photo((8, 8)), "PNG"))
    kept = []

    def paint(image):
        kept.append(image)
        image.paste("red", (0, 0, 8, 8))
        return image.copy()

    batch.run("in", "out", [paint, lambda _: kept[0]])
    assert (pixels("out/a.png") == (255, 0, 0)).all()
