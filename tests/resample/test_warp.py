import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import imgops

from ..rank.reference import PAD_MODES
from ..support.buffers import assert_same_bits, call_padded, fenced
from ..support.circumstances import circumstances, generators, shapes, sides
from ..support.samples import AVERAGED_TYPES, awkward, noise, noise_image, photo, pick
from .reference import FILTERS as RESPONSES

FILTERS = {"nearest": 1, "bilinear": 2, "bicubic": 4}
IDENTITY = np.eye(3)[:2]
WILD = [0, 1, -1, 1e-9, 1e-300, 1e9, -1e9, 1e18, 1e300, 63.99, -64, 2.0**30, 0.5]


def random_matrix(rng, shape, size):
    """It takes the middle of the picture near to that of the result."""
    angle = pick(rng, (0, math.pi / 2, *rng.uniform(-4, 4, 3)))
    cos, sin = math.cos(angle), math.sin(angle)
    matrix = np.eye(3)
    matrix[:2, :2] = np.array([[cos, -sin], [sin, cos]]) * np.exp(rng.uniform(-1, 1, 2))
    matrix[:2, 2] = np.array(size) / 2 - matrix[:2, :2] @ shape[1::-1] / 2 + rng.normal(0, 3, 2)
    if rng.random() < 0.6:
        return matrix[:2]
    tilt = np.eye(3)
    tilt[2, :2] = rng.uniform(-0.3, 0.3, 2) / max(size)
    return tilt @ matrix * pick(rng, (1, -3, 1e-5))


def positions(matrix, size):
    x, y = np.meshgrid(*map(np.arange, size))
    inverse = np.linalg.inv(np.vstack([matrix, [0, 0, 1]])[:3])
    u, v, depth = np.tensordot(inverse, [x, y, np.ones_like(x)], 1)
    return u / depth, v / depth


def beyond(indices, length, border):
    """Counted from 1, so that 0 is the constant."""
    margin = int(abs(indices).max()) + 1
    return np.pad(np.arange(1, length + 1), margin, PAD_MODES[border])[indices + margin]


