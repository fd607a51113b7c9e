"""A GeoTIFF's pixels stay where they are on the map."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

KEYS = (1, 1, 0, 2, 1025, 0, 1, 1, 3072, 0, 1, 32633)
PLACES = {
    "scale": {33550: (30, 20, 0), 33922: (2, 1, 0, 5060, 8980, 0)},
    "matrix": {34264: (30, 4, 0, 5000, 3, -20, 0, 9000, *[0] * 7, 1)},
    "control points": {
        33922: (0, 0, 0, 5000, 9000, 0, 9, 0, 0, 5270, 9010, 0, 0, 5, 0, 5001, 8900, 0)
    },
}


def write(samples, place, is_point=False, more=(), **options):
    keys = (*KEYS[:7], 1 + is_point, *KEYS[8:])
    tags = [(tag, "d", len(values), values) for tag, values in place.items()]
    tags += [(34735, "H", len(keys), keys), (42113, "s", 0, "-9999"), *more]
    options |= {"photometric": "minisblack", "metadata": None, "extratags": tags}
    tifffile.imwrite("in/a.tif", samples, **options)


def centres(place, shape, is_point):
    """Return the easting and northing of each pixel's centre, as two bands."""
    if 34264 in place:
        matrix = np.reshape(place[34264], (4, 4))[:2, [0, 1, 3]]
    elif 33550 in place:
        (across, down, _), (i, j, _, x, y, _) = place[33550], place[33922]
        matrix = np.array([[across, 0, x - i * across], [0, -down, y + j * down]])
    else:
        points = np.reshape(place[33922], (3, 6))
        matrix = np.linalg.solve(np.c_[points[:, :2], np.ones(3)], points[:, 3:5]).T
    rows, columns = np.indices(shape) + (0 if is_point else 0.5)
    return np.dstack([columns, rows, np.ones(shape)]) @ matrix.T


@pytest.mark.parametrize(
    "steps",
    [
        "--median 1",
        "--crop 9x7+3+2 --bin 2",
        "--resize 8x3! --filter box",
        "--rotate 90 --crop 6x8+1+3 --bin 2",
        "--flip vertical",
        "--flip horizontal --rotate 270",
        "--rotate 180",
    ],
)
@pytest.mark.parametrize("is_point", [False, True])
@pytest.mark.parametrize("kind", PLACES)
def test_each_pixel_stays_at_its_coordinates(command, kind, is_point, steps, rng):
    samples = centres(PLACES[kind], (12, 16), is_point)
    write(samples, PLACES[kind], is_point, planarconfig="contig", byteorder=rng.choice(["<", ">"]))
    assert "notice" not in command(steps).err
    with tifffile.TiffFile("out/a.tif") as tiff:
        tags, found = {tag.code: tag.value for tag in tiff.pages.first.tags}, tiff.asarray()
    np.testing.assert_allclose(found, centres(tags, found.shape[:2], is_point), atol=0.01)
    assert (tags[34735][8:], tags[42113]) == (KEYS[8:], "-9999")
    assert not {33550, 34264} <= tags.keys()


@pytest.mark.parametrize("policy", ["safe", "keep", "web", "none"])
def test_the_place_goes_with_other_metadata_but_the_no_data_value_stays(command, policy):
    write(np.ones((4, 4), "i2"), PLACES["scale"])
    assert "notice" not in command(f"--bin 2 --metadata {policy}").err
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert (tiff.is_geotiff, tiff.pages.first.nodata) == (policy in ("safe", "keep"), -9999)


def test_another_format_names_what_it_cannot_hold(command):
    write(np.ones((4, 4), "u2"), PLACES["scale"])
    errors = command("--format png").err
    assert "its place on the map not kept" in errors
    assert "the no-data value not kept" in errors


def test_what_cannot_follow_is_dropped(command):
    items = (
        '<Item name="STATISTICS_MEAN" sample="1">1</Item>'
        '<Item name="SCALE" sample="0">2</Item><Item name="SCALE" sample="1">3</Item>'
    )
    more = [(42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>"), (50844, "d", 92, [1] * 92)]
    write(np.ones((2, 4, 4), "f4"), PLACES["scale"], more=more, planarconfig="separate")
    assert "RPC model dropped" in command("--frame 1 --bin 2").err
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert tiff.gdal_metadata.count("<Item") == tiff.gdal_metadata.count('"0">3<') == 1
        assert tiff.pages.first.tags[33550].value == (60, 40, 0)


@pytest.mark.parametrize("job", ["--bin 2", "--metadata web", "--metadata none", "--depth 8"])
def test_the_scale_of_the_values_stays_while_it_is_true(command, job):
    items = '<Item name="SCALE" sample="0" role="scale">0.25</Item><Item name="BY">Ada</Item>'
    more = [(42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")]
    write(np.ones((4, 4), "u2"), PLACES["scale"], more=more)
    errors, data = command(job).err, Path("out/a.tif").read_bytes()
    assert (b">0.25<" not in data) == ("scale not kept" in errors) == (job == "--depth 8")
    assert (b"Ada" not in data) == ("metadata" in job)


@pytest.mark.parametrize(
    "ending", [".tfw", ".tifw", ".wld", ".tif.msk", ".tif.aux.xml", ".tif.ovr"]
)
def test_a_side_file_is_not_outdated_in_silence(command, ending):
    write(np.ones((4, 4), "u2"), {})
    Path(f"in/a{ending}").touch()
    is_overview, in_place = ending.endswith("ovr"), "in/a.tif --in-place"
    assert (f"{ending} file beside it was not copied" in command("--bin 2").err) != is_overview
    assert "fits only the old picture" in command("--bin 2", files=in_place, code=1).err
    command("--median 3", files=in_place, code=int(is_overview))
