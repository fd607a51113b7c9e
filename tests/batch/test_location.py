"""A copy does not say where the picture was taken."""

from pathlib import Path

import pytest
from PIL.ExifTags import GPS

from imgops import batch
from tests.batch import places
from tests.batch.specimens import GPS_IFD, camera_tags, encoded, exif_block, read_tags, xmp
from tests.batch.support import HAS_AVIF, load, photo

FORMATS = ["jpg", "png", "tif", "webp", "heic", "gif"]
FORMATS += ["avif"] * HAS_AVIF
LEFT_OUT = "the location was left out; `metadata='keep'` keeps it"


@pytest.mark.parametrize("way", places.WAYS)
def test_a_copy_has_its_credits_and_no_place(way):
    source = places.located(way)
    for format, steps in [(None, []), *((format, [batch.Resize("50%")]) for format in FORMATS)]:
        data = batch.convert(source, steps, format=format).data
        assert places.traces(data) == [], format
        assert b"Ada Author" in data, format
        assert b"Ada Rights" in data, format


@pytest.mark.parametrize("way", sorted(places.WAYS.keys() - {"Photoshop"}))
def test_keep_keeps_the_place_and_the_default_says_so(way):
    source = places.located(way)
    assert places.traces(batch.convert(source, metadata="keep").data)
    assert batch.convert(source).notices.count(LEFT_OUT) == (way != "EXIF with no pointer")


@pytest.mark.parametrize("format", FORMATS[:5] + FORMATS[6:])
def test_a_place_goes_from_every_kind_of_source(format):
    both = encoded(photo((64, 48)), "JPEG", exif=places.WITH_GPS, xmp=places.PACKET)
    source = batch.convert(both, format=format, metadata="keep").data
    assert len(places.traces(source)) == 3
    assert places.traces(batch.convert(source).data) == []


def test_a_file_in_place_keeps_its_place_and_the_command_names_its_flag(command):
    Path("in/a.jpg").write_bytes(places.located("EXIF"))
    assert "notice" not in command("--resize 50%", files="in --in-place").err
    assert places.LATITUDE in Path("in/a.jpg").read_bytes()
    assert "--metadata keep" in command("--resize 50%").err
    assert read_tags(load("out/a.jpg").info["exif"])["note"][9][1] == b"Ada the owner\0"


def test_the_rest_of_a_maker_note_stays():
    assert b"LUMIX G 20" in batch.convert(places.located("Panasonic")).data


def test_what_only_resembles_a_place_stays_without_a_word():
    names = "exif:ISOSpeedLatitudeyyy xmp:WebStatement xmp:Opacity xmp:CiAdrCity xmp:LicensorCity"
    packet = xmp(" ".join(f'{name}="1"' for name in names.split()))
    no_fix = exif_block(camera_tags() | {GPS_IFD: {GPS.GPSVersionID: (1, b"\2\3\0\0")}})
    for options in ({"exif": no_fix}, places.panasonic(b"---")):
        result = batch.convert(encoded(photo((8, 8)), "JPEG", xmp=packet, **options))
        assert (result.notices, packet in result.data) == ((), True)
