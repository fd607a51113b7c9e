"""What the libraries would get wrong if they were left to themselves."""

import io
import struct
from pathlib import Path
from xml.etree import ElementTree

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image, JpegImagePlugin

from imgops import batch
from tests.batch import profiles
from tests.batch.specimens import camera_tags, encoded, exif_block, samsung_trailer, xmp
from tests.batch.support import ROOT, frames, needs_avif, noise, photo, png_chunk, raw_png

FLIP = [batch.Flip("vertical")]


def opened(data):
    return Image.open(io.BytesIO(data))


def moving(images, format, **options):
    return encoded(images[0], format, save_all=True, append_images=images[1:], **options)


def heic(mode, samples, **options):
    container = pillow_heif.from_bytes(mode, samples.shape[1::-1], samples.tobytes())
    container.save(file := io.BytesIO(), **options)
    return file.getvalue()


def samples_of(data):
    return imagecodecs.png_decode(batch.convert(data, format="png").data)


@needs_avif
@pytest.mark.parametrize(
    "shape", [(40, 50), (40, 50, 3), (40, 50, 4), (2, 40, 50, 3), (9, 4200, 3)]
)
@pytest.mark.parametrize("bits", [8, 10, 12])
def test_a_lossless_avif_stays_lossless(shape, bits):
    samples = noise(*shape) if bits == 8 else noise(*shape, dtype=np.uint16) >> 16 - bits
    source = bytes(imagecodecs.avif_encode(samples, 100, bitspersample=bits))
    result = batch.convert(source, FLIP)
    assert (result.notices, b"moov" in result.data) == ((), len(shape) == 4)
    expected = np.flip(samples, int(len(shape) == 4))
    np.testing.assert_array_equal(imagecodecs.avif_decode(result.data), expected)


@needs_avif
@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("size", [(64, 48), (1100, 600)])
@pytest.mark.parametrize("quality", [95, 100])
def test_only_an_avif_without_a_quantiser_counts_as_lossless(count, size, quality):
    images = [photo(size).rotate(turn) for turn in range(count)]
    result = batch.convert(moving(images, "AVIF", quality=quality, speed=10), [batch.Resize("32x")])
    matrix = result.data[result.data.index(b"nclx") + 9]
    assert (matrix == 0) == (quality == 100 and count == 1)


@needs_avif
@pytest.mark.parametrize("count", [1, 3])
def test_a_deep_avif_has_its_metadata(count):
    blocks = {"exif": exif_block(camera_tags()), "xmp": xmp(), "icc_profile": profiles.wide_gamut()}
    source = moving([photo((32, 32)).rotate(turn) for turn in range(count)], "WEBP", **blocks)
    result = batch.convert(source, [lambda image: np.uint16(257) * image], format="avif")
    assert imagecodecs.avif_decode(result.data).dtype == np.uint16
    assert {
        key: opened(result.data).info[key] for key in ("xmp", "icc_profile")
    }.items() < blocks.items()
    assert opened(result.data).getexif()[0x010F] == "Canon"
    assert result.notices == ("reduced to 12 bits for AVIF",)


@needs_avif
@pytest.mark.parametrize("plays", [0, 1, 3])
def test_an_avif_keeps_its_plays_and_delays(plays):
    images = [photo((32, 32)).rotate(turn) for turn in (0, 30)]
    avif = batch.convert(moving(images, "PNG", loop=plays, duration=[30, 70]), format="avif")
    assert (avif.notices, frames(io.BytesIO(avif.data))[1]) == ((), [30, 70])
    Path("in/a.avifs").write_bytes(avif.data)
    assert frames(batch.run("in", "out", [], format="png")[0].output)[1:] == ([30, 70], plays)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "RGB;16"])
@pytest.mark.parametrize("quality", [-1, 95])
def test_only_a_lossless_heic_is_written_without_loss(mode, quality):
    samples = noise(64, 64, len(mode.split(";")[0]), dtype=np.uint16 if ";" in mode else np.uint8)
    source = heic(mode, samples, quality=quality)
    result = samples_of(batch.convert(source, FLIP).data)
    assert np.array_equal(result, samples_of(source)[::-1]) == (quality < 0)


def test_a_grey_heic_of_narrow_range_reaches_black_and_white():
    samples = np.tile(np.uint8([16, 126, 235, 240]), (64, 16))
    source = heic("L", samples, quality=-1, full_range_flag=0, matrix_coefficients=6)
    assert samples_of(source)[0, :4].tolist() == [0, 128, 255, 255]


