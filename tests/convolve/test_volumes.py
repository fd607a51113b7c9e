import numpy as np
import pytest

import imgops

from ..rank.reference import PAD_MODES
from ..support.buffers import assert_same_bits, call_padded
from ..support.samples import AVERAGED_TYPES, noise, pick
from .reference import assert_close, largest

each_type = pytest.mark.parametrize("dtype", AVERAGED_TYPES, ids=str)


def along_each_axis(volume, lines, border, fill):
    """The sums in float64. `lines` has the weights across, down and deep."""
    margins = [(len(line) // 2, (len(line) - 1) // 2) for line in lines[::-1]] + [(0, 0)]
    constant = {"constant_values": fill} if border == "constant" else {}
    sums = np.pad(volume.astype("f8"), margins, PAD_MODES[border], **constant)
    for axis, line in enumerate(lines[::-1]):
        sums = np.lib.stride_tricks.sliding_window_view(sums, len(line), axis) @ line
    return sums


def bell(sigma):
    reach = int(4 * sigma + 0.5)
    heights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (sigma or 1)) ** 2)
    return heights / heights.sum()


@each_type
def test_gaussian_and_mean(every_build, rng, dtype):
    for _ in range(8):
        shape = *rng.integers(1, 12, 2), pick(rng, (1, 33, 200)), pick(rng, (1, 3))
        volume, edge = noise(rng, shape, dtype), {"border": pick(rng, [*PAD_MODES]), "fill": 77}
        options = {"expected": volume, "layout": "DHWC", **edge}
        sigmas = [pick(rng, (0, 0.6, 2)) for _ in range(3)]
        exact = along_each_axis(volume, [bell(sigma) for sigma in sigmas], **edge)
        assert_close(
            call_padded(imgops.gaussian_filter, volume, sigmas, **options),
            exact,
            largest(volume, 77),
        )
        size = rng.integers(1, 9, 3).tolist()
        exact = along_each_axis(volume, [np.ones(side) for side in size], **edge) / np.prod(size)
        means = call_padded(imgops.mean_filter, volume, size, **options)
        assert_close(means, exact, largest(volume, 77))
        if dtype.kind != "f":
            assert_same_bits(means, np.rint(exact).astype(dtype))


def test_the_largest_mean_is_exactly_rounded(rng):
    volume, size = rng.integers(65533, 65536, (2, 2, 2, 1), "u2"), (170, 170, 172)
    exact = along_each_axis(volume[..., :1], [np.ones(side) for side in size], "wrap", 0)
    means = imgops.mean_filter(volume, size, border="wrap", layout="DHWC")
    assert_same_bits(means, np.rint(exact / np.prod(size)).astype("u2"))


@each_type
@pytest.mark.parametrize("function", [imgops.gaussian_filter, imgops.mean_filter])
def test_a_flat_volume_keeps_its_value(isa, rng, function, dtype):
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    for value in (limits.min, limits.max, *noise(rng, 9, dtype)):
        volume = np.full((4, 5, 40), value, dtype)
        assert_same_bits(function(volume, 3, layout="DHW"), volume)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("border", PAD_MODES)
def test_alpha_and_light_in_depth_are_as_they_are_down(rng, dtype, border):
    white = 1 if dtype == "f4" else np.iinfo(dtype).max
    picture = (rng.uniform(0.05, 1, (9, 20, 4)) * white).astype(dtype)
    options = {"alpha": True, "border": border, "fill": white}
    for function, one, extra in [
        (imgops.gaussian_filter, 0, {"linear": True}),
        (imgops.mean_filter, 1, {}),
    ]:
        deep = function(picture[:, None], (2, one, 3), layout="DHWC", **options, **extra)
        flat = function(picture, (2, 3), **options, **extra)
        np.testing.assert_allclose(deep[:, 0].astype("f8"), flat, 0, 1e-5 if white == 1 else 1)
