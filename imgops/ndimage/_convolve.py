"""SciPy's correlations and uniform filter on our kernels, in its order of operations."""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from imgops._core import borders
from imgops._core.arrays import ArraySource, writable_raster
from imgops._core.borders import BorderName
from imgops._core.kernels import tiles
from imgops._core.sample_types import Array, DType
from imgops._core.threads import threads_for
from imgops.convolve import _plan
from imgops.convolve.kernels import taps
from imgops.convolve.kernels.taps import StoreMode, SumForm, Taps

from . import _scipy, _windows, kernels
from ._windows import BORDERS, LINE_BORDERS, Arrangement

LONGEST_WHOLE_ROW = 1 << 17  # samples, for a kernel that holds several such rows of float64
NEGLIGIBLE = sys.float_info.epsilon  # to SciPy, as a weight or as the difference of two

_PAD_MODES = {"replicate": "edge", "reflect": "symmetric", "mirror": "reflect", "wrap": "wrap"}


def correlate1d(
    input: Array, weights: Array, axis: int, output: Array, mode: int, cval: Any, origin: Any
) -> bool | None:
    if input.size * (1 + weights.size / 5) < _windows.PLANNING_NANOSECONDS:
        return None
    window, origins = _windows.along(axis, input.ndim, weights, origin)
    arrangement = _windows.arrange(input, output, window, origins)
    if not arrangement or not np.isfinite(weights).all():
        return None
    if _cast_may_differ(input, weights.min(), output, cval):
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
    works_in_place = border != "wrap" if is_vertical else row <= LONGEST_WHOLE_ROW
    return _filter(
        input, output, arrangement, border, cval, abs(weights).sum(), run, works_in_place
    )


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
    if input.size * weights.size * 0.65 < _windows.PLANNING_NANOSECONDS:
        return None
    arrangement = _windows.arrange(input, output, weights, origins)
    if not arrangement or not np.isfinite(weights).all():
        return None
    window = arrangement.window
    counts = abs(window) > NEGLIGIBLE
    offsets = np.argwhere(counts) - np.array(window.shape) // 2
    # With its planes padded and laid end to end, a volume is one tall picture.
    cells = offsets @ np.array([[arrangement.shape[2] + window.shape[1] - 1, 0], [1, 0], [0, 1]])
    run = partial(_correlate, window=taps.as_scipy(cells, window[counts], SumForm.PLAIN, 0))
    return _filter(input, output, arrangement, BORDERS.get(mode), cval, abs(weights).sum(), run)


def _correlate(job: _plan.ConvolveJob, window: Taps) -> None:
    _plan.run_passes(job, (window,), _plan.Arithmetic(8), store_mode=StoreMode.AS_SCIPY)


def uniform_filter1d(
    input: Array, size: Any, axis: int, output: Array, mode: int, cval: Any, origin: Any
) -> bool | None:
    if input.size * 2 < _windows.PLANNING_NANOSECONDS:  # whatever the size
        return None
    if not (isinstance(size, (int, np.integer)) and 1 < size <= borders.LONGEST_WINDOW):
        return None
    arrangement = _windows.arrange(
        input, output, *_windows.along(axis, input.ndim, np.ones(size), origin)
    )
    if not arrangement or _cast_may_differ(input, 1, output, cval):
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
    return _filter(
        input, output, arrangement, LINE_BORDERS.get(mode), cval, 1, run, not is_vertical
    )


def _running_mean(job: _plan.ConvolveJob, size: int, before: int, is_vertical: bool) -> None:
    kernel = kernels.running_mean.RunningMean
    tiles.run(threads_for(_plan.samples(job)), kernel, job, size, before, is_vertical)


def _cast_may_differ(input: Array, least_weight: float, output: Array, cval: Any) -> bool:
    """Whether a line's sum may be negative, and would not wrap in an unsigned output as ours do."""
    if output.dtype.kind != "u" or _wraps(output.dtype.char):
        return False
    is_positive = input.dtype.kind in "bu" or input.min() >= 0
    return not (is_positive and least_weight >= 0 and isinstance(cval, (int, float)) and cval >= 0)