def test_a_heic_s_xmp_need_not_be_its_first_item():
    kinds = {"text/plain": b"hello", "application/rdf+xml": xmp()}
    items = [{"type": "mime", "content_type": kind, "data": data} for kind, data in kinds.items()]
    result = batch.convert(heic("L", noise(64, 64), metadata=items), format="webp")
    assert xmp() in result.data
    assert result.notices == ("HEIC item text/plain not kept in WebP",)


def test_a_heic_s_hdr_tag_is_found_beside_its_profile():
    data = heic("RGB", noise(64, 64, 3), icc_profile=profiles.wide_gamut() + bytes(19))
    start = data.index(b"colrprof") - 4
    end = start + int.from_bytes(data[start : start + 4])
    # The tag takes the place of the pixi box, and the room of the profile's padding.
    pixi = data.index(b"pixi") - 4
    tag = struct.pack(">I8s3HB", 35, b"colrnclx", 9, 18, 6, 128) + bytes(16)
    shorter = (end - start - 19).to_bytes(4) + data[start + 4 : end - 19]
    source = data[:start] + shorter + data[end:pixi] + tag + data[pixi + 16 :]
    assert b"cICP\x09\x12" in batch.convert(source, format="png").data


@pytest.mark.parametrize("size", [(4400, 9), (20, 4400)])
def test_a_long_thin_heic_is_written(size):
    data = batch.convert(encoded(photo(size), "BMP"), format="heic").data
    assert pillow_heif.open_heif(data).size == size


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
def test_a_jpeg_may_lack_its_end_marker_but_not_its_end(options):
    data = encoded(photo((64, 48)), "JPEG", **options)
    for tail in (b"", bytes(500), samsung_trailer(b"Panorama\xff\xc4")):
        assert batch.convert(data[:-2] + tail).data == batch.convert(data).data
    for cut in range(data.index(b"\xff\xda"), len(data) - 4):
        with pytest.raises(batch.DamagedError):
            batch.convert(data[:cut] + bytes(cut % 2 * 500), [batch.Resize("4x")])


def error_of_reduced_decode(samples, times):
    data = encoded(Image.fromarray(samples), "JPEG", quality=90)
    steps = [batch.Resize(f"{samples.shape[1] // times}x")]
    fast, full = (
        batch.convert(data, steps, format="bmp", full_decode=f).data for f in (False, True)
    )
    return np.mean((np.asarray(opened(fast), float) - np.asarray(opened(full))) ** 2)


def bars(shape, period, angle):
    down, across = np.indices(shape)
    return np.uint8(255) * ((across * np.cos(angle) + down * np.sin(angle)) % period < period / 2)


@pytest.mark.parametrize("period", [3.8, 4.11, 7, 7.7, 7.91, 8.3, 8.7, 9, 9.5, 11, 22])
@pytest.mark.parametrize("angle", [0, 0.1, np.pi / 2, -np.pi / 4])
def test_bars_stay_within_40_db_of_a_full_decode(period, angle):
    assert error_of_reduced_decode(bars((960, 1280), period, angle), 16) < 255**2 / 10**4


@pytest.mark.parametrize(("period", "angle"), [(7, 0), (8.7, 0.1), (9, np.pi / 2)])
def test_bars_over_a_part_of_a_photo_do_too(period, angle):
    samples = np.array(photo((3200, 2400)).convert("L"))
    samples[600:1900, 900:2300] = bars((1300, 1400), period, angle)
    assert error_of_reduced_decode(samples, 16) < 255**2 / 10**4


@pytest.mark.parametrize("name", ["astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg"])
def test_a_photo_with_grain_is_still_decoded_at_reduced_size(name):
    with Image.open(ROOT / "data" / name) as image:
        large = np.asarray(image.convert("RGB").resize((2400, 1800)))
    grainy = (large + (noise(1800, 2400, 1) % 13 - np.int16(6))).clip(0, 255).astype(np.uint8)
    assert 0 < error_of_reduced_decode(grainy, 16) < 255**2 / 10**4


def test_no_ink_of_a_cmyk_jpeg_is_subsampled():
    source = encoded(photo((32, 32)).convert("CMYK"), "JPEG")
    layers = opened(batch.convert(source, FLIP, quality=60).data).layer
    assert {layer[1:3] for layer in layers} == {(1, 1)}


