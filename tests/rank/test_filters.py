import numpy as np
import pytest

import imgops
from imgops._core.kernels import plans
from imgops.rank import _filtering, _footprints, _plan, kernels

from ..support.buffers import assert_gives, assert_same_bits
from ..support.samples import VECTOR_WIDTHS, awkward, extremes, noise, pick
from . import reference
from .reference import PAD_MODES, mask_of

TYPES = list(_filtering.TYPES)
NETWORKS = [key for key in kernels.network.NETWORKS if key[0] != "cube"]


def check_every_algorithm(monkeypatch, image, mask, rank, **options):
    expected = reference.rank_filter(image, mask, rank, **options)
    window = _footprints.of_mask(mask)
    for algorithm in _plan.capable(window, rank, image.itemsize):
        monkeypatch.setattr(_plan, "choose", lambda *_, forced=algorithm: forced)
        plans.forget()
        try:
            assert_gives(expected, imgops.rank_filter, image, 0, rank, footprint=mask, **options)
        except AssertionError as error:
            error.add_note(f"with the algorithm {algorithm}")
            raise


def random_options(rng, dtype):
    return {
        "border": pick(rng, list(PAD_MODES)),
        "fill": pick(rng, extremes(dtype)),
        "nan": pick(rng, ("propagate", "omit")),
    }


def random_mask(rng, longest):
    """Of two cells or more, since a window of one only copies."""
    width, height = rng.permutation([rng.integers(1, longest + 1), rng.integers(2, longest + 1)])
    shape = pick(rng, ("box", "box", "cross", "disk", "custom"))
    if shape == "disk":
        width = height = max(width, height) | 1
    if shape != "custom":
        return mask_of(shape, width, height)
    mask = rng.random((height, width)) < rng.random()
    mask.flat[rng.integers(mask.size)] = True
    return mask


def random_rank(rng, mask):
    cells = int(mask.sum())
    return pick(rng, (0, cells - 1, cells // 2, int(rng.integers(cells))))


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_networks_at_every_vector_boundary(every_build, monkeypatch, rng, dtype):
    for number, width in enumerate(VECTOR_WIDTHS):
        shape, side, rank = NETWORKS[(number + TYPES.index(dtype)) % len(NETWORKS)]
        mask = mask_of(shape, side, side)
        image = awkward(rng, (rng.integers(1, 14), width, pick(rng, (1, 1, 3))), dtype)
        check_every_algorithm(monkeypatch, image, mask, rank, **random_options(rng, dtype))


@pytest.mark.parametrize(("shape", "side", "rank"), NETWORKS)
def test_networks_on_pictures_taller_than_their_history(isa, monkeypatch, rng, shape, side, rank):
    for dtype in ("u1", "i2", "f4", "f8"):
        image = noise(rng, (4 * side, 70), dtype)
        check_every_algorithm(monkeypatch, image, mask_of(shape, side, side), rank)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_any_rank_of_any_footprint(every_build, monkeypatch, rng, dtype):
    for width in VECTOR_WIDTHS:
        mask = random_mask(rng, 14)
        image = awkward(rng, (rng.integers(1, 12), width, pick(rng, (1, 1, 2, 5))), dtype)
        rank = random_rank(rng, mask)
        check_every_algorithm(monkeypatch, image, mask, rank, **random_options(rng, dtype))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
def test_windows_larger_than_the_picture(every_build, monkeypatch, rng, dtype):
    for _ in range(10):
        mask, image = random_mask(rng, 70), awkward(rng, rng.integers(1, 8, 2), dtype)
        rank = random_rank(rng, mask)
        check_every_algorithm(monkeypatch, image, mask, rank, **random_options(rng, dtype))


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((5, 4500), "u1"), ((2100, 5), "i1"), ((7, 2100), "f4"), ((290, 150), "u2")],
)
def test_pictures_of_several_tiles(every_build, monkeypatch, rng, shape, dtype):
    image = awkward(rng, shape, dtype)
    for footprint, side, rank in [("box", 5, 12), ("box", 6, 0), ("disk", 7, 9), ("cross", 9, 8)]:
        mask = mask_of(footprint, side, side)
        check_every_algorithm(monkeypatch, image, mask, rank, **random_options(rng, dtype))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize(("shape", "rank"), [key[::2] for key in NETWORKS if key[1] == 3])
