"""The Gaussian of bytes that computes only some rows."""

import numpy as np
import pytest

import imgops
from imgops.convolve._plan import SIGMA_PER_ROW_STEP

from ..rank.reference import PAD_MODES
from ..support.buffers import assert_gives
from ..support.samples import VECTOR_WIDTHS, noise
from . import reference

BOUND = 0.4  # before rounding, as the manual says


def error_kernels(sigma):
    """For each row between two computed ones: its weights, less the true Gaussian's."""
    step = int(sigma / SIGMA_PER_ROW_STEP)
    bell, knots = np.pad(reference.bell(sigma), 2 * step), step * np.arange(-1, 3)
    cubics = np.polynomial.polynomial.polyfit(knots / step, [np.roll(bell, k) for k in knots], 3)
    return [
        np.polynomial.polynomial.polyval(y / step, cubics) - np.roll(bell, y) for y in range(step)
    ]


def check(image, sigmas, **options):
    result = imgops.gaussian_filter(image, sigmas, **options)
    assert np.abs(result - reference.gaussian(image, sigmas, **options)).max() <= 0.5 + BOUND
    return result


def test_the_bound_holds_for_any_picture():
    """The errors of the weights add up to 0, so black and white make half of them count."""
    least_sigmas = SIGMA_PER_ROW_STEP * np.arange(2, 114) + 1e-9
    for sigma in [*least_sigmas, *np.linspace(4.5, 30, 100)]:
        assert 255 / 2 * np.abs(error_kernels(sigma)).sum(axis=1).max() < BOUND - 0.01


@pytest.mark.parametrize("sigma", [8.81, 17.61, 44.1])
def test_the_worst_picture(kernels_run, sigma):
    kernels = error_kernels(sigma)
    worst = 255 * (kernels[len(kernels) // 2] > 0).astype("u1")
    shifted = [np.roll(np.pad(worst, (0, len(kernels))), y) for y in range(len(kernels))]
    check(np.column_stack(shifted)[..., None], (0, sigma))
    assert kernels_run == ["WideGaussian"]


@pytest.mark.parametrize("border", PAD_MODES)
@pytest.mark.parametrize("sigma", [4.5, 17.7])
def test_bars_of_every_period_single_lines_and_edges(border, sigma):
    y, n = np.ogrid[:150, 1:150]
    for pattern in (y // n % 2, y == n, y != n, y < n):
        image = 255 * pattern.astype("u1")[..., None]
        check(image, (0, sigma), border=border, fill=255)
        check(image, (sigma, sigma), border=border, fill=255)


@pytest.mark.parametrize("border", PAD_MODES)
def test_every_build_gives_the_same_bytes(every_build, rng, border):
    options = {"border": border, "fill": 77}
    shapes = [(rng.integers(1, 40), width, rng.integers(1, 6)) for width in VECTOR_WIDTHS[::3]]
    for shape in [*shapes, (1, 1, 1), (5, 8300, 1)]:
        image, sigmas = noise(rng, shape, "u1"), (rng.uniform(0, 9), rng.uniform(7, 12))
        assert_gives(
            check(image, sigmas, **options), imgops.gaussian_filter, image, sigmas, **options
        )


def test_a_flat_picture_keeps_its_value():
    levels = np.broadcast_to(np.arange(256, dtype="u1")[:, None, None], (256, 130, 3))
    for sigma in (7, 250):
        np.testing.assert_array_equal(imgops.gaussian_filter(levels, sigma, layout="NHW"), levels)
