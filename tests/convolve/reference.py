"""Weighted sums in float64, a tap at a time."""

import numpy as np

from ..rank.reference import PAD_MODES
from ..resample.reference import from_linear, to_linear


def correlate(values, weights, border="replicate", fill=0):
    """The weights cover the first axes. One of 0 is no tap."""
    weights = np.asarray(weights, "f8")
    padding = [(side // 2, (side - 1) // 2) for side in weights.shape]
    padding += [(0, 0)] * (values.ndim - weights.ndim)
    if border == "constant":  # which may differ between channels
        inside = np.pad(np.ones(values.shape, bool), padding)
        padded = np.where(inside, np.pad(values.astype("f8"), padding), fill)
    else:
        padded = np.pad(values.astype("f8"), padding, PAD_MODES[border])
    total = np.zeros(values.shape)
    with np.errstate(invalid="ignore", over="ignore"):
        for tap in np.argwhere(weights):
            window = tuple(slice(at, at + n) for at, n in zip(tap, values.shape, strict=False))
            total += weights[tuple(tap)] * padded[window]
    return total


def separable(values, across, down, border="replicate", fill=0):
    rows = correlate(values, [across], border, fill)
    return correlate(rows, np.transpose([down]), border, fill * np.sum(across))


def bell(sigma):
    reach = int(4 * sigma + 0.5)
    heights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2) if reach else np.ones(1)
    return heights / heights.sum()


def blur(image, across, down, border="replicate", fill=0, alpha=False, linear=False):
    """For layout HWC."""
    white = 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max
    colours = np.s_[..., :-1] if alpha else np.s_[...]
    values, fill = image.astype("f8"), np.full(image.shape[2], image.dtype.type(fill), "f8")
    for each in (values, fill):
        if linear:
            each[colours] = to_linear(each[colours] / white)
        if alpha:
            each[colours] *= each[..., -1:]
    values = separable(values, across, down, border, fill)
    if alpha:
        with np.errstate(invalid="ignore", divide="ignore"):
            values[colours] = np.where(values[..., -1:], values[colours] / values[..., -1:], 0)
    if linear:
        values[colours] = from_linear(values[colours]) * white
    return values


def gaussian(image, sigmas, **options):
    return blur(image, *map(bell, sigmas), **options)


def mean(image, size, **options):
    return blur(image, *(np.full(side, 1 / side) for side in size), **options)


def rounded_mean(image, size, border="replicate", fill=0):
    totals = separable(image, np.ones(size[0]), np.ones(size[1]), border, fill)
    return np.rint(totals / (size[0] * size[1])).astype(image.dtype)


def assert_close(actual, exact, scale):
    """`scale` is the largest magnitude in the input times the sum of the weights' magnitudes."""
    assert actual.shape == exact.shape
    if actual.dtype.kind == "f":
        limits = np.finfo(actual.dtype)
        exact = np.where(np.isfinite(exact), exact.clip(limits.min, limits.max), exact)
        tolerance = {"e": 1e-3, "f": 1e-5, "d": 1e-12}[actual.dtype.char] * scale
        np.testing.assert_allclose(
            actual.astype("f8"), exact, 0, max(tolerance, float(limits.tiny))
        )
    else:
        limits = np.iinfo(actual.dtype)
        exact = np.nan_to_num(exact).clip(limits.min, limits.max)
        np.testing.assert_allclose(actual, exact, 0, 0.99)


def largest(image, fill=0):
    return max(float(np.abs(image[np.isfinite(image)].astype("f8")).max(initial=0)), abs(fill))
