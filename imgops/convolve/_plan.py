"""Plan a blur or a correlation: its kernel, its taps and the precision of its sums."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from imgops._core import volumes
from imgops._core.arrays import writable_raster
from imgops._core.borders import Border
from imgops._core.kernels import tiles
from imgops._core.kernels.identity import Identity
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.sample_types import Array, DType
from imgops._core.threads import threads_for, threads_for_bytes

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
    source_type: DType
    target_type: DType
    border: Border
    alpha: bool = False
    linear: bool = False
    omits_nan: bool = False
    volume_planes: int = 1
    original: Raster | None = None  # if the source holds the sums of an earlier kernel
    is_last: bool = True  # or the target is for such sums


class Arithmetic(NamedTuple):
    """Samples are multiplied by `scale`, and sums of floats by `gain`.

    Sums of two bytes are in fixed point, and become (sum + bias) // divisor.
    """

    work_bytes: int
    scale: float = 1
    gain: float = 1
    bias: int = 0
    divisor: int = 1


class Sharpening(NamedTuple):
    amount: float
    threshold: float


def gaussian(
    job: ConvolveJob, sigmas: tuple[float, ...], sharpening: Sharpening | None = None
) -> None:
    shows_rounding = job.target_type.kind == "f" and job.target.sample_bytes > 2
    # Differences would lose the small sums that are left among NaNs.
    form = SumForm.DIFFERENCES if shows_rounding and not job.omits_nan else SumForm.FOLDED
    across = taps.gaussian(sigmas[0], form, is_vertical=False)
    down = taps.gaussian(sigmas[1], form, is_vertical=True)
    needs_double = job.omits_nan and any(0 < sigma < LEAST_FLOAT32_SIGMA for sigma in sigmas)
    if len(sigmas) == 3 and (deep := taps.gaussian(sigmas[2], form, is_vertical=True)).count:
        _gaussian_of_volumes(job, (across, down), deep, needs_double)
        return
    if not (across.count or down.count) and job.source_type == job.target_type:
        _copy(job)
        return
    passes = (across, down) if across.count and down.count else (down if down.count else across,)
    is_plain = job.source_type.char == job.target_type.char == "B" and not (job.alpha or job.linear)
    fixed_error = (across.count + down.count + 2) * FIXED_ERROR
    if is_plain and not sharpening and fixed_error <= LARGEST_INTEGER_ERROR:
        divisor = FIXED_SCALE - 1  # which is odd, so no tie biases the rounding
        across.quantise(1)
        passes[-1].quantise(divisor / FIXED_SCALE)
        run_passes(job, passes, Arithmetic(2, FIXED_SCALE, 1, divisor // 2, divisor))
        return
    if is_plain and not sharpening and (step := int(sigmas[1] / SIGMA_PER_ROW_STEP)) > 1:
        threads = threads_for(samples(job))
        tiles.run(threads, kernels.wide_gaussian.WideGaussian, job, across, down, step)
        return
    # The small weights come first, so most additions round a sum of under half the total.
    roundings = (across.roundings + down.roundings) / 2
    weight = abs(sharpening.amount) + 1 if sharpening else 1
    work_bytes = 8 if needs_double else _work_bytes(job, roundings, weight)
    run_passes(job, passes, _in_floats(job, work_bytes), sharpening)


def _gaussian_of_volumes(
    job: ConvolveJob, flat: tuple[Taps, Taps], deep: Taps, needs_double: bool
) -> None:
    roundings = sum(each.roundings for each in (*flat, deep)) / 2
    arithmetic = _in_floats(job, 8 if needs_double else _work_bytes(job, roundings, 1))
    first, rest = _in_two_kernels(job, arithmetic.work_bytes)
    run_passes(first, flat, arithmetic)
    for part in rest:
        run_passes(part, (deep,), arithmetic)


def _in_two_kernels(job: ConvolveJob, work_bytes: int) -> tuple[ConvolveJob, Iterator[ConvolveJob]]:
    """A job for each plane, and jobs for the depth, which then runs down their pictures."""
    (width, height), channels = job.source.size, job.source.channels << job.omits_nan
    rows = np.empty((job.source.planes, height, width * channels), f"f{work_bytes}")
    sums = writable_raster(rows, channels, channels)
    rasters: Any = sums, job.target, job.source
    return job._replace(target=sums, is_last=False), (
        job._replace(source=source, target=target, original=original)
        for source, target, original in volumes.along_depth(job.volume_planes, *rasters)
    )


def correlate(job: ConvolveJob, windows: list[Array]) -> None:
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
    run_passes(job, tuple(passes), _in_floats(job, work_bytes if fits else 8, gain))


def mean(job: ConvolveJob, sides: tuple[int, int, int]) -> None:
    size, cells, threads = sides[:2], math.prod(sides), threads_for(samples(job))
    if sides[2] > 1:
        first, rest = _in_two_kernels(job, 8)
        tiles.run(threads, kernels.real_mean.RealMean, first, *size, cells)
        for part in rest:
            tiles.run(threads, kernels.real_mean.RealMean, part, 1, sides[2], cells)
        return
    keeps_type = job.source_type == job.target_type
    if size == (1, 1) and keeps_type:
        _copy(job)
        return
    is_short = job.source_type.kind != "f" and job.source.sample_bytes <= 2
    if is_short and keeps_type and not job.alpha:
        tiles.run(threads, kernels.integer_mean.IntegerMean, job, *size)
    else:
        tiles.run(threads, kernels.real_mean.RealMean, job, *size, cells)


def samples(job: ConvolveJob) -> int:
    return job.source.nbytes // job.source.sample_bytes


def _copy(job: ConvolveJob) -> None:
    tiles.run(threads_for_bytes(job.source.nbytes), Identity, job.source, job.target)


def _work_bytes(job: ConvolveJob, roundings: float, weight: float) -> int:
    """4 if float32 sums keep the result within its tolerance, and otherwise 8."""
    source, target = job.source_type.char, job.target_type.char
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


def run_passes(
    job: ConvolveJob,
    passes: tuple[Taps, ...],
    arithmetic: Arithmetic,
    sharpening: Sharpening | None = None,
    store_mode: StoreMode = StoreMode.OURS,
) -> None:
    steps = samples(job) * arithmetic.work_bytes * sum(each.count + 4 for each in passes)
    across, kernel = passes[0] if len(passes) == 2 else None, kernels.correlation.Correlation
    tiles.run(
        threads_for(steps / 80), kernel, job, across, passes[-1], arithmetic, sharpening, store_mode
    )
