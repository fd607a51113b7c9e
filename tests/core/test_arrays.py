import numpy as np
import pytest

import imgops

from ..support.buffers import assert_same_bits, unaligned
from ..support.operations import OPERATIONS
from ..support.samples import noise

ARRAY_OPERATIONS = {
    **OPERATIONS,
    "to_half": imgops.to_half,
    "depth_to_space": lambda array, **options: imgops.depth_to_space(array, 2, **options),
    "space_to_depth": lambda array, **options: imgops.space_to_depth(array, 2, **options),
}


DISGUISES = {
    "strided": lambda array: array.repeat(2, 1)[:, ::2],
    "strided channels": lambda array: array.repeat(2, 2)[..., ::2],
    "cropped": lambda array: np.pad(array, [(1, 1), (2, 2), (0, 0)])[1:-1, 2:-2],
    "upside down": lambda array: array[::-1].copy()[::-1],
    "mirrored": lambda array: array[:, ::-1].copy()[:, ::-1],
    "fortran": np.asfortranarray,
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "unaligned": unaligned,
}


@pytest.fixture(params=ARRAY_OPERATIONS)
def operation(request):
    return ARRAY_OPERATIONS[request.param]


@pytest.fixture
def array(rng):
    return noise(rng, (10, 14, 4), "f4")


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
def test_memory_layout_changes_no_value(operation, array, disguise):
    expected, source = operation(array), disguise(array)
    assert_same_bits(operation(source), expected)
    np.testing.assert_array_equal(source, array)
    out = disguise(np.zeros_like(expected))
    assert operation(array, out=out) is out
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("channels", [2, 4, 8])
@pytest.mark.parametrize("name", OPERATIONS)
def test_bytes_at_an_odd_address(isa, rng, name, channels):
    array = noise(rng, (21, 137, channels), "u1")
    expected = OPERATIONS[name](array)
    out = unaligned(np.zeros_like(expected))
    assert_same_bits(OPERATIONS[name](unaligned(array), out=out), expected)


def test_memory_maps_and_other_buffers(operation, array, tmp_path):
    np.save(tmp_path / "array.npy", array)
    for source in (np.load(tmp_path / "array.npy", mmap_mode="r"), memoryview(array)):
        assert_same_bits(operation(source), operation(array))


def test_a_broadcast_input(operation, array):
    repeated = np.broadcast_to(array[:1], array.shape)
    assert_same_bits(operation(repeated), operation(repeated.copy()))


@pytest.mark.parametrize("offset", [0, 4, 224])
def test_out_may_overlap_the_input(operation, array, offset):
    expected = operation(array)
    memory = np.zeros(array.nbytes + expected.nbytes + offset, "u1")
    source = memory[: array.nbytes].view("f4").reshape(array.shape)
    source[...] = array
    out = memory[offset : offset + expected.nbytes].view(expected.dtype).reshape(expected.shape)
    assert_same_bits(operation(source, out=out), expected)


def test_out_may_be_the_factors(array):
    b = array[::-1].copy()
    assert_same_bits(imgops.multiply(array, b, out=b), array * array[::-1])


def test_a_wrong_out_is_left_alone(operation, array):
    right = np.zeros_like(operation(array))
    read_only = np.broadcast_to(right, right.shape)
    for out, error in [
        (right[1:], ValueError),
        (right.astype("c8"), TypeError),
        (read_only, ValueError),
        ([], TypeError),
    ]:
        with pytest.raises(error, match="out"):
            operation(array, out=out)
        assert not np.any(out)


