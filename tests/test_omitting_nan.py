"""`nan="omit"` in the four averages, against a weighted sum divided by the weight that is left."""

from functools import partial, reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import imgops

from .convolve import reference as blurs
from .rank.reference import PAD_MODES
from .resample import reference as resizes
from .resample.test_downsample import blocks_of
from .support.buffers import assert_same_bits, call_padded
from .support.circumstances import choose, circumstances, generators, shapes, sides
from .support.samples import awkward, noise, pick

FLOATS = ("f2", "f4", "f8")
AVERAGES = {
    "gaussian": partial(imgops.gaussian_filter, sigma=1.5),
    "wide gaussian": partial(imgops.gaussian_filter, sigma=30, border="wrap"),
    "mean": partial(imgops.mean_filter, size=5),
    "downsample": partial(imgops.downsample, factor=(3, 2)),
    "shrink": partial(imgops.resize, size=(17, 11), filter="lanczos"),
    "enlarge": partial(imgops.resize, size=(150, 70)),
}
each_average = pytest.mark.parametrize("average", AVERAGES.values(), ids=AVERAGES)
each_float = pytest.mark.parametrize("dtype", FLOATS)


def with_holes(rng, shape, dtype):
    holes = rng.random(shape) < pick(rng, (0.01, 0.3, 0.95))
    holes.flat[rng.integers(holes.size)] = True
    return np.where(holes, np.nan, rng.uniform(0.1, 1, shape)).astype(dtype)


def exact(weigh, image, least=0, fill=0, alpha=False, linear=False):
    """The result, and where it is too near to `least` to say. `weigh` takes values and a fill."""
    values = image.astype("f8")
    outside = np.full(image.shape[-1], image.dtype.type(fill), "f8")
    colours = np.s_[..., :-1] if alpha else np.s_[...]

    def terms(each):
        each, opacity = each.copy(), np.ones_like(each)
        if linear:
            each[colours] = resizes.to_linear(each[colours])
        if alpha:
            opacity[colours] = each[..., -1:]
        weights = np.nan_to_num(opacity) * ~np.isnan(each)
        return np.nan_to_num(each) * weights, weights, np.nan_to_num(opacity)

    total, left, whole = map(weigh, terms(values), terms(outside))
    with np.errstate(all="ignore"):
        share = np.nan_to_num(left / whole)
        result = np.where((left != 0) & (share >= least - 1e-9), total / left, np.nan)
        if alpha:
            result[np.isnan(result[..., -1])] = np.nan
        if linear:
            result[colours] = resizes.from_linear(result[colours])
    doubtful = (least - share > 1e-9) & (least - share < 1e-4)
    if alpha:  # dividing by a faint alpha magnifies any error
        doubtful[colours] |= doubtful[..., -1:] | (abs(result[..., -1:]) < 0.05)
    return result, doubtful


def assert_close(actual, expected, doubtful, scale=1):
    actual, expected = actual[~doubtful], expected[~doubtful]
    blurs.assert_close(actual, expected, scale * blurs.largest(expected, 1))


def colour_options(data, image, linear=True):
    options = {"alpha": image.shape[-1] > 1 and data.draw(st.booleans())}
    return options | ({"linear": data.draw(st.booleans())} if linear else {})


@given(circumstances, generators, shapes, st.data())
def test_properties_of_blurs(when, rng, shape, data):
    image, border = with_holes(rng, shape, choose(data, FLOATS)), choose(data, PAD_MODES)
    like = np.empty(shape, choose(data, FLOATS))
    if data.draw(st.booleans()):
        function, window = imgops.mean_filter, data.draw(st.tuples(sides, sides))
        lines = [np.ones(side) for side in window]
    else:
        function, window = imgops.gaussian_filter, data.draw(st.tuples(*[st.floats(0, 9)] * 2))
        lines = [blurs.bell(sigma) for sigma in window]
    options = colour_options(data, image, linear=function is imgops.gaussian_filter)
    options["fill"] = choose(data, (0.5, np.nan))
    call = partial(function, border=border, nan="omit", dtype=like.dtype, **options)
    actual = when.call(call, image, like, window)
    assert_same_bits(actual, call(image, window))
    if len(lines[0]) == len(lines[1]) == 1 and like.dtype == image.dtype:
        assert_same_bits(actual, image)
        return
    expected = exact(
        lambda each, fill: blurs.separable(each, *lines, border, fill), image, **options
    )
    coarser = max(like.dtype, image.dtype, key=lambda dtype: np.finfo(dtype).eps)
    assert_close(actual.astype(coarser), *expected)


@given(circumstances, generators, shapes, st.tuples(sides, sides), st.booleans(), st.data())
def test_properties_of_resize(when, rng, shape, size, antialias, data):
    image, filter = with_holes(rng, shape, choose(data, FLOATS)), choose(data, resizes.FILTERS)
    options = colour_options(data, image)
    call = partial(imgops.resize, filter=filter, antialias=antialias, nan="omit", **options)
    actual = call(image, size)
    assert_same_bits(when.call(call, image, actual, size), actual)
    if size == shape[1::-1]:
        assert_same_bits(actual, image)
        return
    weigh = partial(resizes.in_float64, size=size, filter=filter, antialias=antialias)
    assert_close(actual, *exact(lambda each, _: weigh(each), image, 0.5, **options), 2)


