"""Each kind of failure has its own error, in the caller's own terms."""

import argparse
import io
import pickle
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from imgops import batch
from imgops.batch import DamagedError, TooLargeError, UnsupportedError, _formats
from imgops.batch._document.metadata import Metadata
from tests.batch.specimens import encoded
from tests.batch.support import fill, photo
from tests.batch.test_damage import NAMES, SPECIMENS, by_tifffile

JPEG, PNG = (encoded(photo((40, 30)), format) for format in ("JPEG", "PNG"))


def tiff_with(**tags):
    file = io.BytesIO(by_tifffile(np.zeros((4, 4), np.uint8))())
    with tifffile.TiffFile(file) as tiff:
        for name, value in tags.items():
            tiff.pages.first.tags[name].overwrite(value)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "data", "steps", "options"),
    [
        (DamagedError, b"", [], {}),
        (DamagedError, JPEG[:-99], [], {}),
        (DamagedError, PNG[:50] + b"?" + PNG[51:], [], {}),
        (UnsupportedError, b"%PDF-1.7", [], {}),
        (UnsupportedError, JPEG.replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c"), [], {}),
        (UnsupportedError, tiff_with(Compression=32809), [], {}),
        (UnsupportedError, SPECIMENS["moving.gif"](), [], {"format": "jpeg"}),
        (UnsupportedError, by_tifffile(np.ones((4, 4), "c8"))(), [batch.Median(3)], {}),
        (UnsupportedError, by_tifffile(np.ones((5, 4, 6), "c8"))(), [batch.Min((1, 1, 3))], {}),
        (TooLargeError, JPEG, [], {"max_pixels": 1199}),
        (TooLargeError, JPEG, [batch.Upsample(2)], {"max_pixels": 1200}),
        (TooLargeError, PNG, [batch.Resize("16384x1!")], {"format": "webp"}),
        (ValueError, PNG, [batch.Crop("50x50")], {}),
        (ValueError, PNG, [lambda _: 1 / 0], {}),
        (ValueError, PNG, [lambda image: np.asarray(image) > 9], {}),
        *((ValueError, PNG, [], {name: 3.5}) for name in ("format", "background", "lossless")),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_kind_of_error(kind, data, steps, options):
    with pytest.raises(ValueError) as caught:
        batch.convert(data, steps, **options)
    assert type(caught.value) is kind
    assert type(pickle.loads(pickle.dumps(caught.value))) is kind


def test_read_raises_the_same_kinds_and_names_the_file():
    Path("cut.png").write_bytes(PNG[:-30])
    with pytest.raises(DamagedError, match=r"^cut\.png: damaged"):
        batch.read("cut.png")
    with pytest.raises(TooLargeError, match=r"^whole\.png: .*`max_pixels`"):
        Path("whole.png").write_bytes(PNG)
        batch.read("whole.png", max_pixels=9)


@pytest.mark.parametrize("bug", [AttributeError, TypeError, KeyError, ZeroDivisionError])
@pytest.mark.parametrize("name", NAMES)
def test_a_bug_of_ours_is_not_blamed_on_the_file(monkeypatch, name, bug):
    def broken(*_, **__):
        raise bug("planted")

    Path("in", name).write_bytes(data := SPECIMENS[name]())
    monkeypatch.setattr(Metadata, "__init__", broken)
    with pytest.raises(bug, match="planted"):
        batch.convert(data)
    for steps in [], [batch.Widths([8])]:
        (result,) = batch.run("in", "out", steps)
        assert "a bug in imgops" in result.error and "damaged" not in result.error


def test_an_output_that_cannot_be_read_back_is_a_bug_of_ours(monkeypatch):
    monkeypatch.setattr(
        _formats.named("png").codec(), "write", lambda file, *_: file.write(PNG[:99])
    )
    Path("in/a.jpg").write_bytes(JPEG)
    (result,) = batch.run("in", "out", [], format="png")
    assert "a bug in imgops" in result.error and "damaged" not in result.error


@pytest.mark.parametrize("name", NAMES)
def test_a_mangled_file_never_looks_like_a_bug(name, rng):
    data = SPECIMENS[name]()
    for _ in range(60):
        mangled = bytearray(data)
        for place in rng.integers(min(len(data), rng.choice([64, 400, 10**6])), size=2):
            mangled[place] = rng.choice([0, 1, 2, 3, 255, rng.integers(256)])
        try:
            assert batch.convert(bytes(mangled), format="tiff", max_pixels=10**6).data
        except ValueError as error:
            assert type(error) in (DamagedError, UnsupportedError, TooLargeError), error


@pytest.mark.parametrize(
    ("keywords", "flags", "keyword", "flag"),
    [
        ({"max_pixels": 9}, "--max-pixels 9", "`max_pixels` raises", "--max-pixels raises"),
        ({"max_pixels": 0}, "--max-pixels 0", "max_pixels must", "--max-pixels must"),
        ({}, "", "existing='overwrite'", "--overwrite"),
        (
            {"update": True, "existing": "skip"},
            "--update --skip-existing",
            "`update` and `existing='skip'`",
            "--update and --skip-existing",
        ),
        (
            {"format": "bmp", "progressive": True},
            "--format bmp --progressive",
            "`progressive` applies",
            "--progressive applies",
        ),
        (
            {"subsampling": 420},
            "--subsampling 420",
            "`subsampling` does not",
            "--subsampling does not",
        ),
    ],
)
def test_python_is_told_keywords_and_the_command_flags(command, keywords, flags, keyword, flag):
    fill(2)
    if not keywords:
        command("--rotate 90")
    try:
        results = batch.run("in", "out", [batch.Rotate(90)], **keywords)
        told, code = str(results), int(any(result.error for result in results))
    except ValueError as error:
        told, code = str(error), 2
    assert keyword in told and "--" not in told
    files = f"in -o {'other' if keywords else 'out'}"
    assert flag in command(f"--rotate 90 {flags}", files=files, code=code).err


def test_an_option_of_a_step_is_named_in_the_callers_terms(command):
    Image.new("CMYK", (8, 8)).save("in/a.jpg")
    assert ": --linear needs" in command("--blur 1 --linear", code=1).err
    assert batch.run("in", "out", [batch.Blur(1, linear=True)])[0].error.startswith("`linear` need")


def test_a_scripts_own_mistake_is_not_called_our_bug(capsys):
    fill(1)
    code = batch.run_command(argparse.ArgumentParser(), lambda _: {}["gain"], ["in", "-o", "out"])
    assert code == 1 and capsys.readouterr().err.endswith("error: KeyError: 'gain'\n")


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="'jobs'"):
        batch.convert(PNG, jobs=2)
