"""The tables that a resize reads: weights or indices for each axis, kept for the next call."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Concatenate, Literal, ParamSpec, TypeVar, get_args

import numpy as np

from imgops._core.sample_types import Array

from . import kernels
from ._geometry import Span
from .kernels.weights import Filter, WeightFormat, WeightTable

Arguments = ParamSpec("Arguments")
Table = TypeVar("Table")

FilterName = Literal[
    "nearest",
    "nearest_floor",
    "box",
    "bilinear",
    "hamming",
    "bicubic",
    "lanczos",
    "mks2013",
    "mks2021",
]

FILTERS = {name: Filter[name.upper()] for name in get_args(FilterName)}

LONGEST_CACHED_AXIS = 1 << 14  # a table is then at most about 1 MB


def _cached_if_small(
    make: Callable[Concatenate[Span, Arguments], Table],
) -> Callable[Concatenate[Span, Arguments], Table]:
    cached: Callable[..., Table] = lru_cache(maxsize=16)(make)

    @wraps(make)
    def table(span: Span, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Table:
        small = max(span.stop - span.first, span.outputs) <= LONGEST_CACHED_AXIS
        return (cached if small else make)(span, *args, **kwargs)

    return table


@_cached_if_small
def weight_table(
    span: Span,
    filter: int,
    antialias: bool,
    format: WeightFormat,
    fused: bool,
    packs: bool,
    is_short: bool = False,
) -> WeightTable:
    if span.is_unchanged():
        filter = Filter.BOX  # one tap of weight 1, where some filters would sharpen
    region, box = (span.first, span.stop), (span.box_start, span.box_length)
    return WeightTable(
        region, span.factor, *box, span.outputs, filter, antialias, format, fused, packs, is_short
    )


@_cached_if_small
def nearest_indices(span: Span) -> Array:
    return _indices(span.box_start, span.box_length, span.outputs, floors=False)


def floor_indices(start: float, end: float, outputs: int) -> Array:
    return _indices(start, end - start, outputs, floors=True)


def _indices(start: float, length: float, outputs: int, *, floors: bool) -> Array:
    indices = np.empty(outputs, np.int64)
    kernels.nearest.fill_indices(indices, start, length, floors)
    return indices