@given(circumstances, generators, shapes, st.data())
def test_properties_of_downsample(when, rng, shape, data):
    image = with_holes(rng, shape, choose(data, FLOATS))
    factor = tuple(data.draw(st.integers(1, side)) for side in shape[1::-1])
    options = colour_options(data, image, linear=False)
    means, doubtful = exact(lambda each, _: blocks_of(each, *factor).sum((1, 3)), image, **options)
    like = means.astype(image.dtype)
    actual = when.call(imgops.downsample, image, like, factor, nan="omit", **options)
    assert_close(actual, means, doubtful)
    blocks = blocks_of(image.astype("f8"), *factor)
    sums = np.where(np.isnan(blocks).all((1, 3)), np.nan, np.nansum(blocks, (1, 3)))
    np.testing.assert_allclose(
        imgops.downsample(image, factor, method="sum", nan="omit"), sums, 1e-6
    )


@each_float
@pytest.mark.parametrize("border", PAD_MODES)
def test_volumes(every_build, rng, dtype, border):
    volume = with_holes(rng, (6, 9, 21, 2), dtype)
    for function, window, line in (
        (imgops.gaussian_filter, (0.7, 0.13, 0.5), blurs.bell),
        (imgops.gaussian_filter, (0.5, 0.5, 0.5), blurs.bell),
        (imgops.mean_filter, (3, 2, 4), np.ones),
    ):
        weights = reduce(np.multiply.outer, map(line, window[::-1]))
        options = {"alpha": bool(rng.integers(2)), "fill": pick(rng, (0.5, np.nan))}
        expected = exact(
            lambda each, fill, weights=weights: blurs.correlate(each, weights, border, fill),
            volume,
            **options,
        )
        call = partial(function, border=border, nan="omit", **options)
        assert_close(call(volume, window, layout="DHWC"), *expected)
        planar = call(np.moveaxis(volume, 3, 0)[None], window, layout="NCDHW")
        assert_close(np.moveaxis(planar[0], 0, 3), *expected)


@each_average
@pytest.mark.parametrize("dtype", [*FLOATS, "u1", "i4"])
def test_without_nan_nothing_changes(rng, average, dtype):
    for image in (noise(rng, (30, 70, 3), dtype), awkward(rng, (30, 70), dtype, nan=False)):
        assert_same_bits(average(image, nan="omit"), average(image))


@each_average
@each_float
def test_a_flat_picture_with_holes_keeps_its_value(every_build, rng, average, dtype):
    for value in (250, 0.1, np.finfo(dtype).max, np.finfo(dtype).min):
        image = np.where(rng.random((30, 70)) < 0.4, np.nan, value).astype(dtype)
        result = call_padded(average, image, nan="omit", expected=average(image)).astype("f8")
        assert np.isnan(result).mean() < 0.5
        tolerance = {"f2": 0, "f4": 1e-5, "f8": 1e-12}[dtype]
        np.testing.assert_allclose(result[~np.isnan(result)], np.nanmax(image), tolerance)


@each_float
def test_one_nan_is_found_wherever_it_is(every_build, dtype):
    for at in np.ndindex(2, 3, 19):
        image = np.ones((2, 3, 19), dtype)
        image[at] = -np.nan if at[2] % 2 else np.nan
        assert (imgops.mean_filter(image, nan="omit", layout="NHW") == 1).all()


def test_a_lone_sample_fills_its_window():
    volume = np.full((3, 3, 3), np.nan, "f4")
    volume[1, 1, 1] = 1e-6
    for sigma in (0.126, 0.38, 250):
        result = imgops.gaussian_filter(volume, sigma, nan="omit", layout="DHW")
        np.testing.assert_allclose(result, 1e-6, 1e-5)


@each_float
def test_a_resize_needs_half_of_the_weight(dtype):
    row = np.array([[np.nan] * 3 + [7] * 3 + [np.nan] * 4 + [7] * 2], dtype)
    np.testing.assert_allclose(imgops.resize(row, (2, 1), "box", nan="omit"), [[7, np.nan]], 1e-6)
    assert_same_bits(imgops.resize(row, (4, 1), "nearest", nan="omit"), row[:, 1::3])


@each_average
def test_an_image(rng, average):
    array = with_holes(rng, (30, 70), "f4")
    assert_same_bits(
        np.asarray(average(Image.fromarray(array), nan="omit")), average(array, nan="omit")
    )


def test_an_integer_result_is_0_where_nothing_is_left():
    row = np.array([[np.nan, np.nan, np.nan, 3, 4]])
    assert imgops.mean_filter(row, nan="omit", dtype="u1").tolist() == [[0, 0, 3, 4, 4]]


@each_average
def test_a_bad_policy(average):
    with pytest.raises(ValueError, match="nan must be 'propagate' or 'omit', not 'skip'"):
        average(np.zeros((9, 9), "u1"), nan="skip")
