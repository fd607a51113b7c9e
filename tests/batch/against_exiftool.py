"""The round trips again, as ExifTool reads them. scripts/checks/exiftool.sh runs this."""

import json
import subprocess
from pathlib import Path

import pytest

from imgops import batch
from tests.batch import places, round_trip
from tests.batch.round_trip import PRIVATE
from tests.batch.specimens import camera_tags, exif_block, small_jpeg
from tests.batch.support import photo

# Any one of these tags, with this value, shows that the content is there.
EVIDENCE = {
    "frames": dict.fromkeys(("AnimationFrames", "FrameCount"), 3),
    "gamma": {"Gamma": 1},
    "primaries": {"RedX": 0.68},
    "HDR tag": {"TransferCharacteristics": 16},
    "resolution": {"XResolution": 300, "PixelsPerUnitX": 11811, "PixelsPerMeterX": 11811},
    "EXIF": {"Model": round_trip.MODEL.decode()},
    "copyright": {"Copyright": round_trip.RIGHTS.decode()},
    "XMP": {"Label": "Keeper"},
    "IPTC": {"City": round_trip.CITY.decode()},
    "text": {"Comment": round_trip.COMMENT.decode()},
}


def exiftool(*arguments):
    command = ["exiftool", "-json", "-n", *map(str, arguments)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def sees(content, tags):
    if content == "primaries" and str(tags.get("PrimaryChromaticities")).startswith("0.68"):
        return True
    return any(tags.get(name) == value for name, value in EVIDENCE[content].items())


@pytest.mark.parametrize(("content", "source"), round_trip.ROWS)
def test_exiftool_agrees(content, source):
    cells = round_trip.cells(content, source, round_trip.FORMATS)
    written = [(policy, result) for policy, result in cells if not result.error]
    reports = exiftool(*(result.output for _, result in written))
    for (policy, result), tags in zip(written, reports, strict=True):
        path = result.output
        assert (tags["ImageSize"], tags.get("Warning"), tags.get("Error")) == ("64 64", None, None)
        if content in PRIVATE and policy != "keep":
            assert not sees(content, tags), path
        elif content in round_trip.IN_SRGB:
            has_profile = bool(round_trip.opened(path)[0].info.get("icc_profile"))
            assert ("ProfileDescription" in tags) == has_profile, path
        elif content == "frames" and path.suffix not in (".png", ".gif"):
            continue  # ExifTool does not count theirs
        elif content == "primaries" and source == "tif" and path.suffix != ".tif":
            assert round_trip.is_named(content, result), path  # viewers ignore EXIF's
        elif content in EVIDENCE:
            assert sees(content, tags) == round_trip.holds(content, path), path


@pytest.mark.parametrize("format", ["jpg", "png", "webp", "tif", "heic", "avif"])
@pytest.mark.parametrize("order", "<>")
def test_every_untouched_tag_reads_the_same(command, format, order):
    block = exif_block(camera_tags(order), order, thumbnail=small_jpeg())
    photo((64, 48)).save("in/a.jpg", exif=block)
    command(f"--resize 50% --format {format}")
    groups = ("-IFD0:all", "-ExifIFD:all", "-MakerNotes:all", "-ThumbnailImage")
    before, after = exiftool(*groups, "in/a.jpg", f"out/a.{format}")
    assert before["OwnerName"] == "Ada the owner"
    assert {name for name in before if before[name] != after.get(name)} == {
        "SourceFile",
        "ThumbnailImage",
    }


def assert_copies_have_credits_and_no_place(source):
    jobs = [(format, [batch.Resize("50%")]) for format in round_trip.FORMATS] + [(None, [])]
    results = [batch.run(source, f"{at}", steps, format=f)[0] for at, (f, steps) in enumerate(jobs)]
    outputs = [result.output for result in results]
    for tags in exiftool("-a", "-ee", "-location:all", *outputs):
        assert [name for name, value in tags.items() if value] == ["SourceFile"], tags
    for path, tags in zip(outputs, exiftool("-a", "-u", "-G4", *outputs), strict=True):
        assert not places.traces(str(tags).encode()), path
        has_credits = "Ada Author" in str(tags) and "Ada Rights" in str(tags)
        assert has_credits or path.suffix == ".bmp", path


@pytest.mark.parametrize("way", places.WAYS)
def test_no_copy_has_a_place(way):
    source = Path("in/a." + places.WAYS[way].get("format", "jpg").lower())
    source.write_bytes(places.located(way))
    if way in ("EXIF", "XMP", "IPTC", "Panasonic", "Nikon", "Samsung", "extended XMP"):
        assert len(exiftool("-location:all", source)[0]) > 1
    assert_copies_have_credits_and_no_place(source)


@pytest.mark.parametrize("format", ["jpg", "png", "tif", "webp", "avif", "heic", "gif"])
def test_no_copy_has_a_place_that_exiftool_wrote(format):
    photo((64, 48)).save("in/a.png")
    source = batch.run("in", "tagged", [], format=format)[0].output
    towns = "IPTC:City IPTC:Sub-location IPTC:Province-State IPTC:ContentLocationName XMP:Country"
    towns += " XMP:Location XMP:LocationCreatedCity XMP-xmpDM:ShotLocation XMP-dwc:DCLocality"
    angles = "GPS:GPSLatitude GPS:GPSDestLongitude XMP-exif:GPSLongitude XMP-drone-dji:Latitude"
    tags = [f"-{name}=Timbuktu" for name in towns.split()]
    tags += [f"-{name}=16.5" for name in angles.split()]
    tags += ["-XMP:Creator=Ada Author", "-XMP:Rights=Ada Rights"]
    subprocess.run(["exiftool", "-q", "-overwrite_original", *tags, source], check=True)
    assert len(exiftool("-location:all", source)[0]) > 5
    assert_copies_have_credits_and_no_place(source)
