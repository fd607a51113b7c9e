"""SciPy's correlations and uniform filter on our kernels, in its order of operations."""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from imgops._core import borders, pictures
from imgops._core.arrays import GridSource
from imgops._core.borders import BorderName
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.plans import Plan
from imgops._core.kernels.raster import Raster
from imgops._core.sample_types import Array, DType
from imgops._core.work import Work
from imgops.convolve import _plan
from imgops.convolve.kernels import taps
from imgops.convolve.kernels.taps import StoreMode, SumForm, Taps

from . import _scipy, _windows, kernels
from ._windows import BORDERS, LINE_BORDERS, Arrangement, OutputResult, run_unless_slower

LONGEST_WHOLE_ROW = 1 << 17  # samples, for a kernel that holds several such rows of float64
NEGLIGIBLE = sys.float_info.epsilon  # to SciPy, as a weight or as the difference of two

LARGEST_SUM = 2**30  # that is cast to an integer

_PAD_MODES: dict[str, Any] = {
    "constant": "constant",
    "replicate": "edge",
    "reflect": "symmetric",
    "mirror": "reflect",
    "wrap": "wrap",
}


def correlate1d(
    input: Array, weights: Array, axis: int, output: Array, mode: int, cval: Any, origin: Any
) -> bool | None:
    if (time := input.size * (1 + weights.size / 5)) < _windows.CALLING_NANOSECONDS:
        return None
    details = weights, axis, mode, cval, origin
    return run_unless_slower(time, _correlate1d, input, output, input is output, *details)


@pictures.planner("input")
def _correlate1d(
    input: Array,
    output: Array,
    is_in_place: bool,
    weights: Array,
    axis: int,
    mode: int,
    cval: Any,
    origin: Any,
) -> Plan | None:
    window, origins = _windows.along(axis, input.ndim, weights, origin)
    arrangement = _windows.arrange(input, output, window, origins)
    if not arrangement or not np.isfinite(weights).all():
        return None
    if _casts_otherwise(output.dtype) and weights.min() < 0:
        return None
    half, form, first = len(weights) // 2, _form_of(weights), 0.0
    if form == SumForm.PLAIN:
        places = np.arange(-1, len(weights) - 1) % len(weights)
    elif origin:  # its pairs lie either side of another sample
        return None
    else:
        places, first = np.arange(half), weights[half]
    cells, is_vertical = np.zeros((len(places), 2), np.int64), arrangement.window.shape[1] > 1
    cells[:, int(not is_vertical)] = places - half - int(origin)
    run = partial(_correlate, window=taps.as_scipy(cells, weights[places], form, first))
    border, row = LINE_BORDERS.get(mode), arrangement.shape[3] * arrangement.shape[4]
    is_in_place &= border != "wrap" if is_vertical else row <= LONGEST_WHOLE_ROW
    gain = abs(weights).sum()
    return _filter(input, output, arrangement, border, cval, gain, run, is_in_place, is_line=True)


def _form_of(weights: Array) -> SumForm:
    half = len(weights) // 2
    before, after = weights[:half], weights[:half:-1]
    if len(weights) % 2 and (abs(before - after) <= NEGLIGIBLE).all():
        return SumForm.FOLDED
    if len(weights) % 2 and (abs(before + after) <= NEGLIGIBLE).all():
        return SumForm.OPPOSED
    return SumForm.PLAIN


def correlate(
    input: Array, weights: Array, output: Array, mode: int, cval: Any, origins: Any
) -> bool | None:
    if (time := input.size * weights.size * 0.65) < _windows.CALLING_NANOSECONDS:
        return None
    return run_unless_slower(time, _correlate_any, input, output, weights, mode, cval, origins)


@pictures.planner("input")
def _correlate_any(
    input: Array, output: Array, weights: Array, mode: int, cval: Any, origins: Any
) -> Plan | None:
    arrangement = _windows.arrange(input, output, weights, origins)
    if not arrangement or not np.isfinite(weights).all():
        return None
    window = arrangement.window
    counts = abs(window) > NEGLIGIBLE
    offsets = np.argwhere(counts) - np.array(window.shape) // 2
    # A plane further is so many rows further: see `_pad_planes`.
    cells = offsets @ np.array([[arrangement.shape[2] + window.shape[1] - 1, 0], [1, 0], [0, 1]])
    run = partial(_correlate, window=taps.as_scipy(cells, window[counts], SumForm.PLAIN, 0))
    return _filter(input, output, arrangement, BORDERS.get(mode), cval, abs(weights).sum(), run)


def _correlate(job: _plan.ConvolveJob, window: Taps) -> Work:
    return _plan.summing(job, (window,), _plan.Arithmetic(8), store_mode=StoreMode.AS_SCIPY)


def uniform_filter1d(
    input: Array, size: Any, axis: int, output: Array, mode: int, cval: Any, origin: Any
) -> bool | None:
    if (time := input.size * 2) < _windows.CALLING_NANOSECONDS:  # whatever the size
        return None
    details = size, axis, mode, cval, origin
    return run_unless_slower(time, _uniform_filter1d, input, output, input is output, *details)