def test_3x3_at_every_vector_boundary(every_build, rng, dtype, shape, rank):
    mask = mask_of(shape, 3, 3)
    for width in [*VECTOR_WIDTHS, *range(3, 70)]:
        channels = pick(rng, (1, 1, 2, 3, 4, 8, 16, 32, 64, 65))
        image = awkward(rng, (rng.integers(1, 8), width, channels), dtype)
        options = random_options(rng, dtype)
        expected = reference.rank_filter(image, mask, rank, **options)
        options |= {"footprint": shape, "layout": "HWC"}
        assert_gives(expected, imgops.rank_filter, image, 3, rank, **options)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("shape", ["box", "cross"])
def test_3x3_median_of_every_window_of_zeros_and_ones(isa, dtype, shape):
    windows = (np.arange(512)[:, None] >> np.arange(9) & 1).reshape(512, 3, 3)
    row = np.hstack(list(windows)).astype(dtype)
    medians = imgops.median_filter(row, 3, footprint=shape)[1, 1::3]
    np.testing.assert_array_equal(medians, np.median(windows[:, mask_of(shape, 3, 3)], axis=1))


def test_smooth_pictures_with_edges(every_build, monkeypatch, rng):
    """Unlike noise, their medians leave a range of values and come back to it."""
    rows, columns = np.ogrid[:150, :70]
    waves = 128 + 100 * np.sin(rows / 9 + columns / 50) + 27 * (rows // 20 % 2)
    for _ in range(4):
        mask = random_mask(rng, 20)
        check_every_algorithm(monkeypatch, waves.astype("u1"), mask, random_rank(rng, mask))


@pytest.mark.parametrize("side", [255, 257])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_counts_near_16_bits(isa, monkeypatch, rng, side, dtype):
    mask = np.ones((side, side), bool)
    for image in (noise(rng, (4, 9), dtype), np.full((3, 3), 200, dtype)):
        for rank in (1, side * side // 2, side * side - 2):
            check_every_algorithm(monkeypatch, image, mask, rank, border="reflect")


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_threshold(every_build, rng, dtype):
    image = awkward(rng, (5, 400, 3), dtype)
    medians = reference.rank_filter(image, np.ones((3, 3)), 4)
    with np.errstate(all="ignore"):
        exact = float if dtype.kind == "f" else object
        distance = np.abs(image.astype(exact) - medians.astype(exact))
    for threshold in (0, 1, float(np.sort(distance[distance < np.inf])[500])):
        expected = np.where(distance <= threshold, image, medians)
        assert_gives(expected, imgops.median_filter, image, threshold=threshold)


def test_each_function_takes_its_rank(rng):
    image, mask = noise(rng, (9, 11), "i2"), np.ones((4, 5))
    for rank, actual in [
        (0, imgops.min_filter(image, (5, 4))),
        (19, imgops.max_filter(image, (5, 4))),
        (10, imgops.median_filter(image, (5, 4))),
        (17, imgops.rank_filter(image, (5, 4), -3)),
        (0, imgops.percentile_filter(image, (5, 4), 4.9)),
        (1, imgops.percentile_filter(image, (5, 4), 5)),
        (19, imgops.percentile_filter(image, (5, 4), 100)),
    ]:
        assert_same_bits(actual, reference.rank_filter(image, mask, rank))


@pytest.mark.parametrize(("size", "cells"), [(1, 1), (3, 9), (5, 21), (7, 37), (9, 69)])
def test_disks(size, cells):
    dot = np.zeros((11, 11), bool)
    dot[5, 5] = True
    assert imgops.max_filter(dot, size, footprint="disk").sum() == cells


def test_size_one_copies_every_bit(rng):
    image = np.frombuffer(rng.bytes(4000), "f2").reshape(40, 50)
    assert_same_bits(imgops.median_filter(image, 1), image)


@pytest.mark.parametrize("border", PAD_MODES)
def test_repeated_rows_under_a_window_of_over_16_bits(isa, monkeypatch, rng, border):
    mask = np.ones((301, 240), bool)
    for shape in ((1, 40), (5, 12), (20, 1)):
        rank = int(rng.integers(mask.size))
        check_every_algorithm(monkeypatch, noise(rng, shape, "u1"), mask, rank, border=border)


@pytest.mark.parametrize("spread", [1, 1e-5, 1e-9, 1e-14])
def test_long_keys_that_their_first_digits_do_not_order(isa, monkeypatch, rng, spread):
    image = 1 + spread * rng.random((30, 400))
    image[::9, ::50] = -1e300
    check_every_algorithm(monkeypatch, image, np.ones((5, 7), bool), 11)


def test_pixels_wider_than_a_strip(isa, rng):
    image = noise(rng, (4, 3, 1100), "f4")
    for rank in (0, 3):
        expected = reference.rank_filter(image, np.ones((2, 4)), rank)
        assert_gives(expected, imgops.rank_filter, image, (4, 2), rank, layout="HWC")
