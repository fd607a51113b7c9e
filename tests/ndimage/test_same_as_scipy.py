"""Random calls, beside stock SciPy."""

import warnings

import numpy as np
import pytest
import scipy.ndimage

from imgops import ndimage

from ..support.samples import awkward, noise, pick

MODES = (
    "reflect",
    "constant",
    "nearest",
    "mirror",
    "wrap",
    "grid-wrap",
    "grid-constant",
    "grid-mirror",
)
TYPES = ("?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8", ">f4", ">u2")
CALLS = 70


def random_input(rng):
    shape = rng.integers(4, 12, pick(rng, (1, 2, 2, 2, 3, 3, 4)))
    shape[rng.integers(len(shape))] = pick(rng, (1, 3, 20, 70))
    dtype = np.dtype(pick(rng, TYPES))
    array = pick(rng, (noise,) * 5 + (awkward,))(rng, tuple(shape), dtype.newbyteorder("="))
    if dtype.kind in "iu" and dtype.itemsize > 2 and rng.random() < 0.8:
        array >>= 8 * dtype.itemsize - 12
    array = array.astype(dtype)
    return pick(rng, (array, array, array, array.T, array[::-1], array[..., ::2]))


def random_options(rng):
    return {"mode": pick(rng, MODES), "cval": pick(rng, (0, 0.0, 1, 1, 7.5, -3))}


def random_window(rng, dimensions):
    sides = rng.integers(1, 6, dimensions)
    origins = [int(rng.integers(-(side // 2), (side + 1) // 2)) for side in sides]
    return tuple(sides.tolist()), pick(rng, (0, 0, origins))


def outcome(function, array, arguments, options, output):
    array = array.copy("K") if output == "in place" else array
    if output == "in place":
        options = options | {"output": array}
    elif output:
        options = options | {"output": np.zeros(array.shape[::-1], output).T}
    with warnings.catch_warnings(action="ignore"):
        try:
            return function(array, *arguments, **options)
        except Exception as error:
            return type(error), str(error)


def compare(rng, name, array, *arguments, **options):
    output = pick(rng, (None,) * 6 + ("in place", "f4", "f8", "i2", "i8"))
    if array.ndim == 1 and name in ("median_filter", "rank_filter", "percentile_filter"):
        output = None  # SciPy would write past one of a narrower type
    expected, actual = (
        outcome(getattr(module, name), array, arguments, options, output)
        for module in (scipy.ndimage, ndimage)
    )
    if isinstance(expected, tuple):
        assert actual == expected
    else:
        note = f"{name} {array.dtype} {array.shape} {arguments} {options} {output}"
        np.testing.assert_array_equal(actual, expected, note, strict=True)


@pytest.fixture(autouse=True)
def many_are_ours(kernels_run):
    yield
    assert len(kernels_run) > CALLS / 4


@pytest.mark.parametrize(
    "name",
    [
        *("median_filter", "rank_filter", "percentile_filter", "minimum_filter", "maximum_filter"),
        *("grey_erosion", "grey_dilation", "grey_opening", "grey_closing"),
        *("white_tophat", "black_tophat"),
    ],
)
def test_ranks(every_build, rng, name):
    for _ in range(CALLS):
        array = random_input(rng)
        size, origin = random_window(rng, array.ndim)
        footprint = rng.random(size) < 0.7
        footprint.flat[0] = True
        window = pick(rng, ({"size": size}, {"footprint": footprint}))
        if array.ndim == 1:  # SciPy's own loop for lines reads past a short one
            array, window = np.tile(array, 9), {"size": size}
        rank = {"rank_filter": [int(rng.integers(-2, 2))], "percentile_filter": [30]}.get(name, [])
        compare(rng, name, array, *rank, **window, origin=origin, **random_options(rng))


@pytest.mark.parametrize("name", ["erosion", "dilation", "opening", "closing"])
def test_binary_morphology(every_build, rng, name):
    for _ in range(CALLS):
        array = random_input(rng)
        array[rng.random(array.shape) < pick(rng, (0.01, 0.5, 0.98))] = 0
        size, origin = random_window(rng, array.ndim)
        structure = pick(rng, (None, np.ones(size), rng.random(size) < 0.7))
        iterations = pick(rng, (1, 1, 2, 3, 20, *[-1] * (structure is None)))
        if any(np.less(array.shape, 6)):  # SciPy's own repeats write past a smaller array
            iterations = 1
        options = {
            "origin": 0 if structure is None else origin,
            "border_value": int(rng.integers(2)),
        }
        compare(rng, f"binary_{name}", array, structure, iterations, **options)


@pytest.mark.parametrize("name", ["correlate1d", "convolve1d"])
def test_weights_along_a_line(every_build, rng, name):
    for _ in range(CALLS):
        array, weights = random_input(rng), rng.normal(size=pick(rng, (1, 2, 3, 4, 5, 7, 39)))
        weights = weights + pick(rng, (0, 1, -1)) * weights[::-1]
        origin = pick(rng, (0, 0, 0, -(len(weights) // 2)))
        compare(
            rng,
            name,
            array,
            weights,
            rng.integers(array.ndim),
            origin=origin,
            **random_options(rng),
        )


@pytest.mark.parametrize("name", ["correlate", "convolve"])
def test_weights_over_a_window(every_build, rng, name):
    for _ in range(CALLS):
        array = random_input(rng)
        size, origin = random_window(rng, array.ndim)
        weights = rng.normal(size=size) * pick(rng, (1, rng.random(size) < 0.5))
        compare(rng, name, array, weights, origin=origin, **random_options(rng))


@pytest.mark.parametrize("name", ["uniform_filter", "minimum_filter", "maximum_filter"])
def test_sizes_on_some_axes(every_build, rng, name):
    for _ in range(CALLS):
        array = random_input(rng)
        axes = rng.permutation(array.ndim)[: rng.integers(1, 4)].tolist()
        size, origin = random_window(rng, len(axes))
        compare(rng, name, array, size, origin=origin, axes=axes, **random_options(rng))
        compare(rng, f"{name}1d", array, 2 * size[0], axes[0], **random_options(rng))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("gaussian_filter", [0.8]),
        ("gaussian_filter", [1.5, 1]),
        ("gaussian_filter1d", [2]),
        ("gaussian_laplace", [0.7]),
        ("gaussian_gradient_magnitude", [0.7]),
        ("sobel", []),
        ("prewitt", [0]),
        ("laplace", []),
    ],
)
def test_what_is_built_on_them(every_build, rng, name, arguments):
    for _ in range(CALLS):
        compare(rng, name, random_input(rng), *arguments, **random_options(rng))
