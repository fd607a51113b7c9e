"""Check the arguments of each public function, and bring its pictures to a ConvolveJob."""

from collections.abc import Callable
from functools import partial

from numpy.typing import DTypeLike

from imgops._core import (
    arguments,
    averaging,
    borders,
    nans,
    pictures,
    sample_types,
    volumes,
    widening,
    work,
)
from imgops._core.kernels.plans import Plan
from imgops._core.pictures import Picture, Source
from imgops._core.work import Work

from . import _arguments, _plan


@pictures.planner("image")
def gaussian(
    image: Picture,
    out: object,
    sigma: object,
    border: str,
    fill: float,
    nan: str,
    alpha: bool | None,
    linear: bool,
    dtype: DTypeLike | None,
    layout: str | None,
) -> Plan:
    source, linear = read(image, layout, alpha), arguments.flag("linear", linear)
    blur = partial(_plan.gaussian, sigmas=_arguments.sigmas(sigma, source))
    return plan(source, out, blur, border, fill, dtype, nans.omits(nan), alpha=alpha, linear=linear)


@pictures.planner("image")
def mean(
    image: Picture,
    out: object,
    size: object,
    border: str,
    fill: float,
    nan: str,
    alpha: bool | None,
    dtype: DTypeLike | None,
    layout: str | None,
) -> Plan:
    source = read(image, layout, alpha)
    blur = partial(_plan.mean, sides=volumes.window_size(size, source, borders.LONGEST_WINDOW))
    return plan(source, out, blur, border, fill, dtype, nans.omits(nan), alpha=alpha)


@pictures.planner("image")
def correlate(
    image: Picture,
    out: object,
    weights: object,
    border: str,
    fill: float,
    dtype: DTypeLike | None,
    layout: str | None,
) -> Plan:
    summing = partial(_plan.correlate, windows=_arguments.windows(weights))
    return plan(read(image, layout), out, summing, border, fill, dtype, keeps_alpha=True)


@pictures.planner("image")
def sharpen(
    image: Picture,
    out: object,
    sigma: object,
    amount: float,
    threshold: float,
    border: str,
    alpha: bool | None,
    layout: str | None,
) -> Plan:
    sigmas, source = _arguments.sigmas(sigma, None), read(image, layout, alpha)
    mask = _plan.Sharpening(_arguments.amount(amount), arguments.number("threshold", threshold, 0))
    sharpening = partial(_plan.gaussian, sigmas=sigmas, sharpening=mask)
    return plan(source, out, sharpening, border, alpha=alpha, keeps_alpha=bool(alpha))


def read(image: Picture, layout: str | None, alpha: bool | None = False) -> Source:
    interleave = alpha is not None and arguments.flag("alpha", alpha)
    return pictures.read(image, layout, widening.TYPES, interleave=interleave, as_volume=True)


def plan(
    source: Source,
    out: object,
    planned: Callable[[_plan.ConvolveJob], Work],
    border: str,
    fill: float = 0,
    dtype: DTypeLike | None = None,
    omits_nan: bool = False,
    *,
    alpha: bool | None = False,
    keeps_alpha: bool = False,
    linear: bool = False,
) -> Plan:
    padding = borders.resolve(border, fill, source)
    alpha = averaging.premultiplies(source, alpha)
    if linear:
        averaging.check_srgb(source)
    result_type = source.dtype if dtype is None else sample_types.chosen(dtype, widening.TYPES)
    result = source.new_result(out, None, result_type)
    if not source.raster.nbytes:
        return Plan(work.nothing, result, source)
    if source.dtype in widening.WIDER:
        padding = widening.border(padding, source.dtype)
    if result_type in widening.WIDER:
        result = widening.WideResult(result, alpha and not keeps_alpha)
    job = _plan.ConvolveJob(
        widening.raster(source), result.raster, padding, bool(alpha), linear, source.depth or 1
    )
    filtering = nans.plan(
        omits_nan,
        source,
        lambda omits: planned(job._replace(omits_nan=True) if omits else job),
        fill if border == "constant" else 0,
    )
    if keeps_alpha and not alpha:  # or the kernel sees to it
        filtering = work.in_turn(filtering, pictures.keep_alpha(source, result.raster))
    return Plan(filtering, result, source)
