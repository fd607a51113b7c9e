"""Windows with a depth, the morphology, and the median of a stack."""

import math

import numpy as np
import pytest
from PIL import Image

import imgops
from imgops.rank import _filtering, _footprints, _plan

from ..support.buffers import assert_gives, assert_same_bits, fenced
from ..support.samples import awkward, extremes, noise, noise_image, pick
from . import reference
from .test_filters import random_mask, random_options

each_type = pytest.mark.parametrize("dtype", _filtering.TYPES, ids=str)


def random_solid(rng):
    sides, kind = rng.integers(1, 7, 3) + np.array([1, 0, 0]), pick(rng, range(6))
    if kind == 0:
        return reference.solid_of("disk", *[pick(rng, (3, 5))] * 3)
    if kind == 3:
        return np.ones((3, 3, 3), bool)
    if kind == 1:
        return np.ones((sides[0], 1, 1), bool)
    mask = reference.solid_of(pick(rng, ("box", "box", "cross")), *sides[::-1])
    if kind == 2:
        mask = rng.random(sides) < 0.6
        mask[0, 0, 0] = True
    return mask


@each_type
def test_every_algorithm_on_volumes(every_build, plans_afresh, monkeypatch, rng, dtype):
    choose = _plan.choose
    for _ in range(10):
        shape = *rng.integers(1, 9, 2), pick(rng, (1, 7, 33, 70, 300)), pick(rng, (1, 1, 3))
        volume, mask = awkward(rng, shape, dtype), random_solid(rng)
        window, options = _footprints.of_mask(mask), random_options(rng, dtype)
        rank = pick(
            rng, (0, window.cells - 1, *[window.cells // 2] * 2, int(rng.integers(window.cells)))
        )
        expected = reference.rank_filter(volume, mask, rank, **options)
        for algorithm in _plan.capable(window, rank, dtype.itemsize):
            monkeypatch.setattr(
                _plan,
                "choose",
                lambda *a, forced=algorithm: forced if a[0].depth > 1 else choose(*a),
            )
            actual = imgops.rank_filter(volume, 0, rank, footprint=mask, layout="DHWC", **options)
            assert_same_bits(actual, expected, (algorithm, mask.shape, rank, options))


@pytest.mark.parametrize("shape", ["box", "cross", "disk"])
@pytest.mark.parametrize("side", [3, 9])
def test_named_footprints_over_several_tiles(isa, rng, shape, side):
    volume, mask = noise(rng, (4, 70, 90), "u2"), reference.solid_of(shape, side, side, side)
    for function, rank in [(imgops.median_filter, mask.sum() // 2), (imgops.max_filter, -1)]:
        expected = reference.rank_filter(volume, mask, rank, "reflect")
        assert_gives(
            expected, function, volume, side, footprint=shape, border="reflect", layout="DHW"
        )


@pytest.mark.parametrize(
    "function",
    [imgops.median_filter, imgops.min_filter, imgops.gaussian_filter, imgops.mean_filter],
)
@pytest.mark.parametrize("size", [(3, 2, 4), (1, 1, 5)])
def test_leading_axes_and_channels_never_mix(rng, function, size):
    volumes = noise(rng, (2, 3, 2, 6, 9, 40), "u2")[..., ::2, :]
    expected = np.array(
        [function(each, size, layout="DHW") for each in volumes.reshape(-1, 6, 5, 40)]
    )
    expected = expected.reshape(volumes.shape)
    assert_same_bits(function(volumes, size, layout="NDHW"), expected)
    assert_same_bits(function(volumes, size, layout="NCDHW"), expected)
    last = function(np.moveaxis(volumes, 2, -1), size, layout="NDHWC")
    assert_same_bits(np.moveaxis(last, -1, 2), expected)
    planes = np.array([function(each, size[:2]) for each in volumes.reshape(-1, 5, 40)])
    assert_same_bits(function(volumes, size[:2], layout="NHW"), planes.reshape(volumes.shape))


def test_other_functions_take_depth_for_a_batch(rng):
    volumes = noise(rng, (2, 4, 3, 6, 8), "u1")
    batch = np.moveaxis(volumes, 1, 2)
    for call in (
        lambda array, layout: imgops.resize(array, (5, 3), alpha=True, layout=layout),
        lambda array, layout: imgops.sharpen(array, layout=layout),
        lambda array, layout: imgops.downsample(array, layout=layout),
        lambda array, layout: imgops.multiply(array, [1, 2, 3, 4], layout=layout),
        lambda array, layout: imgops.depth_to_space(array, 2, layout=layout),
    ):
        assert_same_bits(np.moveaxis(call(volumes, "NCDHW"), 1, 2), call(batch, "NCHW"))


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"size": (3, 3, 3), "layout": "NHW"}, "layout='DHW'"),
        ({"size": (3, 3), "layout": "DHW"}, "three"),
        ({"footprint": np.ones((3, 3, 3)), "layout": "NHW"}, "layout with D"),
        ({"footprint": np.ones((3, 3)), "layout": "DHW"}, "3-D"),
        ({"size": 201, "layout": "DHW"}, "at most"),
        ({"layout": "DHWC"}, "'DHW'"),
        ({}, "'DHW'"),
    ],
)
def test_errors_say_what_to_pass(arguments, advice):
    with pytest.raises(ValueError, match=advice):
        imgops.median_filter(np.zeros((4, 5, 20), "u1"), **arguments)


