"""Resize by multiplying with a dense matrix of weights."""

import math
from functools import partial

import numpy as np


def _sinc(x):
    return math.sin(x * math.pi) / (x * math.pi) if x else 1.0


def _hamming(x, real=np.float64):
    window = float(real(0.54)) + float(real(0.46)) * math.cos(abs(x) * math.pi)
    return 1.0 if x == 0 else _sinc(abs(x)) * window * (abs(x) < 1)


def _pieces(*pieces):
    return lambda x: next((f(abs(x)) for limit, f in pieces if abs(x) < limit), 0.0)


FILTERS = {
    "box": (0.5, lambda x: float(-0.5 < x <= 0.5)),
    "bilinear": (1, _pieces((1, lambda t: 1 - t))),
    "hamming": (1, _hamming),
    "bicubic": (
        2,
        _pieces(
            (1, lambda t: (1.5 * t - 2.5) * t * t + 1),
            (2, lambda t: (((t - 5) * t + 8) * t - 4) * -0.5),
        ),
    ),
    "lanczos": (3, lambda x: _sinc(x) * _sinc(x / 3) * (-3 <= x < 3)),
    "mks2013": (
        2.5,
        _pieces(
            (0.5, lambda t: 17 / 16 - 7 / 4 * t * t),
            (1.5, lambda t: (1 - t) * (7 / 4 - t)),
            (2.5, lambda t: -1 / 8 * (t - 2.5) ** 2),
        ),
    ),
    "mks2021": (
        4.5,
        _pieces(
            (0.5, lambda t: 577 / 576 - 239 / 144 * t * t),
            (1.5, lambda t: 35 / 36 * (t - 1) * (t - 239 / 140)),
            (2.5, lambda t: 1 / 6 * (t - 2) * (65 / 24 - t)),
            (3.5, lambda t: 1 / 36 * (t - 3) * (t - 15 / 4)),
            (4.5, lambda t: -1 / 288 * (t - 4.5) ** 2),
        ),
    ),
}


def weights(length, start, stop, outputs, filter, antialias, real):
    """`real` is the type that the box and Hamming's constants are rounded to."""
    support, kernel = FILTERS[filter]
    if filter == "hamming":
        kernel = partial(kernel, real=real)
    if (start, stop, outputs) == (0, length, length):
        return np.eye(length)
    scale = float(real(stop) - real(start)) / outputs
    widening = max(scale, 1) if antialias else 1
    matrix = np.zeros((outputs, length))
    for i in range(outputs):
        centre = float(real(start)) + (i + 0.5) * scale
        first = max(0, int(centre - support * widening + 0.5))
        last = min(length, int(centre + support * widening + 0.5))
        row = [kernel((j - centre + 0.5) * (1 / widening)) for j in range(first, last)]
        matrix[i, first:last] = np.divide(row, sum(row) or 1)
    return matrix


def both_weights(shape, size, filter, box=None, antialias=True, real=np.float64):
    left, top, right, bottom = box or (0, 0, shape[1], shape[0])
    if (right - left, bottom - top) == tuple(size) and left % 1 == top % 1 == 0:
        filter = "box"  # a plain crop
    return (
        weights(shape[1], left, right, size[0], filter, antialias, real),
        weights(shape[0], top, bottom, size[1], filter, antialias, real),
    )


def _along(axis, matrix, image):
    """Leave out the zeros, which under emulation would take ten minutes to multiply."""
    lines = np.ascontiguousarray(np.moveaxis(image, axis, 0))
    pieces = []
    for rows in np.split(matrix, range(64, len(matrix), 64)):
        used = rows.any(axis=0)
        pieces.append(np.tensordot(rows[:, used], lines[used], 1))
    return np.moveaxis(np.concatenate(pieces), 0, axis)


def in_float64(image, size, filter, box=None, antialias=True):
    across, down = both_weights(image.shape, size, filter, box, antialias)
    return np.einsum("ij,jk...,lk->il...", down, image.astype(np.float64), across, optimize=True)


def as_pillow_13(image, size, filter, box=None):
    across, down = both_weights(image.shape, size, filter, box, real=np.float32)
    lost_rows, lost_columns = image.shape[0] - size[1], image.shape[1] - size[0]
    passes = [(1, across), (0, down)]
    for axis, matrix in passes[:: -1 if lost_rows > max(0, 2 * lost_columns) else 1]:
        fixed = np.trunc(matrix * 2**22 + np.copysign(0.5, matrix))
        image = np.clip((_along(axis, fixed, image.astype(np.float64)) + 2**21) // 2**22, 0, 255)
    return image.astype(np.uint8)


def to_linear(srgb):
    return np.where(srgb <= 0.04045, srgb / 12.92, (np.maximum(srgb + 0.055, 0) / 1.055) ** 2.4)


def from_linear(light):
    curved = 1.055 * np.maximum(light, 0) ** (1 / 2.4) - 0.055
    return np.where(light <= 0.0031308, light * 12.92, curved)


def assert_close(actual, exact, source):
    """Within the documented tolerance of a float64 result."""
    assert (actual.shape, actual.dtype) == (exact.shape, source.dtype)
    if actual.dtype.kind != "f":
        limits = np.iinfo(actual.dtype)
        # Two ties make an error of exactly 1, which the reference's own rounding may overstate.
        exact, tolerance = np.clip(exact, limits.min, limits.max).round(9), 1
    else:
        largest = float(np.abs(source).max())
        tolerance = largest * (1e-12 if actual.itemsize == 8 else 1e-5)
        if actual.itemsize == 2:
            tolerance += np.maximum(np.abs(exact) * 2**-11, 2**-25)
    error = np.abs(actual.astype(np.float64) - exact)
    assert (error <= tolerance).all(), f"off by up to {error.max()}"