@pytest.mark.parametrize("shape", [(0, 4, 4), (4, 0, 4), (4, 4, 0), (0, 0, 0)])
def test_empty_arrays(shape):
    empty = np.empty(shape, "u2")
    assert imgops.median_filter(empty, 5, threshold=1).shape == shape
    assert imgops.multiply(empty, np.ones(shape[:2])).shape == shape
    assert imgops.upsample(empty).shape == (2 * shape[0], 2 * shape[1], shape[2])
    assert imgops.depth_to_space(empty, 2).shape == (2 * shape[0], 2 * shape[1], shape[2] // 4)
    assert imgops.from_half(empty.view("f2")).shape == shape


LAYOUTS = {  # from NHWC, with 8 channels
    "NHWC": lambda stack: stack,
    "NCHW": lambda stack: np.moveaxis(stack, 3, 1),
    "NCHWc": lambda stack: np.moveaxis(stack.reshape(*stack.shape[:3], 2, 4), 3, 1),
    "CHW": lambda stack: np.moveaxis(stack[0], 2, 0),
    "HWC": lambda stack: stack[0],
    "NHW": lambda stack: stack[..., 0],
    "HW": lambda stack: stack[0, ..., 0],
}


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", OPERATIONS)
def test_layouts_treat_each_channel_alone(rng, name, layout, dtype):
    stack, arrange = noise(rng, (3, 9, 13, 8), dtype), LAYOUTS[layout]
    alone = [[OPERATIONS[name](image[..., c]) for c in range(8)] for image in stack]
    actual = OPERATIONS[name](arrange(stack), layout=layout)
    assert_same_bits(actual, arrange(np.moveaxis(np.array(alone), 1, 3)))


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if "C" in name])
def test_channels_are_found_in_any_layout(rng, layout):
    stack, arrange = noise(rng, (3, 9, 13, 8), "u2"), LAYOUTS[layout]
    per_channel, per_pixel = rng.random(8), rng.random((9, 13))
    for actual, expected in [
        (
            imgops.resize(arrange(stack), (5, 4), alpha=True, layout=layout),
            imgops.resize(stack, (5, 4), alpha=True, layout="NHWC"),
        ),
        (imgops.multiply(arrange(stack), per_channel, layout=layout), np.rint(stack * per_channel)),
        (
            imgops.multiply(arrange(stack), per_pixel, layout=layout),
            np.rint(stack * per_pixel[..., None]),
        ),
    ]:
        np.testing.assert_array_equal(actual, arrange(expected))


def test_some_products_need_no_layout(rng):
    for shape in [(), (5,), (2, 3, 40), (2, 2, 2, 2, 2, 2)]:
        a = np.asarray(noise(rng, shape, "f8"))
        np.testing.assert_array_equal(imgops.multiply(a, 2), a * 2)
        np.testing.assert_array_equal(imgops.multiply(a, a), a * a)


@pytest.mark.parametrize("name", OPERATIONS)
def test_n_may_stand_for_no_axis(rng, name):
    for layout, shape in [("HW", (9, 21)), ("HWC", (9, 21, 3)), ("CHW", (3, 9, 21))]:
        image = noise(rng, shape, "u2")
        expected = OPERATIONS[name](image, layout=layout)
        np.testing.assert_array_equal(OPERATIONS[name](image, layout="N" + layout), expected)


@pytest.mark.parametrize(
    "function",
    [
        imgops.median_filter,
        imgops.max_filter,
        imgops.white_tophat,
        imgops.mean_filter,
        imgops.gaussian_filter,
        imgops.downsample,
        imgops.upsample,
    ],
)
def test_imagejs_layouts(rng, function):
    stacks = noise(rng, (2, 3, 5, 9, 21), "u2")
    expected = function(stacks, 3, layout="NCDHW").swapaxes(1, 2)
    given = stacks.swapaxes(1, 2).copy()
    np.testing.assert_array_equal(function(given, 3, layout="NDCHW"), expected)
    for layout in ("DCHW", "NDCHW"):
        np.testing.assert_array_equal(function(given[1], 3, layout=layout), expected[1])


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_out_whose_samples_share_memory_is_refused(rng, name):
    image = noise(rng, (9, 21, 3), "u1")
    room = OPERATIONS[name](image)
    out = np.lib.stride_tricks.as_strided(room, strides=(0, *room.strides[1:]))
    with pytest.raises(ValueError, match="share memory"):
        OPERATIONS[name](image, out=out)
