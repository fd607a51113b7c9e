"""Files that are coded in pieces, at each effort, as other libraries read them."""

import io
import threading
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import imgops
from imgops import batch
from imgops._core import threads
from imgops.batch._formats import deflating
from imgops.batch._formats.png import decoding

from .support import needs_avif, noise, photo

MIRROR = [batch.Flip("horizontal")]


def as_tiff(samples, **settings):
    colours = "rgb" if np.atleast_3d(samples).shape[2] > 2 else "minisblack"
    extra = ["unassalpha"] * (np.atleast_3d(samples).shape[2] in (2, 4))
    if settings.get("planarconfig") == "separate":
        samples = np.moveaxis(samples, 2, 0)
    file = io.BytesIO()
    tifffile.imwrite(file, samples, photometric=colours, extrasamples=extra, **settings)
    return file.getvalue()


def mixture(size=(1400, 1200)):
    """Bands of photo, text, noise and nothing, so that the pieces differ in method."""
    image = photo(size)
    image.paste("white", (0, 300, size[0], size[1]))
    ImageDraw.Draw(image).text((0, 300), ("Sphinx of black quartz. " * 12 + "\n") * 20, "black")
    image.paste(Image.fromarray(noise(300, size[0], 3)), (0, 600))
    return np.asarray(image)


@pytest.mark.parametrize("format", ["png", "tiff", "jpeg"])
def test_a_large_file_is_the_same_on_any_number_of_threads(monkeypatch, format):
    source, results = as_tiff(samples := mixture((2000, 1600))), set()
    monkeypatch.setattr(threads, "_chosen", None)
    for count in (1, 2, 3):
        imgops.set_num_threads(count)
        results.add(batch.convert(source, MIRROR, format=format).data)
    (data,) = results
    if format != "jpeg":
        np.testing.assert_array_equal(Image.open(io.BytesIO(data)), samples[:, ::-1])


@pytest.mark.parametrize("count", [1, 2])
def test_a_png_that_is_inflated_on_another_thread(monkeypatch, count):
    monkeypatch.setattr(threads, "_chosen", count)
    monkeypatch.setattr(decoding, "_FEWEST_SHARED_BYTES", 0)
    data, running = imagecodecs.png_encode(samples := mixture()), threading.active_count()
    found = batch.convert(data, format="bmp").data
    np.testing.assert_array_equal(Image.open(io.BytesIO(found)), samples)
    for at in (100, len(data) // 2, len(data) - 30):
        with pytest.raises(batch.DamagedError):
            batch.convert(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :], format="bmp")
    assert threading.active_count() == running


@pytest.mark.parametrize("size", [(2001, 1503), (65500, 41), (33, 65500)])
@pytest.mark.parametrize(("mode", "chroma"), [("L", 444), ("RGB", 444), ("RGB", 422), ("RGB", 420)])
def test_a_jpeg_in_strips_has_the_pixels_of_one_that_is_whole(size, mode, chroma):
    image = photo(size).convert(mode)
    image.save(whole := io.BytesIO(), "JPEG", quality=80, subsampling=":".join(str(chroma)))
    source = as_tiff(np.asarray(image))
    data = batch.convert(source, format="jpeg", quality=80, subsampling=chroma).data
    assert b"\xff\xd0" in data
    np.testing.assert_array_equal(Image.open(io.BytesIO(data)), Image.open(whole))
    assert batch.convert(data, [batch.Crop("1x1")]).width == 1  # and our own checks pass it


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("effort", [0, 3, None, 9])
def test_png_and_tiff_are_exact_at_every_effort(dtype, channels, effort):
    samples = np.tile(mixture()[::3, :900], 2).reshape(400, -1, 6)[..., :channels].squeeze()
    samples = samples.astype(dtype) * dtype(np.iinfo(dtype).max // 255)
    for format, decode in [("png", imagecodecs.png_decode), ("tiff", imagecodecs.tiff_decode)]:
        data = batch.convert(as_tiff(samples), MIRROR, format=format, effort=effort).data
        np.testing.assert_array_equal(decode(data), samples[:, ::-1])


@pytest.mark.parametrize(
    "format", ["png", "tiff", "jpeg", "webp", pytest.param("avif", marks=needs_avif), "heic"]
)
def test_more_effort_gives_a_smaller_file(format):
    source = as_tiff(np.asarray(photo((200, 150))), compression="zlib")
    least, usual, most = (
        batch.convert(source, MIRROR, format=format, effort=effort).data for effort in (0, 5, 9)
    )
    assert len(most) < len(least)
    assert usual == batch.convert(source, MIRROR, format=format).data


def test_an_effort_alone_compresses_lossless_files_but_spares_a_jpeg(command):
    photo().save("in/a.png", compress_level=0)
    photo().save("in/b.jpg")
    photo().save("in/c.tif")
    command("--effort 9")
    assert Image.open("out/c.tif").info["compression"] == "tiff_adobe_deflate"
    with Image.open("out/a.png") as png, Image.open("out/b.jpg") as jpeg:
        assert len(png.fp.read()) < 0.7 * 3 * png.width * png.height
        assert jpeg.tobytes() == Image.open("in/b.jpg").tobytes()
    assert "--effort must be an integer from 0 to 9" in command("--effort 10", code=2).err


@given(
    st.lists(st.tuples(st.binary(min_size=1), st.integers(1, 400)), min_size=1), st.integers(0, 9)
)
def test_properties_of_a_stream_of_pieces(parts, effort):
    arrays = [np.frombuffer(data * repeats, np.uint8) for data, repeats in parts]
    pieces = [deflating.Piece.of(each, effort, each is arrays[-1]) for each in arrays]
    assert zlib.decompress(b"".join(deflating.zlib_stream(pieces))) == b"".join(arrays)


@pytest.mark.parametrize("compression", ["zlib", "lzw", "zstd", "packbits"])
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2"])
@pytest.mark.parametrize("order", "<>")
def test_compressed_strips_are_read_exactly(compression, dtype, order):
    settings = {"compression": compression, "byteorder": order}
    settings["predictor"] = compression != "packbits"
    for channels, planes in [((), None), ((2,), "contig"), ((3,), "separate"), ((4,), "contig")]:
        for rows in (1, 4, 50):
            samples = noise(13, 9, *channels, dtype=np.dtype(f"u{dtype[1]}")).view(dtype)
            source = as_tiff(samples, rowsperstrip=rows, planarconfig=planes, **settings)
            result = tifffile.imread(io.BytesIO(batch.convert(source, MIRROR).data))
            found = np.moveaxis(result, 0, 2) if result.shape[0] == 3 else result
            np.testing.assert_array_equal(found, samples[:, ::-1])


@pytest.mark.parametrize("strip", [0, 1, 2])
def test_any_short_strip_is_noticed(strip):
    strips = (zlib.compress(bytes(8 * (3 if at == strip else 4))) for at in range(3))
    settings = {"shape": (12, 8), "dtype": "u1", "rowsperstrip": 4, "compression": "zlib"}
    tifffile.imwrite(file := io.BytesIO(), strips, **settings)
    with pytest.raises(batch.DamagedError, match="a part of its picture is missing"):
        batch.convert(file.getvalue(), MIRROR)