def sampled(image, u, v, filter, border, fill):
    padded = np.pad(image.astype(float), [(1, 0), (1, 0), (0, 0)], constant_values=fill)
    side, total = FILTERS[filter], 0
    response = np.vectorize(RESPONSES[filter][1], [float]) if side > 1 else np.ones_like
    left, top = (np.floor(p + 0.5 * (side == 1)).astype(int) - (side - 1) // 2 for p in (u, v))
    across = [
        (beyond(left + i, image.shape[1], border), response(left + i - u)) for i in range(side)
    ]
    for line in range(side):
        rows, weights = beyond(top + line, len(image), border), response(top + line - v)
        for columns, others in across:
            total += padded[rows, columns] * (weights * others)[..., None]
    return total


def check(actual, image, matrix, filter, border="constant", fill=0):
    """Positions may be 2⁻¹⁴ out, which is well within the manual's 1/512."""
    u, v = positions(matrix, actual.shape[1::-1])
    assert actual.dtype == image.dtype
    if filter == "nearest":
        nudges = [(du, dv) for du in (-1e-4, 1e-4) for dv in (-1e-4, 1e-4)]
        options = [sampled(image, u + du, v + dv, filter, border, fill) for du, dv in nudges]
        assert np.any([(actual.astype(float) == each).all(2) for each in options], 0).all()
        return
    exact, largest = sampled(image, u, v, filter, border, fill), max(abs(image / 1).max(), fill)
    tolerance = float(largest) * (2.0**-12 + 2.0**-10 * (image.dtype == "f2"))
    if image.dtype.kind != "f":
        limits = np.iinfo(image.dtype)
        exact, tolerance = exact.clip(limits.min, limits.max), tolerance + 0.5
    assert abs(actual - exact).max() <= tolerance


@pytest.mark.parametrize("dtype", AVERAGED_TYPES)
def test_every_type_filter_and_border(every_build, rng, dtype):
    for filter in FILTERS:
        for border in PAD_MODES:
            shape = *rng.integers(1, 45, 2), pick(rng, (1, 1, 2, 3, 3, 4, 5, 9))
            image, size = noise(rng, shape, dtype), (pick(rng, (1, 7, 33, 61)), pick(rng, (1, 19)))
            matrix, fill = random_matrix(rng, shape, size), pick(rng, (0, 77))
            like = np.empty((*size[::-1], shape[2]), dtype)
            actual = call_padded(
                imgops.warp, image, matrix, size, filter, border=border, fill=fill, expected=like
            )
            check(actual, image, matrix, filter, border, fill)


@given(circumstances, generators, shapes, sides, st.integers(1, 30), st.booleans())
def test_properties_of_warp(when, rng, shape, width, height, weighs):
    image = awkward(rng, shape, pick(rng, ("u1", "i2", "i4", "f2", "f4", "f8")))
    size = width, height
    arguments = random_matrix(rng, shape, size), size, pick(rng, list(FILTERS))
    options = {"border": pick(rng, list(PAD_MODES)), "alpha": weighs and shape[2] > 1}
    expected = imgops.warp(image, *arguments, **options)
    assert_same_bits(when.call(imgops.warp, image, expected, *arguments, **options), expected)


@pytest.mark.parametrize("filter", FILTERS)
def test_several_tiles_and_planes(every_build, rng, filter):
    stack, size = noise(rng, (2, 70, 290, 1), "u1"), (270, 66)
    matrix = random_matrix(rng, stack.shape[1:], size)
    results = imgops.warp(stack, matrix, size, filter, border="reflect", layout="NHWC")
    check(results[1], stack[1], matrix, filter, "reflect")
    assert_same_bits(results[0], imgops.warp(stack[0], matrix, size, filter, border="reflect"))


@pytest.mark.parametrize("filter", FILTERS)
def test_one_plan_serves_every_matrix(isa, rng, filter):
    for _ in range(8):
        image = noise(rng, (30, 40, 3), "u1")
        matrix = np.vstack([random_matrix(rng, image.shape, (40, 30)), [0, 0, 1]])[:3]
        check(imgops.warp(image, matrix, filter=filter), image, matrix, filter)


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
def test_whole_shifts_and_quarter_turns_only_move_samples(isa, rng, dtype, filter):
    for channels in (1, 3):
        image = noise(rng, (21, 37, channels), dtype)
        fill = np.nan if dtype[0] == "f" else 5
        image[::5, ::7], image[3, 3] = fill, np.inf if dtype[0] == "f" else 0
        turn = np.array([[0, 1, 0], [-1, 0, 36], [0, 0, 1]])
        for matrix in (turn[:2], turn * 7, turn + 1e-20):
            turned = imgops.warp(image, matrix, (21, 37), filter, fill=fill)
            np.testing.assert_array_equal(turned, np.rot90(image))
        shifted = imgops.warp(image, [[1, 0, 2], [0, 1, 0]], None, filter, fill=fill)
        np.testing.assert_array_equal(shifted[:, 2:], image[:, :-2])
        np.testing.assert_array_equal(shifted[:, :2], np.full_like(image[:, :2], fill))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_it_reads_only_its_source_whatever_the_matrix(isa, rng, dtype):
    refused = 0
    for number in range(400):
        shape = *rng.integers(1, 12, 2), pick(rng, (1, 2, 3, 4, 5))
        memory = np.full((shape[0], shape[1] + number % 3 // 2, shape[2]), 99, dtype)
        memory[:, : shape[1]] = 7
        image = fenced(memory, number % 2)[:, : shape[1]][:: pick(rng, (1, 1, -1))]
        matrix = random_matrix(rng, shape, (40, 5))
        for _ in range(rng.integers(4)):
            matrix.flat[rng.integers(matrix.size)] = pick(rng, WILD)
        options = {"border": pick(rng, list(PAD_MODES)), "fill": 7}
        try:
            result = imgops.warp(image, matrix, (40, 5), pick(rng, list(FILTERS)), **options)
        except ValueError as error:
            assert "singular" in str(error)
            refused += 1
        else:
            assert abs(result - 7.0).max() < 1e-5
    assert refused < 100


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_finite_samples_give_finite_results(isa, rng, dtype):
    image = (np.finfo(dtype).max * rng.choice([-1, 1, 1], (20, 20))).astype(dtype)
    for filter in FILTERS:
        assert np.isfinite(imgops.warp(image, [[3, 1, 0], [-1, 3, 9]], (60, 60), filter)).all()


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("filter", ["bilinear", "bicubic"])
def test_hidden_colours_do_not_bleed(isa, rng, dtype, filter):
    image = np.where(rng.random((30, 30, 1)) < 0.5, [100, 50, 0, 200], [0, 255, 255, 0])
    matrix = [[1.3, 0.4, 0], [-0.4, 1.3, 5]]
    result = imgops.warp(image.astype(dtype), matrix, None, filter, alpha=True)
    assert abs(result[result[..., 3] > 1][:, :3] - np.array([100, 50, 0])).max() < 0.1
    check(result[..., 3:], image[..., 3:].astype(dtype), np.array(matrix), filter)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "CMYK", "I;16", "I", "F"])
@pytest.mark.parametrize("filter", FILTERS)
def test_an_image_gives_what_its_array_does(rng, mode, filter):
    image, matrix = noise_image(rng, mode, (37, 21)), [[0.9, 0.3, -2], [-0.3, 0.9, 7]]
    fill = list(range(9, 9 + len(image.getbands())))
    result = imgops.warp(image, matrix, (30, 30), filter, fill=fill)
    expected = imgops.warp(
        np.asarray(image), matrix, (30, 30), filter, fill=fill, alpha="A" in mode
    )
    assert result.mode == mode and expected[-1, -1].ravel().tolist() == fill
    np.testing.assert_array_equal(result, expected)


def test_an_image_whose_rows_lie_in_many_blocks():
    before = Image.core.get_block_size()
    Image.core.set_block_size(16384)
    try:
        image = photo().resize((200, 150))
    finally:
        Image.core.set_block_size(before)
    for filter in FILTERS:
        arguments = [[0.99, 0.1, -2], [-0.1, 0.99, 7]], None, filter
        expected = imgops.warp(np.asarray(image), *arguments)
        np.testing.assert_array_equal(imgops.warp(image, *arguments), expected)


def test_nearest_keeps_a_palette_and_moves_any_type(rng):
    image = noise_image(rng, "P", (9, 9))
    assert imgops.warp(image, IDENTITY, filter=Image.Resampling.NEAREST) == image
    for dtype in ("V5", "c16", "V24", "?"):
        samples = noise(rng, (9, 20 * np.dtype(dtype).itemsize), "u1").view(dtype)
        moved = imgops.warp(samples, [[1, 0, 1], [0, 1, 0]], filter="nearest")
        assert moved[:, 1:].tobytes() == samples[:, :-1].tobytes()
        assert not any(moved[:, 0].tobytes())


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"matrix": None}, TypeError, "matrix must be a 2×3 or 3×3"),
        (
            {"matrix": np.eye(2)},
            ValueError,
            r"matrix must be 2×3 or 3×3, but its shape is \(2, 2\)",
        ),
        ({"matrix": [[1, 0], [0, 1, 0]]}, ValueError, "matrix is not a rectangular"),
        ({"matrix": IDENTITY * 1j}, TypeError, "matrix must hold real numbers"),
        ({"matrix": [[1, 0, np.nan], [0, 1, 0]]}, ValueError, "matrix must be finite"),
        ({"matrix": [[1, 2, 0], [2, 4, 0]]}, ValueError, "singular"),
        ({"matrix": np.arange(9).reshape(3, 3) / 10}, ValueError, "singular"),
        ({"matrix": np.zeros((3, 3))}, ValueError, "singular"),
        ({"size": (0, 5)}, ValueError, r"size\[0\]"),
        ({"size": 5}, TypeError, "size must be two integers"),
        ({"filter": "lanczos"}, ValueError, "filter must be 'nearest', 'bilinear' or 'bicubic'"),
        ({"filter": 1}, TypeError, "filter must be"),
        ({"fill": 256}, ValueError, "fill must be a number that uint8 can hold"),
        ({"fill": (1, 2)}, ValueError, "one for each of the 3 channels"),
        ({"image": np.zeros((0, 4), "u1")}, ValueError, "cannot warp an empty image"),
    ],
)
def test_a_bad_argument_is_named_and_out_is_untouched(arguments, error, message):
    out = np.full((4, 4, 3), 9, "u1")
    with pytest.raises(error, match=message):
        imgops.warp(**{"image": np.zeros_like(out), "matrix": IDENTITY, "out": out} | arguments)
    assert (out == 9).all()