@pictures.planner("input")
def _uniform_filter1d(
    input: Array,
    output: Array,
    is_in_place: bool,
    size: Any,
    axis: int,
    mode: int,
    cval: Any,
    origin: Any,
) -> Plan | None:
    if not (isinstance(size, (int, np.integer)) and 1 < size <= borders.LONGEST_WINDOW):
        return None
    arrangement = _windows.arrange(
        input, output, *_windows.along(axis, input.ndim, np.ones(size), origin)
    )
    if not arrangement:
        return None
    is_vertical = arrangement.window.shape[1] > 1
    if not is_vertical and arrangement.shape[3] * arrangement.shape[4] > LONGEST_WHOLE_ROW:
        return None
    run = partial(
        _running_mean,
        size=int(size),
        before=int(size) // 2 + int(origin),
        is_vertical=is_vertical,
    )
    border, is_in_place = LINE_BORDERS.get(mode), is_in_place and not is_vertical
    return _filter(input, output, arrangement, border, cval, 1, run, is_in_place, is_line=True)


def _running_mean(job: _plan.ConvolveJob, size: int, before: int, is_vertical: bool) -> Work:
    kernel = kernels.running_mean.RunningMean
    return KernelCall(_plan.samples(job), kernel, job, size, before, is_vertical)


@cache
def _casts_otherwise(dtype: DType) -> bool:
    """Whether a line's negative sum would not wrap in this type, as ours do.

    C leaves that cast undefined: on aarch64 it gives 0, except in a vectorised loop.
    """
    if dtype.kind != "u":
        return False
    outputs = [np.zeros(shape, dtype.char) for shape in ((1,), (67,), (67, 2))]
    for output in outputs:
        _scipy.LOOPS.correlate1d(np.full(output.shape, -1.0), np.ones(1), 0, output, 0, 0.0, 0)
    return any(output.min() != np.iinfo(output.dtype).max for output in outputs)


def _filter(
    input: Array,
    output: Array,
    arrangement: Arrangement,
    border: BorderName | None,
    cval: Any,
    gain: float,
    planned: Callable[[_plan.ConvolveJob], Work],
    is_in_place: bool = False,
    is_line: bool = False,
) -> Plan | None:
    if not border or _windows.fill_of(cval, border, np.dtype(float)) is None:
        return None
    constant = float(cval) if border == "constant" else 0
    if not (result_type := _result_type(input.dtype, output.dtype)):
        return None
    accepts = None
    if result_type.kind != "f":
        refuses_negatives = is_line and _casts_otherwise(output.dtype)
        if not abs(constant) * gain < LARGEST_SUM or (refuses_negatives and not cval >= 0):
            return None
        accepts = partial(_casts_alike, gain=gain, refuses_negatives=refuses_negatives)

    stored = _windows.as_stored(input)
    dtype = stored.dtype.newbyteorder("=")
    is_as_stored = dtype.kind == "f" or dtype.itemsize < 8
    is_as_stored &= _windows.fill_of(cval, border, dtype) is not None
    source, result = arrangement.source(stored), arrangement.result(output, result_type)
    if not is_as_stored:
        source.then(_windows.as_stored)
        source.convert(np.dtype(float))
    if len(arrangement.window) > 1:
        result = _pad_planes(source, output, result_type, arrangement, border, constant)
    padding = borders.MODES[border], borders.bits_of(constant, source.raster.dtype)
    is_direct = is_as_stored and not (result.always_stages or result.arrange)
    if is_in_place and is_direct and output.flags.carray:
        job = _plan.ConvolveJob(result.raster, result.raster, padding)
        return Plan(planned(job), result, accepts=accepts)
    job = _plan.ConvolveJob(source.raster, result.raster, padding)
    return Plan(planned(job), result, source, accepts=accepts)


class _PaddedResult(OutputResult):
    padded: tuple[int, ...]
    inside: tuple[slice, ...]

    def results(self) -> Array:
        return self.raster.rows.reshape(self.padded)[self.inside]


def _pad_planes(
    source: GridSource,
    output: Array,
    dtype: DType,
    arrangement: Arrangement,
    border: BorderName,
    constant: float,
) -> OutputResult:
    """With its planes padded and laid end to end, a volume is one tall picture."""
    shape, sides = arrangement.shape, (1, *arrangement.window.shape[:2], 1, 1)
    margins = [(side // 2, (side - 1) // 2) for side in sides]
    padded = tuple(length + side - 1 for length, side in zip(shape, sides, strict=True))
    grid = padded[0], padded[1] * padded[2], padded[3], padded[4]
    options: Any = {"constant_values": constant} if border == "constant" else {}
    source.then(lambda array: _windows.as_stored(array).reshape(shape))
    source.then(partial(np.pad, pad_width=margins, mode=_PAD_MODES[border], **options))
    source.raster = Raster(grid, source.raster.dtype)
    result = _PaddedResult(output, dtype, grid, tuple(arrangement.order))
    result.always_stages, result.padded = True, padded
    result.inside = tuple(slice(a, a + n) for (a, _), n in zip(margins, shape, strict=True))
    return result


def _result_type(given: DType, wanted: DType) -> DType | None:
    if not (given.kind in "biu" or given.char in "fd"):
        return None
    if wanted.char in "fd" or (wanted.kind in "iu" and wanted.itemsize <= 4):
        return wanted.newbyteorder("=")
    return np.dtype(np.int32) if wanted.kind in "iu" else None


def _casts_alike(input: Array, gain: float, refuses_negatives: bool) -> bool:
    """Whether the cast of every sum to an integer is defined in C, or wraps as an int32 does."""
    if refuses_negatives and input.dtype.kind not in "bu" and not input.min() >= 0:
        return False
    is_short = input.dtype.kind != "f" and input.itemsize <= 2
    largest = 65535 if is_short else max(-float(input.min()), float(input.max()))
    return largest * gain < LARGEST_SUM
