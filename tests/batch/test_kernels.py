"""The codecs' kernels, each against a slow reference."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from imgops.batch import kernels
from imgops.batch._document import alpha
from imgops.batch._document.pictures import turn_upright

from ..support.buffers import fenced
from ..support.samples import noise
from .support import photo

PIXEL_BYTES = 1, 2, 3, 4, 6, 8


def residues(rows, above, pixel_bytes):
    """Return the rows under each of PNG's five filters, as the specification defines them."""
    padded = np.pad(np.vstack([above, rows]).astype(int), ((0, 0), (pixel_bytes, 0)))
    left, up, corner = (
        padded[1:, :-pixel_bytes],
        padded[:-1, pixel_bytes:],
        padded[:-1, :-pixel_bytes],
    )
    neighbours = np.stack([left, up, corner])
    paeth = np.choose(np.abs(neighbours - (left + up - corner)).argmin(axis=0), neighbours)
    return np.stack([rows - each for each in (0, left, up, (left + up) // 2, paeth)]).astype("u1")


@pytest.mark.parametrize("pixel_bytes", PIXEL_BYTES)
def test_unfiltering(isa, rng, pixel_bytes):
    for height, width in [(1, 1), (1, 99), (70, 1), (3, 47), (64, 48), (65, 49), (200, 130)]:
        for kinds in ([0, 1, 2, 3, 4], [0, 2], [4], [2] * 40 + [3]):
            above, *rows = noise(rng, (height + 1, width * pixel_bytes), "u1")
            filters, rows = rng.choice(kinds, height).astype("u1"), np.array(rows)
            chosen = residues(rows, above, pixel_bytes)[filters, np.arange(height)]
            filtered, found = fenced(np.column_stack([filters, chosen])), ~rows
            assert kernels.png_rows.unfilter_rows(found, filtered, fenced(above), pixel_bytes)
            np.testing.assert_array_equal(found, rows)


def test_an_unknown_filter_is_refused(isa):
    rows, filtered = np.zeros((2, 1), "u1"), np.array([[4, 0], [5, 0]], "u1")
    assert not kernels.png_rows.unfilter_rows(rows, filtered, rows[0], 1)


def test_paeth_on_every_pair_of_neighbours_above(isa):
    pairs = np.indices((256, 256), "u1").reshape(2, -1).T.reshape(1, -1)  # corner, above
    for left in (*range(0, 256, 15), 1, 127, 128, 254):
        rows = np.full_like(pairs, left)
        filtered = np.insert(residues(rows, pairs, 1)[4], 0, 4, axis=1)
        kernels.png_rows.unfilter_rows(found := ~rows, filtered, pairs[0], 1)
        assert (found == left).all()


@pytest.mark.parametrize("pixel_bytes", PIXEL_BYTES)
def test_filtering(isa, rng, pixel_bytes):
    chosen = set()
    for width in (1, 2, 11, 33, 64, 200):
        steps = rng.integers(-2, 3, (41, width * pixel_bytes))
        for samples in (steps * 60, steps.cumsum(0), steps.cumsum(1), steps.cumsum(0).cumsum(1)):
            above, rows = samples[0].astype("u1"), samples[1:].astype("u1")
            filtered = np.zeros((40, 1 + rows.shape[1]), "u1")
            kernels.png_rows.filter_rows(filtered, fenced(rows), fenced(above), pixel_bytes)
            expected = residues(rows, above, pixel_bytes)[filtered[:, 0], np.arange(40)]
            np.testing.assert_array_equal(filtered[:, 1:], expected)
            chosen.update(filtered[:, 0])
    assert len(chosen) >= 4


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_undoing_the_predictor(isa, rng, dtype, channels):
    for width in (1, 2, 77):
        differences = noise(rng, (3, width, channels), dtype)
        stored = fenced(differences.reshape(3, -1).view("u1"))
        kernels.predictor.undo(rows := ~stored, stored, channels, differences.itemsize)
        assert rows.tobytes() == differences.cumsum(axis=1, dtype=dtype).tobytes()


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("paper", [[255], [0], [10, 200, 99]])
def test_flattening(every_build, rng, dtype, channels, paper):
    samples, white = noise(rng, (90, 131, channels), dtype), np.iinfo(dtype).max
    samples[0], samples[1, :, -1] = white, 0
    cover = samples[..., -1:] / white
    expected = np.rint(samples[..., :-1] * cover + np.array(paper) * (white // 255) * (1 - cover))
    flat, shows_paper = alpha.flattened(fenced(samples), paper)
    np.testing.assert_array_equal(np.atleast_3d(flat), expected)
    assert shows_paper
    assert not alpha.flattened(samples[:1], paper)[1]


def test_only_a_picture_with_alpha_can_be_flattened():
    with pytest.raises(ValueError, match="with alpha"):
        alpha.flattened(np.zeros((2, 2, 3), "u1"), [1, 2, 3])


@pytest.mark.parametrize("orientation", range(2, 9))
def test_turning_pixels_of_any_size(every_build, rng, orientation):
    for shape in [(1, 1), (70, 37), (33, 130)]:
        places = Image.fromarray(np.arange(np.prod(shape), dtype="i4").reshape(shape))
        places.getexif()[0x0112] = orientation
        order = np.asarray(ImageOps.exif_transpose(places))
        for dtype in ("u1", "u2", "f4", "f8"):
            for channels in (1, 2, 3, 4):
                samples = noise(rng, (*shape, channels), dtype)
                turned = turn_upright(fenced(samples), orientation)
                np.testing.assert_array_equal(turned, samples.reshape(-1, channels)[order])


def words_of(colours):
    return np.insert(colours, 3, 255, axis=2).astype("u1").view("<u4")[..., 0].copy()


def fitted(colours, entries):
    words = words_of(colours)
    palette, indices = (
        kernels.palette.Palette(words.flatten(), entries),
        np.empty(words.shape, "u1"),
    )
    error = palette.assign(indices, words)
    return palette, np.frombuffer(palette.table(), "u1").reshape(-1, 3).astype(int), indices, error


@pytest.mark.parametrize("entries", [1, 2, 17, 256])
def test_each_pixel_gets_its_nearest_entry(isa, rng, entries):
    for colours in (noise(rng, (50, 60, 3), "u1"), np.asarray(photo((90, 60)))):
        _, table, indices, error = fitted(colours, entries)
        distances = np.square(colours[..., None, :] - table).sum(axis=3)
        np.testing.assert_array_equal(indices, distances.argmin(axis=2))
        assert (len(table), error) == (entries, distances.min(axis=2).sum())


def test_a_palette_beats_pillow_s_and_keeps_a_small_bright_thing(isa):
    colours = np.array(photo())
    colours[:6, :6] = 0, 255, 255
    _, table, indices, error = fitted(colours, 256)
    for method in (Image.Quantize.MEDIANCUT, Image.Quantize.FASTOCTREE):
        theirs = Image.fromarray(colours).quantize(256, method).convert("RGB")
        assert error < np.square(colours.astype(int) - theirs).sum()
    assert table[indices[0, 0]].tolist() == [0, 255, 255]


def test_dithering_brings_the_local_mean_closer(isa):
    ramp = np.broadcast_to(np.arange(256)[:, None], (64, 256, 3))
    palette, table, indices, _ = fitted(ramp, 8)

    def error():
        return np.abs(table[indices].mean(axis=0) - ramp[0]).mean()

    before = error()
    palette.dither(indices, words_of(ramp))
    assert error() < 0.6 * before
