import numpy as np
import pytest
from hypothesis import given

import imgops

from ..support.buffers import assert_same_bits, fenced
from ..support.circumstances import circumstances, generators, shapes
from ..support.samples import AVERAGED_TYPES, VECTOR_WIDTHS, awkward, noise, noise_image, pick

FLOATS = ["f2", "f4", "f8"]
LAYOUTS = [
    ("HWC", "CHW"),
    ("NHWC", "NCHW"),
    ("DHWC", "DCHW"),
    ("NDHWC", "NDCHW", "NCDHW"),
]


def arranged(array, layout):
    """Of one whose channels are last."""
    return np.moveaxis(array, -1, layout.index("C"))


def assert_close(actual, image, mean, std, scale, dtype):
    exact = (image * np.float64(scale) - mean) / std
    largest = (abs(image * np.float64(scale)) + abs(mean)) / abs(std)
    error = largest * (4e-7 if dtype != "f8" else 0) + (abs(exact) * 2**-11 + 3e-8) * (
        dtype == "f2"
    )
    assert (actual.dtype, actual.shape) == (dtype, image.shape)
    assert (abs(actual - exact) <= error).all()


@pytest.mark.parametrize("dtype", AVERAGED_TYPES)
def test_every_type_and_layout(every_build, rng, dtype):
    for width in [*VECTOR_WIDTHS, 1500]:
        family, channels = pick(rng, LAYOUTS), pick(rng, (1, 2, 3, 3, 4, 7))
        image = noise(rng, (*rng.integers(1, 4, len(family[0]) - 2), width, channels), dtype)
        layout, to_layout, wanted = pick(rng, family), pick(rng, family), pick(rng, FLOATS)
        mean, std = rng.normal(size=channels), rng.uniform(0.1, 2, channels) * pick(rng, (1, -1))
        scale = 1 / max(float(abs(image / 1).max()), 1)
        given = pick(rng, (fenced, np.asarray))(arranged(image, layout))
        result = imgops.normalize(
            given, mean, std, scale=scale, dtype=wanted, layout=layout, to_layout=to_layout
        )
        assert result.flags.c_contiguous
        assert_close(np.moveaxis(result, to_layout.index("C"), -1), image, mean, std, scale, wanted)


@given(circumstances, generators, shapes)
def test_properties_of_normalize(when, rng, shape):
    image = awkward(rng, shape, pick(rng, ("u1", "u2", "f2", "f4", "f8")))
    options = {"dtype": pick(rng, FLOATS), "to_layout": pick(rng, (None, "CHW"))}
    expected = imgops.normalize(image, 0.4, 0.3, **options)
    assert_same_bits(when.call(imgops.normalize, image, expected, 0.4, 0.3, **options), expected)
    assert not np.signbit(expected[np.isnan(expected)]).any()


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("i2", 1), ("f4", 1)])
def test_unsigned_pictures_are_fractions_of_their_range(dtype, white):
    assert imgops.normalize(np.array([[0, white]], dtype)).tolist() == [[0, 1]]


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGB", "RGBA", "I;16", "F"])
@pytest.mark.parametrize("to_layout", [None, "HWC", "CHW"])
def test_an_image_gives_an_array(rng, mode, to_layout):
    image = noise_image(rng, mode, (37, 21))
    samples = np.asarray(imgops.multiply(image, 1))  # which has colours in place of a palette
    mean = list(range(np.atleast_3d(samples).shape[2]))
    expected = imgops.normalize(samples, mean, 3, to_layout=to_layout)
    assert_same_bits(imgops.normalize(image, mean, 3, to_layout=to_layout), expected)
    assert expected.ndim == (3 if to_layout else samples.ndim)
    out = np.zeros_like(expected)
    assert imgops.normalize(image, mean, 3, to_layout=to_layout, out=out) is out
    assert_same_bits(out, expected)


def test_blocked_channels_and_extreme_numbers(rng):
    blocked, mean = noise(rng, (2, 3, 5, 6, 4), "u1"), np.arange(12)
    expected = blocked - mean.reshape(3, 1, 1, 4)
    np.testing.assert_array_equal(
        imgops.normalize(blocked, mean, scale=1, layout="NCHWc"), expected
    )
    tiny = imgops.normalize(np.array([[3]], "u1"), 1e-60, 1e-60, scale=1e-60)
    assert tiny.tolist() == [[2]]
    assert imgops.normalize(np.zeros((0, 5, 3), "u1"), to_layout="CHW").shape == (3, 0, 5)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"std": 0}, ValueError, "std must be other than 0"),
        ({"std": (1, 0, 1)}, ValueError, "std must be other than 0"),
        ({"mean": (1, 2)}, ValueError, "mean must be a number, or one for each of the 3 channels"),
        ({"mean": [0, np.nan, 0]}, ValueError, r"mean\[1\] must be a finite number"),
        ({"mean": "imagenet"}, TypeError, "mean must be a finite number"),
        ({"scale": np.inf}, ValueError, "scale must be a finite number"),
        ({"dtype": "uint8"}, TypeError, "dtype must be float16, float32 or float64"),
        ({"to_layout": "HW"}, ValueError, "to_layout can only move the channel axis"),
        ({"to_layout": "chw"}, ValueError, "to_layout must be"),
        ({"out": np.zeros((4, 4, 3), "f2")}, TypeError, "out has type float16"),
    ],
)
def test_a_bad_argument_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        imgops.normalize(np.zeros((4, 4, 3), "u1"), **arguments)
