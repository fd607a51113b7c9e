"""From bytes to bytes."""

import io
import logging
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFile

import imgops
from imgops import batch
from tests.batch.support import finish, load, photo, python, tree
from tests.support.marks import measures_memory

FORMATS = ("jpeg", "png", "webp", "gif", "tiff", "bmp", "heic")


def encoded(format, size=(60, 40)):
    photo(size).save(file := io.BytesIO(), "PNG", dpi=(300, 300))
    return batch.convert(file.getvalue(), format=format).data


@pytest.mark.parametrize("format", FORMATS)
def test_it_gives_the_commands_bytes(command, format):
    Path("upload").write_bytes(data := encoded(format))
    told = command("--resize 20x20 --fit crop --metadata web --to a.webp", files="upload").err
    steps = [batch.Resize("20x20", fit="crop")]
    for given in (data, bytearray(data), memoryview(data), io.BytesIO(data)):
        result = batch.convert(given, steps, format="webp", metadata="web")
        assert (result.data, result.format) == (Path("a.webp").read_bytes(), "webp")
        assert (result.width, result.height) == (20, 20)
        assert all(notice in told for notice in result.notices)
    assert batch.convert(data, steps).format == format


def test_what_it_cannot_take():
    with pytest.raises(TypeError, match="bytes or a binary file"):
        batch.convert("photo.jpg")
    with pytest.raises(ValueError, match="one picture"):
        batch.convert(encoded("png"), [batch.Widths([8])])
    with pytest.raises(ValueError, match="empty"):
        batch.convert(b"")


def settings():
    pillows = Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, ImageFile.MAXBLOCK
    return *pillows, [*warnings.filters], [*logging.root.handlers], imgops.get_num_threads()


def test_eight_threads_with_limits_of_their_own(monkeypatch):
    uploads = [encoded(format) for format in FORMATS]
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    before = settings()

    def serve(number):
        try:
            steps, limit = [batch.Crop(f"{number % 8 + 20}x20")], 2396 + number % 8
            result = batch.convert(
                uploads[number % len(uploads)], steps, format="png", max_pixels=limit
            )
        except ValueError as error:
            return str(error), settings()
        return result.data, settings()

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(serve, range(280)))
    assert answers == [serve(number) for number in range(280)]
    assert all(seen == before for _, seen in answers) and not tree(".")
    monkeypatch.undo()
    for number, (answer, _) in enumerate(answers):
        if number % 8 < 4:
            assert f"more than 2,39{6 + number % 8} pixels" in answer
        else:
            assert load(io.BytesIO(answer)).width == number % 8 + 20


def damaged(rng, data):
    data, at = bytearray(data), int(rng.integers(min(len(data), rng.choice([200, 10**6]))))
    match int(rng.integers(4)):
        case 0:
            del data[at:]
        case 1:
            data[at : at + 4] = rng.bytes(4)
        case 2:
            del data[at : at + 9]
    return bytes(data)


def serve_a_mix(calls):
    """Print the memory in use after each fifth of the calls."""
    rng, uploads = np.random.default_rng(0), [encoded(format) for format in FORMATS]
    logging.disable()
    for number in range(1, calls + 1):
        data, format = damaged(rng, uploads[number % 7]), FORMATS[number % 5]
        try:
            result = batch.convert(data, [batch.Resize("16x")], format=format, max_pixels=10**6)
            assert result.data
        except ValueError:
            pass
        if number % (calls // 5) == 0:
            print(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0])


@measures_memory
def test_memory_stays_flat_and_the_only_error_is_a_value_error():
    program = f"from {__name__} import serve_a_mix; serve_a_mix(10_000)"
    kilobytes = [*map(int, finish(python("-W", "ignore", "-c", program))[0].split())]
    assert kilobytes[-1] - kilobytes[1] < 8000, kilobytes
