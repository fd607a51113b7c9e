"""The tables that a resize reads: weights or indices for each axis, kept for the next call."""

from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache, wraps
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from ._kernels.weights import Taps
from ._resize_geometry import Span
from ._sample_types import Array

Options = ParamSpec("Options")
Table = TypeVar("Table")

FILTERS = {  # Pillow's constants
    "nearest": 0,
    "box": 4,
    "bilinear": 2,
    "hamming": 5,
    "bicubic": 3,
    "lanczos": 1,
    "mks2013": 6,
    "mks2021": 7,
}
NEAREST, BOX = FILTERS["nearest"], FILTERS["box"]
NEVER_NEGATIVE = (BOX, FILTERS["bilinear"], FILTERS["hamming"])

LONGEST_CACHED_AXIS = 1 << 14  # a table is then at most about 1 MB


class Form(IntEnum):  # as in weights.pxd
    PAIRS = 0
    ALIGNED_PAIRS = 1
    ALIGNED_QUADS = 2
    FLOAT32 = 3
    FLOAT64 = 4


def _cached_if_small(
    make: Callable[Concatenate[Span, Options], Table],
) -> Callable[Concatenate[Span, Options], Table]:
    cached: Callable[..., Table] = lru_cache(maxsize=16)(make)

    @wraps(make)
    def table(span: Span, /, *args: Options.args, **kwargs: Options.kwargs) -> Table:
        small = max(span.stop - span.first, span.outputs) <= LONGEST_CACHED_AXIS
        return (cached if small else make)(span, *args, **kwargs)

    return table


@_cached_if_small
def taps(span: Span, filter: int, antialias: bool, form: Form) -> Taps:
    if span.is_unchanged():
        filter = BOX  # one tap of weight 1, where some filters would sharpen
    region = span.first, span.stop
    return Taps(region, span.group, span.origin, span.extent, span.outputs, filter, antialias, form)


@_cached_if_small
def nearest_indices(span: Span) -> Array:
    """Pillow adds the step again and again, and the rounding errors decide some indices."""
    step = span.extent / span.outputs
    steps = np.full(span.outputs, step)
    steps[0] = span.origin + step * 0.5
    return np.add.accumulate(steps).astype(np.intp)


def floor_indices(origin: float, end: float, outputs: int) -> Array:
    return (origin + np.arange(outputs) * (end - origin) / outputs).astype(np.intp)