@cache
def _wraps(unsigned: str) -> bool:
    """C leaves the cast undefined: on aarch64 it gives 0, except in a vectorised loop."""
    outputs = [np.zeros(shape, unsigned) for shape in ((1,), (67,), (67, 2))]
    for output in outputs:
        _scipy.LOOPS.correlate1d(np.full(output.shape, -1.0), np.ones(1), 0, output, 0, 0.0, 0)
    return all(output.min() == np.iinfo(output.dtype).max for output in outputs)


def _filter(
    input: Array,
    output: Array,
    arrangement: Arrangement,
    border: BorderName | None,
    cval: Any,
    gain: float,
    run: Callable[[_plan.ConvolveJob], None],
    works_in_place: bool = False,
) -> bool | None:
    if not border or _windows.fill_of(cval, border, np.dtype(float)) is None:
        return None
    constant = float(cval) if border == "constant" else 0
    if not (result_type := _result_type(input, output.dtype, constant, gain)):
        return None
    input = _windows.as_stored(input)
    dtype = input.dtype.newbyteorder("=")
    is_read_as_it_is = dtype.kind == "f" or dtype.itemsize < 8
    if not is_read_as_it_is or _windows.fill_of(cval, border, dtype) is None:
        input = input.astype(float)

    def run_on(volumes: Array, out: Array | None) -> Array:
        source = ArraySource(volumes, "NHWC", None)
        padding = borders.resolve(border, constant, source)
        if works_in_place and out is not None and _is_same(volumes, out):
            rows = out.reshape(-1, out.shape[2], out.shape[3] * out.shape[4])
            both = writable_raster(rows, out.shape[4], out.shape[4])
            run(_plan.ConvolveJob(both, both, result_type, result_type, padding))
            return out
        result = source.new_result(out, None, result_type)
        run(_plan.ConvolveJob(source.raster, result.raster, source.dtype, result_type, padding))
        return result.finish()

    volumes = arrangement.of(input)
    with arrangement.buffer_for(output, result_type) as room:
        if len(arrangement.window) == 1:
            run_on(volumes, room)
            return True
        margins = [
            (side // 2, (side - 1) // 2) for side in (1, *arrangement.window.shape[:2], 1, 1)
        ]
        if border == "constant":
            padded = np.pad(volumes, margins, constant_values=constant)
        else:
            padded = np.pad(volumes, margins, _PAD_MODES[border])  # type: ignore[call-overload]
        results = run_on(padded.reshape(len(padded), -1, *padded.shape[3:]), None)
        inside = (
            slice(start, start + n) for (start, _), n in zip(margins, room.shape, strict=True)
        )
        room[...] = results.reshape(padded.shape)[tuple(inside)]
    return True


def _is_same(volumes: Array, out: Array) -> bool:
    ours, theirs = ((each.ctypes.data, each.dtype) for each in (volumes, out))
    return ours == theirs and volumes.flags.c_contiguous and volumes.flags.aligned


def _result_type(input: Array, wanted: DType, constant: float, gain: float) -> DType | None:
    """None unless the cast of every sum is defined in C, or at least wraps as an int32 does."""
    if not (input.dtype.kind in "biu" or input.dtype.char in "fd"):
        return None
    if wanted.char in "fd":
        return wanted.newbyteorder("=")
    if wanted.kind not in "iu":
        return None
    is_short = input.dtype.kind != "f" and input.itemsize <= 2
    largest = 65535 if is_short else max(-float(input.min()), float(input.max()))
    if not (largest * gain < 2**30 and abs(constant) * gain < 2**30):
        return None
    return wanted.newbyteorder("=") if wanted.itemsize <= 4 else np.dtype(np.int32)
