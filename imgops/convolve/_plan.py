"""Plan a blur or a correlation: its kernel, its taps and the precision of its sums."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from imgops._core import volumes, work
from imgops._core.borders import Border
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.sample_types import Array
from imgops._core.work import Work

from . import kernels
from .kernels import taps
from .kernels.taps import StoreMode, SumForm, Taps

MOST_FLOAT32_ROUNDINGS = 160  # of 2⁻²⁴ each, which keeps a float32 result within 1e-5
LARGEST_INTEGER_ERROR = 0.45  # before rounding, so that a flat picture keeps its value
FLOAT32_GAINS = 2.0**-60, 2.0**60
LEAST_FLOAT32_SIGMA = 0.3  # below it, a corner's weight nears underflow, yet may be the only one
HEADROOM = 4  # for the sum of two samples, less twice a third
FIXED_SCALE = 64  # of a byte in fixed point, so that the sum of two still fits in an int16
FIXED_ERROR = 1 / 64  # of a tap there, at most: from its weight, and from rounding its product
SIGMA_PER_ROW_STEP = 2.2  # a cubic between rows so far apart errs by at most 0.4 of a byte's level


class ConvolveJob(NamedTuple):
    source: Raster
    target: WritableRaster
    border: Border
    alpha: bool = False
    linear: bool = False
    volume_planes: int = 1
    omits_nan: bool = False
    original: Raster | None = None  # if the source holds the sums of an earlier kernel
    is_last: bool = True  # or the target is for such sums


class Arithmetic(NamedTuple):
    """Samples are multiplied by `scale`, and sums of floats by `gain`.

    Sums of two bytes are in fixed point, and become (sum + bias) // divisor. Where that leaves no
    remainder, a `tie_breaker` sums the window again, as Pillow does.
    """

    work_bytes: int
    scale: float = 1
    gain: float = 1
    bias: int = 0
    divisor: int = 1
    tie_breaker: Taps | None = None


class Sharpening(NamedTuple):
    amount: float
    threshold: float


def gaussian(
    job: ConvolveJob, sigmas: tuple[float, ...], sharpening: Sharpening | None = None
) -> Work:
    shows_rounding = job.target.dtype.kind == "f" and job.target.sample_bytes > 2
    # Differences would lose the small sums that are left among NaNs.
    form = SumForm.DIFFERENCES if shows_rounding and not job.omits_nan else SumForm.FOLDED
    across = taps.gaussian(sigmas[0], form, is_vertical=False)
    down = taps.gaussian(sigmas[1], form, is_vertical=True)
    needs_double = job.omits_nan and any(0 < sigma < LEAST_FLOAT32_SIGMA for sigma in sigmas)
    if len(sigmas) == 3 and (deep := taps.gaussian(sigmas[2], form, is_vertical=True)).count:
        return _gaussian_of_volumes(job, (across, down), deep, needs_double)
    if not (across.count or down.count) and job.source.dtype == job.target.dtype:
        return work.copy(job.source, job.target)
    passes = (across, down) if across.count and down.count else (down if down.count else across,)
    is_plain = job.source.dtype.char == job.target.dtype.char == "B" and not (
        job.alpha or job.linear
    )
    fixed_error = (across.count + down.count + 2) * FIXED_ERROR
    if is_plain and not sharpening and fixed_error <= LARGEST_INTEGER_ERROR:
        divisor = FIXED_SCALE - 1  # which is odd, so no tie biases the rounding
        across.quantise(1)
        passes[-1].quantise(divisor / FIXED_SCALE)
        return summing(job, passes, Arithmetic(2, FIXED_SCALE, 1, divisor // 2, divisor))
    if is_plain and not sharpening and (step := int(sigmas[1] / SIGMA_PER_ROW_STEP)) > 1:
        return KernelCall(samples(job), kernels.wide_gaussian.WideGaussian, job, across, down, step)
    # The small weights come first, so most additions round a sum of under half the total.
    roundings = (across.roundings + down.roundings) / 2
    weight = abs(sharpening.amount) + 1 if sharpening else 1
    work_bytes = 8 if needs_double else _work_bytes(job, roundings, weight)
    return summing(job, passes, _in_floats(job, work_bytes), sharpening)


def _gaussian_of_volumes(
    job: ConvolveJob, flat: tuple[Taps, Taps], deep: Taps, needs_double: bool
) -> Work:
    roundings = sum(each.roundings for each in (*flat, deep)) / 2
    arithmetic = _in_floats(job, 8 if needs_double else _work_bytes(job, roundings, 1))
    return _in_two_kernels(
        job,
        arithmetic.work_bytes,
        lambda first: summing(first, flat, arithmetic),
        lambda second: summing(second, (deep,), arithmetic),
    )


def _in_two_kernels(
    job: ConvolveJob,
    work_bytes: int,
    in_planes: Callable[[ConvolveJob], Work],
    in_depth: Callable[[ConvolveJob], Work],
) -> Work:
    """The second gets jobs in which the depth runs down the pictures."""
    planes, height, width, channels = job.source.grid
    grid = planes, height, width, channels << job.omits_nan
    sums = WritableRaster(grid, np.dtype(f"f{work_bytes}"))

    def second(source: Raster, target: WritableRaster, original: Raster) -> Work:
        return in_depth(job._replace(source=source, target=target, original=original))

    return work.in_turn(
        in_planes(job._replace(target=sums, is_last=False)),
        volumes.along_depth(job.volume_planes, second, sums, job.target, job.source),
        scratch=sums,
    )


def correlate(job: ConvolveJob, windows: list[Array]) -> Work:
    """One window of float64 weights, or a row and a column."""
    passes, gain, weight = [], 1.0, 1.0
    for window in windows:
        total = taps.absolute_sum(window)
        # With weights that add up to at most 1, only the last step can overflow, and it saturates.
        power = 2.0 ** max(math.frexp(total)[1], -500)
        passes.append(taps.of_weights(window, 1 / power))
        gain, weight = gain * power, weight * total
    work_bytes = _work_bytes(job, sum(each.roundings for each in passes), weight)
    fits = FLOAT32_GAINS[0] <= gain <= FLOAT32_GAINS[1]
    return summing(job, tuple(passes), _in_floats(job, work_bytes if fits else 8, gain))


def mean(job: ConvolveJob, sides: tuple[int, int, int]) -> Work:
    size, cells, time = sides[:2], math.prod(sides), samples(job)
    if sides[2] > 1:
        return _in_two_kernels(
            job,
            8,
            lambda first: KernelCall(time, kernels.real_mean.RealMean, first, *size, cells),
            lambda second: KernelCall(time, kernels.real_mean.RealMean, second, 1, sides[2], cells),
        )
    keeps_type = job.source.dtype == job.target.dtype
    if size == (1, 1) and keeps_type:
        return work.copy(job.source, job.target)
    is_short = job.source.dtype.kind != "f" and job.source.sample_bytes <= 2
    if is_short and keeps_type and not job.alpha:
        return KernelCall(time, kernels.integer_mean.IntegerMean, job, *size)
    return KernelCall(time, kernels.real_mean.RealMean, job, *size, cells)


def samples(job: ConvolveJob) -> int:
    return job.source.nbytes // job.source.sample_bytes


def _work_bytes(job: ConvolveJob, roundings: float, weight: float) -> int:
    """4 if float32 sums keep the result within its tolerance, and otherwise 8."""
    source, target = job.source.dtype.char, job.target.dtype.char
    # Dividing by a faint alpha magnifies the error, as does the steep start of the sRGB curve.
    if (job.alpha or job.linear) and (source not in "Be" or target in "hH"):
        return 8
    if source not in "BhHef" or target not in "BhHef":
        return 8
    if target in "ef":
        return 4 if target == "e" or roundings <= MOST_FLOAT32_ROUNDINGS else 8
    largest = math.inf if source in "ef" else 256**job.source.sample_bytes
    return 4 if roundings * 2**-24 * largest * weight <= LARGEST_INTEGER_ERROR else 8


def _in_floats(job: ConvolveJob, work_bytes: int, gain: float = 1) -> Arithmetic:
    headroom = HEADROOM if job.source.sample_bytes == work_bytes else 1
    return Arithmetic(work_bytes, 1 / headroom, gain * headroom)


def summing(
    job: ConvolveJob,
    passes: tuple[Taps, ...],
    arithmetic: Arithmetic,
    sharpening: Sharpening | None = None,
    store_mode: StoreMode = StoreMode.OURS,
) -> Work:
    steps = samples(job) * arithmetic.work_bytes * sum(each.count + 4 for each in passes)
    across, kernel = passes[0] if len(passes) == 2 else None, kernels.correlation.Correlation
    return KernelCall(
        steps / 80, kernel, job, across, passes[-1], arithmetic, sharpening, store_mode
    )