def test_a_threshold_on_integers_beyond_float64():
    row = np.array([[0, 3, 0, 0, 2, 0]], "i8") + 2**62
    assert (imgops.median_filter(row, (3, 1), threshold=2) - 2**62).tolist() == [[0, 0, 0, 0, 2, 0]]


def difference(larger, smaller):
    with np.errstate(all="ignore"):
        if larger.dtype.kind != "f":
            limit = 1 if larger.dtype == bool else np.iinfo(larger.dtype).max
            return np.minimum(larger.astype(object) - smaller.astype(object), limit).astype(
                larger.dtype
            )
        exact, limit = larger.astype("f8") - smaller, np.finfo(larger.dtype).max
        return np.where(np.isfinite(exact), exact.clip(-limit, limit), exact).astype(larger.dtype)


@each_type
def test_morphology(every_build, rng, dtype):
    for number in range(8):
        mask = random_solid(rng) if number % 2 else random_mask(rng, 8)
        image = awkward(rng, (*rng.integers(1, 12, mask.ndim - 1), pick(rng, (3, 70))), dtype)
        mirrored = np.flip(np.pad(mask, [(0, 1 - side % 2) for side in mask.shape]))
        edge, last = random_options(rng, dtype), int(mask.sum()) - 1
        options = {"footprint": mask, "layout": "DHW"[-mask.ndim :], **edge}
        opened, closed = (
            reference.rank_filter(
                reference.rank_filter(image, mask, rank, **edge), mirrored, last - rank, **edge
            )
            for rank in (0, last)
        )
        opened, closed = (
            np.where(opened > image, image, opened),
            np.where(closed < image, image, closed),
        )
        for function, expected in [
            (imgops.opening, opened),
            (imgops.closing, closed),
            (imgops.white_tophat, difference(image, opened)),
            (imgops.black_tophat, difference(closed, image)),
        ]:
            np.testing.assert_array_equal(function(image, **options), expected, strict=True)


@pytest.mark.parametrize("name", ["opening", "closing", "white_tophat", "black_tophat"])
def test_morphology_equals_scipys(rng, name):
    ndimage = pytest.importorskip("scipy.ndimage")
    volume = noise(rng, (9, 20, 30), "u2")
    theirs = getattr(ndimage, name if "tophat" in name else f"grey_{name}")
    for size, border, mode in [
        ((4, 3, 2), "replicate", "nearest"),
        ((5, 3, 7), "reflect", "reflect"),
    ]:
        actual = getattr(imgops, name)(volume, size, border=border, layout="DHW")
        # SciPy mirrors the first pass of a closing, which moves an even side by one.
        origin = [side % 2 - 1 for side in size[::-1]] if name in ("closing", "black_tophat") else 0
        assert_same_bits(actual, theirs(volume, size[::-1], mode=mode, origin=origin))


