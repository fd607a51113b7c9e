"""SciPy's zooms, shifts, transforms and spline prefilter on our kernels."""

import math
from typing import Any, NamedTuple

import numpy as np
import scipy

from imgops._core import pictures
from imgops._core.arrays import Grid, GridSource
from imgops._core.kernels.borders import BorderMode
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.plans import Plan
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.sample_types import Array

from . import _windows, kernels
from ._windows import OutputResult, run_unless_slower

MOST_SAMPLES = 2**29 - 1  # of an input, whose offsets are int32
LONGEST_LINE = 1 << 18  # of the prefilter, which holds 32 of them
FEWEST_LINES = 4
FEWEST_COLUMNS = 16  # with fewer samples after its axis, the prefilter takes them for channels
SHORTEST_ROW = 64  # of coordinates; shorter ones are taken as one long row
LARGEST_INTEGER = 2**62  # that a 64-bit result may have; SciPy's cast of 2⁶³ is undefined

# Where SciPy's order of operations has changed. The probes check these.
_VERSION = tuple(map(int, scipy.__version__.split(".")[:2]))
ADDS_OFFSET_FIRST, SUMS_APART = _VERSION >= (1, 16), _VERSION >= (1, 18)

_FLOAT64 = np.dtype(np.float64)
_ORDERS, _MODES = (0, 1, 3), range(7)
_PREFILTER_BORDERS = dict.fromkeys(_MODES, BorderMode.MIRROR) | {
    0: BorderMode.REFLECT,
    2: BorderMode.REFLECT,
    5: BorderMode.WRAP,
}


class SplineJob(NamedTuple):
    source: Raster
    target: WritableRaster
    lengths: tuple[int, ...]  # of the source
    last_length: int  # of the target
    order: int
    mode: int
    constant: float
    padding: int  # by which the source has been extended
    limits: tuple[int, int] | None  # of an integer result
    is_undefined: bytearray


def _time_of(input: Array, output: Array, order: Any) -> float:
    """SciPy's, in nanoseconds."""
    return float(output.size * (6 + 3 * (order + 1) ** input.ndim)) if order in _ORDERS else 0


def zoom_shift(
    input: Array, zooms: Any, shifts: Any, output: Array, order: Any, *others: Any
) -> bool | None:
    if (time := _time_of(input, output, order)) < _windows.CALLING_NANOSECONDS or input is output:
        return None
    return run_unless_slower(time, _zoom_shift, input, output, zooms, shifts, order, *others)


@pictures.planner("input")
def _zoom_shift(
    input: Array,
    output: Array,
    zooms: Array | None,
    shifts: Array | None,
    order: int,
    mode: int,
    cval: Any,
    padding: int,
    grid_mode: Any,
) -> Plan | None:
    given = [each for each in (zooms, shifts) if each is not None]
    if not (_are_finite(*given) and all(each.shape == (input.ndim,) for each in given)):
        return None
    if output.ndim != input.ndim or not isinstance(grid_mode, (int, np.integer, np.bool_)):
        return None
    lists = [None if each is None else each.tolist() for each in (zooms, shifts)]
    options = order, mode, cval, padding, len(output)
    return _plan(input, output, *options, kernels.interpolation.ZoomShift, *lists, bool(grid_mode))


def geometric_transform(
    input: Array,
    mapping: Any,
    coordinates: Any,
    matrix: Any,
    offset: Any,
    output: Array,
    order: Any,
    mode: int,
    cval: Any,
    padding: int,
    extra_arguments: Any,
    extra_keywords: Any,
) -> bool | None:
    time, others = _time_of(input, output, order), (order, mode, cval, padding)
    if time < _windows.CALLING_NANOSECONDS or mapping is not None or input is output:
        return None
    if coordinates is None:
        return run_unless_slower(time, _affine, input, output, matrix, offset, *others)
    if np.may_share_memory(coordinates, output):
        return None
    return run_unless_slower(
        time, _mapped, input, output, *others, second=(np.asarray(coordinates),)
    )


@pictures.planner("input")
def _affine(input: Array, output: Array, matrix: Array, offset: Array, *others: Any) -> Plan | None:
    if not _are_finite(matrix, offset) or output.ndim != input.ndim:
        return None
    if (matrix.shape, offset.shape) != ((input.ndim, input.ndim), (input.ndim,)):
        return None
    rows, kernel = np.column_stack([matrix, offset]).tolist(), kernels.interpolation.Transform
    return _plan(input, output, *others, len(output), kernel, None, rows, ADDS_OFFSET_FIRST)