@pytest.mark.parametrize("policy", ["web", "none"])
@pytest.mark.parametrize("profile", [b"", profiles.grey_press()], ids=["bare", "profile"])
def test_cmyk_becomes_srgb_for_the_web(policy, profile):
    source = encoded(Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG", icc_profile=profile)
    result = opened(batch.convert(source, metadata=policy).data)
    assert "icc_profile" not in result.info
    assert result.getpixel((0, 0)) == pytest.approx((119,) * 3 if profile else (0, 255, 255), abs=3)


@pytest.mark.parametrize(
    ("luma", "chroma", "kept"), [(0x12, 0x12, 0), (0x22, 0x12, 1), (0x12, 0x11, 0)]
)
def test_chroma_is_judged_by_the_ratio_of_its_factors(luma, chroma, kept):
    data = bytearray(encoded(Image.new("RGB", (64, 64), (128,) * 3), "JPEG"))
    frame, scan = data.index(b"\xff\xc0"), data.index(b"\xff\xda") + 14
    data[frame + 5 : frame + 9], data[frame + 11 : frame + 18 : 3] = (
        b"\0\x08" * 2,
        [luma, chroma, chroma],
    )
    bits = "001010" * ((luma >> 4) * (luma & 15)) + "0000" * 2 * (chroma & 15)  # empty blocks
    source = data[:scan] + int(bits.ljust(48, "0"), 2).to_bytes(6) + b"\xff\xd9"
    result = batch.convert(source, FLIP, quality=70)
    assert JpegImagePlugin.get_sampling(opened(result.data)) == kept


@pytest.mark.parametrize(("steps", "coding"), [([], b"VP8L"), ([batch.Resize("50%")], b"VP8 ")])
def test_a_palette_photo_is_lossless_webp_only_while_it_has_few_colours(steps, coding):
    source = encoded(photo((96, 64)).quantize(), "PNG")
    assert batch.convert(source, steps, format="webp").data[12:16] == coding
    assert (
        batch.convert(encoded(photo((96, 64)), "WEBP", lossless=True), steps).data[12:16] == b"VP8L"
    )


def test_a_slow_fade_reaches_every_frame_of_a_lossy_webp():
    samples = np.full((12, 33, 47, 4), 255, np.uint8)
    samples[..., :3] = 90 + 2 * np.arange(12).reshape(-1, 1, 1, 1)
    samples[:, :5], samples[:, :, :3] = 0, 0
    source = moving([*map(Image.fromarray, samples)], "PNG", duration=1000 / 60)
    shown, delays, _ = frames(io.BytesIO(batch.convert(source, format="webp").data))
    np.testing.assert_array_equal(np.array(shown)[..., 3], samples[..., 3])
    assert [frame[20, 30, 1] for frame in shown] == pytest.approx(samples[:, 20, 30, 1], abs=2)
    assert sum(delays) == pytest.approx(sum(frames(io.BytesIO(source))[1]), abs=1)


def test_the_alpha_flag_covers_the_patches_of_an_opaque_webp():
    samples = np.stack([noise(48, 48, 3)] * 2)
    samples[1, ::47, ::47] = 0
    data = batch.convert(
        moving([*map(Image.fromarray, samples)], "PNG"), format="webp", lossless=True
    ).data
    assert data[20] & 0x10
    assert batch.convert(data).data == data


@pytest.mark.parametrize("format", ["png", "webp"])
def test_merged_frames_last_as_long_as_a_browser_showed_them(format):
    images = [Image.new("L", (4, 4), level) for level in (1, 2, 99)]
    source = moving(images, "GIF", duration=10)
    result = batch.convert(source, [lambda image: image.point(lambda v: v // 9)], format=format)
    assert frames(io.BytesIO(result.data))[1] == [200, 10]


def test_each_scene_of_a_gif_gets_the_colours_that_it_needs():
    ramp = np.indices((64, 64)).transpose(1, 2, 0)
    tints = noise(16, 3) // 2
    scenes = [Image.fromarray((ramp[..., [0, 1, 0]] * 2 + tint).astype(np.uint8)) for tint in tints]
    source = moving([scene.quantize() for scene in scenes], "GIF")
    gif, png = (batch.convert(source, [batch.Resize("75%")], format=f).data for f in ("gif", "png"))
    error = np.array(frames(io.BytesIO(gif))[0], float) - frames(io.BytesIO(png))[0]
    assert (error[..., :3] ** 2).mean(axis=(1, 2, 3)).max() < 16


def bmp(bits, rows, table=b"", masks=b""):
    head = struct.pack("<IiiHH16xI4x", 108 if masks else 40, 2, 1, 1, bits, len(table) // 4)
    head += masks and (masks + b"BGRs").ljust(68, b"\0")
    return b"BM" + struct.pack("<8xI", 14 + len(head + table)) + head + table + rows


@pytest.mark.parametrize(
    ("bits", "greys", "row"),
    [(8, [0, 255], b"\1\0"), (4, [0, 255], b"\x10"), (4, range(16), b"\x10")],
)
def test_a_bmp_with_a_short_grey_palette(bits, greys, row):
    source = bmp(bits, row.ljust(4, b"\0"), bytes(grey for grey in greys for _ in "bgrx"))
    assert samples_of(source)[0, :, 0].tolist() == [greys[1], 0]


@pytest.mark.parametrize(("alpha", "expected"), [(200, [3, 2, 1, 200]), (0, [3, 2, 1])])
def test_a_bmp_s_alpha_mask_counts_without_bit_fields(alpha, expected):
    masks = struct.pack("<4I", 0xFF << 16, 0xFF << 8, 0xFF, 0xFF << 24)
    assert samples_of(bmp(32, bytes([1, 2, 3, alpha] * 2), masks=masks))[0, 0].tolist() == expected


def test_a_png_without_its_animation_control_is_a_still():
    data = moving([Image.new("L", (4, 4), level) for level in (7, 9)], "PNG")
    start = data.index(b"acTL") - 4
    result = batch.convert(data[:start] + data[start + 20 :])
    assert (b"fcTL" in result.data, opened(result.data).getpixel((0, 0))) == (False, 7)
    assert "frames that no viewer shows" in result.notices[0]


def test_a_png_s_tag_overrules_its_profile():
    data = encoded(
        Image.new("RGB", (4, 4), (200, 80, 60)), "PNG", icc_profile=profiles.wide_gamut()
    )
    for primaries, shown in {1: (200, 80, 60), 12: (216, 69, 50)}.items():
        source = data[:33] + png_chunk(b"cICP", bytes([primaries, 13, 0, 1])) + data[33:]
        result = batch.convert(source, format="bmp")
        assert opened(result.data).getpixel((0, 0)) == pytest.approx(shown, abs=2)


def test_a_deep_png_of_one_column_is_written():
    source = imagecodecs.png_encode(samples := noise(1, 5, dtype=np.uint16))
    assert samples_of(batch.convert(source, [batch.Rotate(90)]).data).tolist() == samples.T.tolist()


def test_edited_xmp_keeps_its_white_space():
    packet = xmp('tiff:Orientation="1" xmp:A="a&#xA;&#x9;&quot;&amp;"', "<xmp:B>&#xD;&lt;</xmp:B>")
    result = opened(batch.convert(encoded(photo((8, 8)), "JPEG", xmp=packet)).data)
    description = ElementTree.fromstring(result.info["xmp"])[0][0]
    assert ('a\n\t"&' in description.attrib.values(), description[0].text) == (True, "\r<")


@pytest.mark.parametrize("format", ["bmp", "jpeg"])
@pytest.mark.parametrize("background", ["white", "red"])
@pytest.mark.parametrize(("mode", "clear"), [("RGB", (0, 0, 0)), ("L", 0), ("P", 0), ("1", 0)])
def test_a_clear_colour_or_index_is_flattened(mode, clear, background, format):
    Image.new(mode, (16, 8)).save(file := io.BytesIO(), "PNG", transparency=clear)
    data = batch.convert(file.getvalue(), format=format, background=background).data
    found = np.asarray(Image.open(io.BytesIO(data)).convert("RGB"), int)
    assert np.abs(found - Image.new("RGB", (16, 8), background)).max() <= (format == "jpeg")


@pytest.mark.parametrize("lost", [1, 4])
def test_only_a_deep_png_needs_the_checksum_of_its_stream(lost):
    def without_checksum(depth):
        whole = raw_png((16 // depth, 1), depth, 0, [b"ab"])
        return whole[:33] + png_chunk(b"IDAT", whole[41 : -16 - lost]) + whole[-12:]

    assert batch.convert(without_checksum(8), format="tiff").width == 2
    with pytest.raises(batch.DamagedError, match="checksum"):
        batch.convert(without_checksum(16), format="tiff")
