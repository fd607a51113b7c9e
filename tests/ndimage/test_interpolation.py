"""Random interpolations, beside stock SciPy."""

import numpy as np
import pytest
import scipy.ndimage

from imgops import ndimage

from ..support.buffers import assert_same_bits, fenced
from ..support.samples import awkward, noise, pick
from .test_same_as_scipy import MODES, TYPES, outcome

CALLS = 150
OUTPUTS = (None,) * 8 + ("in place", "f4", "f8", ">f8", "u1", "i1", "i2", "i4", "u4", "i8", "?")


def random_input(rng):
    shape = rng.integers(1, 9, pick(rng, (2, 2, 3)))
    shape[rng.integers(len(shape))] = pick(rng, (2, 5, 20, 70, 140))
    dtype = np.dtype(pick(rng, TYPES + ("f8", "f4", "u1") * 2))
    array = pick(rng, (noise,) * 7 + (awkward,))(rng, tuple(shape), dtype.newbyteorder("="))
    if dtype.kind in "iu" and dtype.itemsize > 2 and rng.random() < 0.8:
        array >>= 8 * dtype.itemsize - 12
    array = array.astype(dtype)
    return pick(rng, (array, array, fenced(array), array.T, array[::-1]))


def random_options(rng):
    return {
        "order": pick(rng, (0, 1, 1, 3, 3)),
        "mode": pick(rng, MODES),
        "cval": pick(rng, (0, 0.0, 1, 7.5, -3, np.nan)),
        "prefilter": rng.random() < 0.8,
    }


def numbers(rng, count, spread):
    """Whole ones and halves land on the edges of every rule."""
    values = rng.normal(0, spread, count)
    return pick(rng, (values, values, np.rint(values), np.rint(2 * values) / 2))


def zoom(rng, array):
    factors = [pick(rng, (1, 2, 0.5, 3, rng.uniform(0.3, 3))) for _ in array.shape]
    return (factors,), {"grid_mode": rng.random() < 0.5}


def shift(rng, array):
    return (numbers(rng, array.ndim, pick(rng, (1e-16, 1, 3, 200))),), {}


def rotate(rng, array):
    axes = tuple(rng.permutation(array.ndim)[:2].tolist())
    return (pick(rng, (90, 45, -180, rng.uniform(-180, 180))), axes, rng.random() < 0.5), {}


def affine_transform(rng, array):
    matrix = np.eye(array.ndim) + numbers(rng, (array.ndim,) * 2, 0.5)
    shape = pick(rng, (None, (*rng.integers(1, 9, array.ndim - 1).tolist(), pick(rng, (3, 131)))))
    return (matrix, numbers(rng, array.ndim, 4), shape), {}


def map_coordinates(rng, array):
    shape = pick(rng, ((50,), (3, 131), (4, 5, 6)))
    places = np.array([length / 2 + numbers(rng, shape, length / 2) for length in array.shape])
    places = places.astype(pick(rng, ("f8", "f8", "f4", "i8")))
    if places.dtype.kind == "f" and rng.random() < 0.1:
        places.flat[7] = np.nan
    return (places,), {}


def compare(name, array, arguments, options, output):
    if output != "in place" and output:
        options, output = options | {"output": np.dtype(output)}, None
    expected, actual = (
        outcome(getattr(module, name), array, arguments, options, output)
        for module in (scipy.ndimage, ndimage)
    )
    if isinstance(expected, tuple):
        assert actual == expected
        return
    note = f"{name} {array.dtype} {array.shape} {arguments} {options} {output}"
    np.testing.assert_array_equal(actual, expected, note, strict=True)
    if actual.dtype.kind == "f":
        assert_same_bits(actual[actual == actual], expected[expected == expected], note)


@pytest.mark.parametrize("draw", [zoom, shift, rotate, affine_transform, map_coordinates])
def test_interpolation(every_build, kernels_run, request, draw):
    rng = np.random.default_rng(list(request.node.name.encode()))
    for _ in range(CALLS):
        array = random_input(rng)
        (arguments, own), options = draw(rng, array), random_options(rng)
        if draw is map_coordinates and np.isnan(arguments[0]).any():
            options["mode"] = pick(rng, ("constant", "mirror"))  # SciPy would read out of bounds
        compare(draw.__name__, array, arguments, options | own, pick(rng, OUTPUTS))
    assert kernels_run.count("ZoomShift") + kernels_run.count("Transform") > CALLS / 2


def test_spline_filter(every_build, kernels_run, rng):
    for _ in range(CALLS):
        array, mode = random_input(rng), {"mode": pick(rng, MODES)}
        axis = int(rng.integers(array.ndim))
        compare("spline_filter", array, (), mode, pick(rng, OUTPUTS))
        compare("spline_filter1d", array, (3, axis), mode, pick(rng, OUTPUTS))
    assert kernels_run.count("SplineFilter") > CALLS


@pytest.mark.parametrize("mode", MODES)
def test_several_tiles_and_kept_plans(rng, mode):
    for _ in range(3):
        array, options = noise(rng, (300, 150), "f4"), {"mode": mode}
        output = np.empty((150, 300), "f4").T
        compare("zoom", array, (1.3,), options, None)
        compare("rotate", array, (17,), options, None)
        ndimage.shift(array, 2.7, output, **options)
        assert_same_bits(output, scipy.ndimage.shift(array, 2.7, **options))


def test_a_position_that_no_integer_holds_is_left_to_scipy(rng):
    array, places = noise(rng, (9, 9), "f8"), rng.uniform(0, 8, (2, 99))
    for far in (1e12, 3, -1e12, 3):
        places[0, 5] = far
        for mode in ("nearest", "constant", "reflect"):
            compare("map_coordinates", array, (places,), {"mode": mode, "order": 1}, None)