@pictures.planner("input", "coordinates")
def _mapped(input: Array, coordinates: Array, output: Array, *others: Any) -> Plan | None:
    if not (output.size and _windows.is_real(coordinates)):
        return None
    if coordinates.shape != (input.ndim, *output.shape) or not output.ndim:
        return None
    columns = output.shape[-1] if output.shape[-1] >= SHORTEST_ROW else output.size
    places = _floats_of(coordinates, (input.ndim, output.size // columns, columns, 1))
    kernel = kernels.interpolation.Transform, places.raster, None, False
    return _plan(input, output, *others, output.size // columns, *kernel, places=places)


def _are_finite(*arrays: Any) -> bool:
    return all(
        isinstance(each, np.ndarray) and each.dtype == _FLOAT64 and np.isfinite(each).all()
        for each in arrays
    )


def _floats_of(array: Array, grid: Grid, types: str = "BHhfd") -> GridSource:
    """As it is stored if it has one of the types, and otherwise in float64."""
    source = GridSource(_windows.as_stored(array), grid)
    if source.dtype.char not in types:
        source.then(_windows.as_stored)
        source.convert(_FLOAT64)
    return source


def _plan(input: Array, output: Array, *arguments: Any, places: Any = None) -> Plan | None:
    order, mode, cval, padding, rows, kernel, *details = arguments
    if not (input.ndim in (2, 3) and 0 < input.size <= MOST_SAMPLES and output.size):
        return None
    if not (_windows.is_real(input) and _windows.is_real(output) and output.flags.writeable):
        return None
    if not (isinstance(order, (int, np.integer)) and order in _ORDERS and mode in _MODES):
        return None
    if _windows.fill_of(cval, "replicate", _FLOAT64) is None or (
        isinstance(cval, int) and abs(cval) > 2**53
    ):
        return None
    # SciPy truncates to a bool, which is the same as rounding if the value is only copied.
    if output.dtype == bool and not (order == 0 and input.dtype == bool and cval in (0, 1)):
        return None
    stored, limits, accepts = _windows.as_stored(output), None, None
    dtype = stored.dtype.newbyteorder("=")
    if dtype.kind != "f":
        limits = np.iinfo(dtype).min, np.iinfo(dtype).max
        if dtype.itemsize == 8:
            accepts = _is_moderate if abs(cval) < LARGEST_INTEGER else lambda _: False
        dtype = _FLOAT64 if limits[1] >= 2**31 else dtype
    source = _floats_of(input, (1, 1, input.size, 1))
    grid = 1, rows, output.size // rows, 1
    result = OutputResult(stored, dtype, grid, tuple(range(output.ndim)))
    options = int(order), mode, float(cval), padding, limits, bytearray(1)
    job = SplineJob(source.raster, result.raster, input.shape, output.shape[-1], *options)
    interpolating = KernelCall(_time_of(input, output, order) / 10, kernel, job, *details)

    def run() -> bool:
        """Return whether to hand the call back."""
        job.is_undefined[0] = False
        interpolating()
        return bool(job.is_undefined[0])

    return Plan(run, result, source, *[places] * (places is not None), accepts=accepts)


def _is_moderate(input: Array) -> bool:
    return input.itemsize < 4 or max(-float(input.min()), float(input.max())) < LARGEST_INTEGER


def spline_filter1d(input: Array, order: Any, axis: int, output: Array, mode: int) -> bool | None:
    if (time := input.size * 8) < _windows.CALLING_NANOSECONDS or order != 3:
        return None
    return run_unless_slower(time, _spline_filter1d, input, output, axis, mode)


@pictures.planner("input")
def _spline_filter1d(input: Array, output: Array, axis: int, mode: int) -> Plan | None:
    if not (_windows.is_real(input) and output.dtype.char in "fd" and output.flags.writeable):
        return None
    if input.shape != output.shape or not 0 <= axis < input.ndim or mode not in _MODES:
        return None
    length, inner = input.shape[axis], math.prod(input.shape[axis + 1 :])
    if not 1 < length <= LONGEST_LINE or input.size < FEWEST_LINES * length:
        return None
    outer, is_vertical = input.size // length // inner, inner >= FEWEST_COLUMNS
    grid = (outer, length, inner, 1) if is_vertical else (1, outer, length, inner)
    source = _floats_of(input, grid, "BbHhifd" if is_vertical else "d")
    dtype = output.dtype.newbyteorder("=") if is_vertical else _FLOAT64
    result = OutputResult(output, dtype, grid, tuple(range(output.ndim)))
    result.may_replace = source.raster  # a tile is read before it is written
    options = is_vertical, _PREFILTER_BORDERS[mode], SUMS_APART
    kernel = kernels.spline_filter.SplineFilter
    return Plan(
        KernelCall(input.size, kernel, source.raster, result.raster, *options), result, source
    )
