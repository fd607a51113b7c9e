"""Orientation, colour and metadata under each policy."""

from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, IptcImagePlugin, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from tests.batch import profiles
from tests.batch.support import load, noise, photo, pixels, png_chunk, raw_png, read_png

XMP = b"""<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:e="http://ns.adobe.com/exif/1.0/"
 xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:drone="http://example.org/drone/" e:GPSLatitude="51,30N" tiff:Orientation='6'>
<e:GPSLongitude>0,7W</e:GPSLongitude><drone:Home>51,30N</drone:Home>
<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">Ada's rights</rdf:li></rdf:Alt></dc:rights>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""
COPYRIGHT = "© Ada".encode()
GREEN = (60, 160, 80)
GREEN_IN_SRGB = (0, 161, 73)


def camera_photo(path, orientation=6):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    exif[Base.Copyright] = COPYRIGHT
    exif[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (51.0, 30.0, 0.0)}
    exif[IFD.Exif] = {Base.BodySerialNumber: "SN123", Base.ExifImageWidth: 400}
    image = Image.new("RGB", (400, 300), GREEN)
    image.save(
        path, exif=exif.tobytes(), xmp=XMP, icc_profile=profiles.wide_gamut(), dpi=(300, 300)
    )


def tags_of(path):
    pillow_heif.register_heif_opener()
    with Image.open(path) as image:
        exif = image.getexif()
        return dict(exif), exif.get_ifd(IFD.GPSInfo), exif.get_ifd(IFD.Exif), image.info


def test_a_turned_photo_comes_out_upright_with_no_orientation_left(command):
    camera_photo("in/a.jpg")
    command("--resize 100x")
    assert load("out/a.jpg").size == (100, 133)
    main, _, camera, info = tags_of("out/a.jpg")
    assert Base.Orientation not in main
    assert b"Orientation" not in info["xmp"]
    assert camera[Base.ExifImageWidth] == 100
    assert info["dpi"] == (100, 100)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_at_both_depths(command, orientation):
    samples = noise(5, 7, 3)
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    Image.fromarray(samples).save("in/a.png", exif=exif)
    tag = (Base.Orientation, "H", 1, orientation)
    tifffile.imwrite("in/b.tif", samples.astype(np.uint16), extratags=[tag])
    command("--format png")
    upright = np.asarray(ImageOps.exif_transpose(load("in/a.png")))
    np.testing.assert_array_equal(read_png("out/a.png"), upright)
    np.testing.assert_array_equal(read_png("out/b.png"), upright)


@pytest.mark.parametrize("format", ["jpg", "png", "webp", "tif", "heic"])
def test_metadata_survives_each_format_and_the_way_back(command, format):
    camera_photo("in/a.jpg")
    assert "notice" not in command(f"--format {format} --metadata keep").err
    command("--format jpg --metadata keep", files="out -o back")
    for path in (f"out/a.{format}", "back/a.jpg"):
        main, gps, camera, info = tags_of(path)
        assert main[Base.Copyright].encode("latin-1") == COPYRIGHT
        assert gps[GPS.GPSLatitude] == (51, 30, 0)
        assert camera[Base.BodySerialNumber] == "SN123"
        assert b"GPSLatitude" in info["xmp"]
        assert info["icc_profile"] == load("in/a.jpg").info["icc_profile"]
    assert load("back/a.jpg").size == (300, 400)


@pytest.mark.parametrize("format", ["jpg", "png", "webp", "tif"])
def test_web_keeps_credits_and_colour_and_nothing_private(command, format):
    camera_photo("in/a.jpg")
    command(f"--metadata web --format {format}")
    main, gps, _, info = tags_of(f"out/a.{format}")
    assert not gps
    assert main[Base.Copyright].encode("latin-1") == COPYRIGHT
    assert b"Ada's rights" in info["xmp"]
    assert info["icc_profile"] == load("in/a.jpg").info["icc_profile"]
    assert pixels(f"out/a.{format}")[0, 0].tolist() == pytest.approx(GREEN, abs=6)
    data = Path(f"out/a.{format}").read_bytes()
    assert [word for word in (b"GPS", b"51,30N", b"0,7W", b"SN123") if word in data] == []


@pytest.mark.parametrize("option", ["--metadata none --format png", "--format bmp"])
def test_colours_are_converted_to_srgb_before_the_profile_goes(command, option):
    camera_photo("in/a.jpg")
    command(option)
    (path,) = Path("out").iterdir()
    assert pixels(path)[0, 0].tolist() == pytest.approx(GREEN_IN_SRGB, abs=3)
    assert not {"icc_profile", "exif", "xmp"} & load(path).info.keys()


def test_16_bit_png_keeps_its_metadata_and_converts_at_full_depth(command):
    samples = np.full((4, 4, 3), np.array(GREEN) * 257, np.uint16)
    artist = (Base.Artist, "s", 0, "Ada")
    tifffile.imwrite("in/a.tif", samples, iccprofile=profiles.wide_gamut(), extratags=[artist])
    command("--format png")
    command("--multiply 1", files="out -o again")
    assert tags_of("again/a.png")[0][Base.Artist] == "Ada"
    command("--metadata none", files="again -o bare")
    assert read_png("bare/a.png")[0, 0] / 257 == pytest.approx(GREEN_IN_SRGB, abs=2)


@pytest.mark.parametrize("value", [np.uint8(128), np.uint16(32896)])
def test_a_grey_profile_is_applied_where_the_format_has_no_grey(command, value):
    tifffile.imwrite("in/a.tif", np.full((8, 8), value), iccprofile=profiles.linear_grey())
    command("--format webp --quality 100")
    assert pixels("out/a.webp")[0, 0].tolist() == pytest.approx([188] * 3, abs=1)
    assert "icc_profile" not in load("out/a.webp").info


def test_cmyk_goes_through_its_profile_unless_the_format_holds_it(command):
    Image.new("CMYK", (8, 8), (255, 0, 0, 0)).save("in/a.jpg", icc_profile=profiles.grey_press())
    command("--median 3 --format png")
    assert pixels("out/a.png")[0, 0].tolist() == pytest.approx([119] * 3, abs=2)  # not cyan
    assert "icc_profile" not in load("out/a.png").info
    command("--median 3")
    assert load("out/a.jpg").getpixel((0, 0)) == (255, 0, 0, 0)
    assert load("out/a.jpg").info["icc_profile"] == profiles.grey_press()


def test_a_profile_for_another_colour_space_is_dropped_with_a_notice(command):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.new("L", (8, 8), 90).save("in/a.png", icc_profile=srgb)
    assert "profile dropped" in command("--metadata none").err
    assert (pixels("out/a.png") == 90).all()


def test_a_camera_mpo_gives_its_first_picture_as_a_jpeg(command):
    first, second = Image.new("RGB", (32, 32), "red"), Image.new("RGB", (16, 16), "blue")
    first.save("in/a.jpg", "MPO", save_all=True, append_images=[second])
    assert "only the first picture" in command("--median 3").err
    assert load("out/a.jpg").format == "JPEG"
    assert pixels("out/a.jpg")[0, 0].tolist() == pytest.approx((255, 0, 0), abs=2)


def test_iptc_and_comments_are_kept_and_web_takes_only_the_credit(command):
    records = b"\x1c\x02\x74\0\x03Ada" + b"\x1c\x02\x5a\0\x06London"
    body = b"Photoshop 3.0\x008BIM\4\4\0\0" + len(records).to_bytes(4) + records + b"\0"
    segment = b"\xff\xed" + (len(body) + 2).to_bytes(2) + body
    photo((16, 16)).save("in/a.jpg", extra=segment, comment=b"caf\xe9")
    command("--median 3 --metadata keep")
    with Image.open("out/a.jpg") as image:
        assert IptcImagePlugin.getiptcinfo(image) == {(2, 116): b"Ada", (2, 90): b"London"}
        assert image.info["comment"] == b"caf\xe9"
    assert "IPTC not kept in WebP" in command("--format webp").err
    command("--metadata web --overwrite")
    assert tags_of("out/a.jpg")[0] == {Base.Copyright: "Ada"}
    assert b"London" not in Path("out/a.jpg").read_bytes()


def test_png_text_and_gamma_are_kept(command):
    info = PngImagePlugin.PngInfo()
    info.add_text("Title", "Żółć")
    info.add(b"gAMA", (100000).to_bytes(4))
    photo((8, 8)).save("in/a.png", pnginfo=info)
    command("--median 3")
    assert load("out/a.png").info == {"Title": "Żółć", "gamma": 1.0}
    assert "gamma not kept" in command("--format jpeg").err


def test_damaged_metadata_costs_a_notice_and_not_the_picture(command):
    bad_exif = png_chunk(b"eXIf", b"nonsense")
    Path("in/a.png").write_bytes(raw_png((1, 1), 8, 0, [b"\7"], bad_exif))
    photo((8, 8)).save("in/b.jpg", xmp=XMP[:400])
    errors = command("--median 3").err
    assert "a.png: damaged EXIF dropped" in errors
    assert "b.jpg: XMP dropped" in errors
    assert pixels("out/a.png").tolist() == [[7]]


def test_metadata_too_long_for_jpeg_is_named(command):
    photo((8, 8)).save("in/a.webp", xmp=b"<x>" + b" " * 70000 + b"</x>")
    assert "XMP not kept" in command("--format jpeg").err


def test_credits_move_to_exif_where_text_cannot_go(command):
    text = PngImagePlugin.PngInfo()
    text.add_text("Copyright", "CC0")
    photo((8, 8)).save("in/a.png", pnginfo=text)
    command("--format webp")
    assert load("out/a.webp").getexif()[Base.Copyright] == "CC0"


@pytest.mark.parametrize("format", ["webp", "gif"])
def test_a_lost_resolution_is_named(command, format):
    photo((8, 8)).save("in/a.png", dpi=(300, 300))
    assert "resolution not kept" in command(f"--format {format}").err