@pytest.mark.parametrize("mode", ["1", "L", "RGB", "I;16", "I;16B", "F"])
def test_a_top_hat_of_an_image(rng, mode):
    image = noise_image(rng, mode, (40, 30))
    result = imgops.white_tophat(image, 4)
    assert isinstance(result, Image.Image) and result.mode == mode
    np.testing.assert_array_equal(result, imgops.white_tophat(np.asarray(image), 4))


@each_type
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_stack_median(every_build, rng, dtype):
    for shape in [
        (1, 70),
        (2, 9, 9),
        (23, 3, 50),
        (8, 1100),
        (70, 5, 21),
        (6, 3),
        (2501, 64),
        (5,),
    ]:
        stack = noise(rng, shape, dtype)
        if dtype.kind == "f":
            stack[rng.random(shape) < pick(rng, (0, 0.01, 0.6))] = math.nan
        elif rng.random() < 0.5:
            stack = rng.choice(extremes(dtype), shape)
        for axis in range(-1, 1):
            for nan, numpys in [("propagate", np.median), ("omit", np.nanmedian)]:
                expected = np.median(stack, axis) if dtype.kind != "f" else numpys(stack, axis)
                actual = imgops.stack_median(stack, axis, nan=nan)
                np.testing.assert_array_equal(actual, expected, strict=True)


def test_stack_median_into_its_own_frames_and_of_nothing(rng):
    stack = noise(rng, (4, 9, 30), "f4")
    expected = np.median(stack, 0)
    assert_same_bits(imgops.stack_median(stack, out=stack[1]), expected)
    assert imgops.stack_median(np.zeros((3, 0))).shape == (0,)
    with pytest.raises(ValueError, match="along axis 1, which is empty"):
        imgops.stack_median(np.zeros((3, 0)), 1)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_stack_median_near_a_floats_limit(dtype):
    largest = np.finfo(dtype).max
    frames = np.array([[largest, np.inf], [largest, 1]], dtype)
    assert imgops.stack_median(frames).tolist() == [largest, np.inf]


def test_stack_median_of_more_frames_than_one_sort_takes(rng):
    frames = noise(rng, (2602, 9, 31), "f4")
    frames[rng.random(frames.shape) < 1e-4] = np.nan
    np.testing.assert_array_equal(imgops.stack_median(frames), np.median(frames, 0))
    np.testing.assert_array_equal(imgops.stack_median(frames, nan="omit"), np.nanmedian(frames, 0))


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "u4", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize("count", [66, 201, 300, 2601])
def test_stack_median_by_bisection(every_build, kernels_run, rng, dtype, count):
    frames = pick(rng, (noise, awkward))(
        rng, (count, pick(rng, (64, 131, 1100 - count // 3))), dtype
    )
    if dtype[0] == "f":
        frames[np.isinf(frames) | (abs(frames) > 1e4)] = 7
        frames[:, 0], frames[1:, 1], frames[:, 2] = np.nan, np.nan, 5
    ordered = np.sort(frames, 0).astype(float)
    numbers = np.count_nonzero(ordered == ordered, 0)[None]
    lower, upper = (np.take_along_axis(ordered, n // 2, 0)[0] for n in (numbers - 1, numbers))
    expected = ((lower + upper) / 2).astype(dtype if dtype[0] == "f" else float)
    np.testing.assert_array_equal(imgops.stack_median(fenced(frames), nan="omit"), expected)
    expected[numbers[0] < count] = np.nan
    np.testing.assert_array_equal(imgops.stack_median(frames), expected)
    assert set(kernels_run) == {"Middles"}


@pytest.mark.parametrize("dtype", ["u1", "i2"])
def test_stack_median_of_more_frames_than_16_bits_count(isa, rng, dtype):
    frames = noise(rng, (65_538, 64), dtype)
    frames[:, 0] = 3
    np.testing.assert_array_equal(imgops.stack_median(frames), np.median(frames, 0))
