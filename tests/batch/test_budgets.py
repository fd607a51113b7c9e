"""--max-bytes, a quality for each format, and convert_all."""

import io
from pathlib import Path

import pytest
from PIL import Image

from imgops import batch
from imgops.batch._formats import named
from tests.batch.support import HAS_AVIF, needs_avif, noise, photo


def encoded(picture, format="PNG", **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


@pytest.fixture
def calls(monkeypatch):
    """The decodes of PNG, and the quality of each encode."""
    made = {"decodes": 0, "qualities": []}
    reader = named("png").codec().Reader
    load = reader.load

    def counted(self, notify):
        made["decodes"] += 1
        return load(self, notify)

    monkeypatch.setattr(reader, "load", counted)
    for name in ["jpeg", "webp", "heic"] + ["avif"] * HAS_AVIF:
        codec = named(name).codec()

        def noted(file, document, writing, write=codec.write):
            made["qualities"].append(writing.quality)
            write(file, document, writing)

        monkeypatch.setattr(codec, "write", noted)
    return made


@pytest.mark.parametrize("quality", [3, 22, 47, 71])
@pytest.mark.parametrize("format", ["jpeg", "webp", pytest.param("avif", marks=needs_avif), "heic"])
def test_nearly_the_best_quality_in_five_encodes(calls, format, quality):
    upload = encoded(photo((240, 160)))
    budget = len(batch.convert(upload, format=format, quality=quality).data)
    calls.update(decodes=0, qualities=[])
    result = batch.convert(upload, format=format, max_bytes=budget)
    assert 0.9 * budget <= len(result.data) <= budget
    assert calls["decodes"] == 1 and len(calls["qualities"]) <= 5
    assert max(filter(None, calls["qualities"])) < named(format).quality


def test_a_file_that_fits_is_encoded_once(calls):
    upload = encoded(photo((240, 160)))
    result = batch.convert(upload, format="jpeg", quality=60, max_bytes="1M")
    assert calls["qualities"] == [60] and result == batch.convert(upload, format="jpeg", quality=60)


@pytest.mark.parametrize(
    ("format", "options"), [("JPEG", {"quality": 99}), ("WEBP", {"lossless": True})]
)
def test_a_source_that_would_be_copied_is_encoded_to_fit(format, options):
    upload = encoded(photo(), format, **options)
    assert 25_000 < len(batch.convert(upload, max_bytes="30k").data) <= 30_000


def test_whatever_can_fit_does():
    for picture in (Image.fromarray(noise(200, 200, 3)), Image.linear_gradient("L")):
        least = batch.convert(upload := encoded(picture), format="jpeg", quality=1).data
        assert len(batch.convert(upload, format="jpeg", max_bytes=len(least)).data) <= len(least)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--format jpeg", "of the lowest quality"),
        ("--format webp --lossless", "no quality to lower"),
        ("", "no quality to lower"),
    ],
)
def test_a_budget_that_nothing_meets(command, arguments, message):
    photo().save("in/a.png")
    error = command(f"--max-bytes 0.5k {arguments}", code=1).err
    assert message in error and "--max-bytes allows 500" in error
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"--max-bytes={size}" for size in ("0", "-5", "big", "1e3", "0.1")),
        *(f"--quality {each}" for each in ("png=80", "webp=0", "webp", "webp=80,55", "a=1=2")),
    ],
)
def test_wrong_values(command, arguments):
    assert arguments.split()[0].partition("=")[0] in command(arguments, code=2).err


def test_each_format_has_its_own_quality(command):
    Path("in/a.png").write_bytes(upload := encoded(photo((240, 160))))
    command("--format webp,jpeg,heic --quality jpg=30,webp=60")
    for suffix, quality in {"jpg": 30, "webp": 60, "heic": None}.items():
        expected = batch.convert(upload, format=suffix, quality=quality).data
        assert Path(f"out/a.{suffix}").read_bytes() == expected


def test_convert_all_decodes_once(calls):
    upload, later = encoded(photo((240, 160))), batch.Sharpen(0.6)
    made = batch.convert_all(upload, [batch.Widths([999, 60]), later], format=["webp", "jpeg"])
    assert calls["decodes"] == 1
    assert made == [
        batch.convert(upload, [batch.Resize(f"{width}x"), later], format=format)
        for width in (60, 240)
        for format in ("webp", "jpeg")
    ]
    with pytest.raises(batch.DamagedError):
        batch.convert_all(upload[:99], [batch.Widths([60])])
