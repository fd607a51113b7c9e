"""Jobs that change only metadata copy the coded picture."""

from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms, JpegImagePlugin

from imgops import batch
from tests.batch import profiles
from tests.batch.specimens import (
    SHORT,
    camera_tags,
    encoded,
    exif_block,
    segment,
    small_jpeg,
    xmp,
)
from tests.batch.support import frames, load, noise, photo, pixels, png_chunk, raw_png

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
METADATA = {"exif": exif_block(camera_tags()), "xmp": xmp(), "icc_profile": SRGB}


@pytest.mark.parametrize("policy", ["web", "none"])
@pytest.mark.parametrize(
    ("suffix", "mode", "options"),
    [
        ("jpg", "RGB", {"quality": 98}),
        ("jpg", "RGB", {"progressive": True, "subsampling": "4:2:2"}),
        ("jpg", "RGB", {"keep_rgb": True}),
        ("png", "RGBA", {"compress_level": 1}),
        ("webp", "RGBA", {"quality": 70}),
    ],
)
def test_the_coded_picture_is_copied(command, policy, suffix, mode, options):
    path = Path(f"in/a.{suffix}")
    photo((96, 64)).convert(mode).save(path, **METADATA | options)
    data, before = path.read_bytes(), pixels(path)
    assert "notice" not in command(f"--metadata {policy}", files="in --in-place").err
    np.testing.assert_array_equal(pixels(path), before)
    coded = data[: data.find(b"EXIF") if suffix == "webp" else None][-400:-20]
    assert coded in path.read_bytes()
    assert b"Canon" not in path.read_bytes()
    assert ("© Ada".encode() in path.read_bytes()) == (policy == "web")


@pytest.mark.parametrize("suffix", ["png", "webp", "gif"])
def test_an_animation_is_copied_too(command, suffix):
    first, *rest = (photo((40, 30)).rotate(turn) for turn in (0, 30, 60))
    options = {"exif": METADATA["exif"], "comment": "Canon", "duration": [30, 70, 50], "loop": 3}
    first.save(f"in/a.{suffix}", save_all=True, append_images=rest, **options)
    command("--metadata none")
    np.testing.assert_equal(frames(f"out/a.{suffix}"), frames(f"in/a.{suffix}"))
    assert b"Canon" not in Path(f"out/a.{suffix}").read_bytes()


@pytest.mark.parametrize(
    "options",
    [{"exif": exif_block({0x0112: (SHORT, b"\6\0")})}, {"icc_profile": profiles.wide_gamut()}],
    ids=["turned", "converted"],
)
def test_a_jpeg_that_must_change_keeps_its_tables_and_says_so(command, options):
    photo((96, 64)).save("in/a.jpg", quality=98, subsampling="4:4:4", **options)
    assert "re-encoded" in command("--metadata none").err
    before, after = load("in/a.jpg"), load("out/a.jpg")
    assert after.quantization == before.quantization
    assert JpegImagePlugin.get_sampling(after) == 0


def test_a_quality_alone_re_encodes(command):
    photo((96, 64)).save("in/a.jpg", quality=98)
    command("--quality 70")
    photo((96, 64)).save("q70.jpg", quality=70)
    assert load("out/a.jpg").quantization == load("q70.jpg").quantization


def test_a_resize_with_nothing_to_do_loses_nothing(command):
    photo((96, 64)).save("in/a.jpg", quality=98)
    command("--resize 200x200")
    np.testing.assert_array_equal(pixels("out/a.jpg"), pixels("in/a.jpg"))


def test_a_step_that_alters_its_input_is_not_taken_for_no_change():
    photo((8, 8)).save("in/a.png")
    batch.run("in", "out", [lambda image: image.paste("red", (0, 0, 8, 8)) or image])
    assert (pixels("out/a.png") == (255, 0, 0)).all()


def test_unknown_blocks_stay_with_the_old_pixels_and_are_named_otherwise(command):
    Path("in/a.png").write_bytes(raw_png((1, 1), 8, 0, [b"\7"], png_chunk(b"prVt", b"secret")))
    photo((8, 8)).save("in/b.jpg", extra=segment(0xE5, b"secret"))
    assert [result.notices for result in batch.run("in", "same", [])] == [(), ()]
    errors = command("--multiply 0").err
    assert "PNG chunk prVt not kept" in errors
    assert "JPEG segment APP5 not kept" in errors
    command("--metadata web", files="in -o web")
    for folder, is_kept in {"same": True, "out": False, "web": False}.items():
        assert [b"secret" in path.read_bytes() for path in Path(folder).iterdir()] == [is_kept] * 2


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "gif"])
def test_data_after_the_picture_is_named(command, suffix):
    photo((8, 8)).save(path := Path(f"in/a.{suffix}"))
    path.write_bytes(path.read_bytes() + b"PK\3\4 an archive")
    assert "data after the end of the picture not kept" in command("--metadata web").err


def test_a_stereo_pair_is_not_halved_in_place(command):
    left, right = (Image.fromarray(noise(8, 8, 3, seed=seed)) for seed in (0, 1))
    data = encoded(left, "MPO", save_all=True, append_images=[right])
    entry = data.index(b"\0\0\3\0", data.index(b"MPF\0") + 50)
    Path("in/a.jpg").write_bytes(pair := data[:entry] + b"\2\0\2\0" + data[entry + 4 :])
    assert "left untouched" in command("--median 3", files="in --in-place", code=1).err
    assert Path("in/a.jpg").read_bytes() == pair
    assert "not its other views" in command("--median 3").err


def test_a_deep_png_is_copied_and_previews_go(command):
    coded = bytes(imagecodecs.png_encode(noise(9, 9, 3, dtype=np.uint16), level=0))
    block = exif_block(camera_tags(), thumbnail=small_jpeg())
    Path("in/a.png").write_bytes(coded[:33] + png_chunk(b"eXIf", block[6:]) + coded[33:])
    command("--format png")
    assert Path("out/a.png").read_bytes().endswith(coded[33:])
    assert small_jpeg()[-100:] not in Path("out/a.png").read_bytes()
