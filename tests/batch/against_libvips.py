"""What we encode, as libvips, Pillow and pngcheck see it. scripts/checks/libvips.sh runs this."""

import subprocess

import numpy as np
import pytest
import pyvips
from PIL import Image

from imgops import batch
from tests.batch.support import photo, pixels, write_png
from tests.batch.test_encoding import mixture

pyvips.cache_set_max(0)  # it goes by names


def by_libvips(path):
    return pyvips.Image.new_from_file(str(path), fail_on="warning").numpy().squeeze()


def written(format, steps=(), **options):
    (result,) = batch.run("in", "out", [*steps, batch.Flip("vertical")], format=format, **options)
    assert result.status == "written", result.error
    if format == "png":
        subprocess.run(["pngcheck", "-q", result.output], check=True)
    return result.output


@pytest.mark.parametrize("format", ["png", "tiff"])
@pytest.mark.parametrize("size", [(1, 1), (7, 900), (1400, 1200)])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("effort", [0, None, 9])
def test_lossless(format, size, channels, dtype, effort):
    samples = np.tile(mixture()[: size[1], : size[0]], 2)[..., :channels].astype(dtype)
    write_png("in/a.png", samples := samples * dtype(1 if dtype == np.uint8 else 251))
    path, expected = written(format, effort=effort), samples[::-1].squeeze()
    np.testing.assert_array_equal(by_libvips(path), expected)
    if dtype == np.uint8 or channels == 1:  # Pillow has no deep colour
        np.testing.assert_array_equal(pixels(path).squeeze(), expected)


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
@pytest.mark.parametrize("colors", [2, 4, 16, 200])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_palettes(format, colors, mode):
    image = photo((333, 222)).convert(mode)
    image.paste(0, (0, 0, 50, 50))
    image.save("in/a.png")
    path = written(format, colors=colors)
    np.testing.assert_array_equal(by_libvips(path)[..., :3], pixels(path, "RGBA")[..., :3])


@pytest.mark.parametrize("format", ["jpeg", "webp"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("effort", [0, None, 9])
def test_lossy(format, mode, effort):
    (image := photo((2001, 1503)).convert(mode)).save("in/a.png")
    path = written(format, quality=85, effort=effort)
    np.testing.assert_array_equal(by_libvips(path), pixels(path))
    assert np.abs(pixels(path, mode) - np.asarray(image, int)[::-1]).mean() < 2


def test_an_animated_png():
    frames = [photo((60, 40)).rotate(angle) for angle in (0, 10, 20)]
    frames[0].save("in/a.png", save_all=True, append_images=frames[1:], duration=40)
    with Image.open(path := written("png")) as image:
        assert image.n_frames == 3
    np.testing.assert_array_equal(by_libvips(path), np.asarray(frames[0])[::-1])
