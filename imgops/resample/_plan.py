"""Plan a resize: its kernel and, for a filter, the passes' arithmetic, order and weights."""

from imgops._core import work
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.sample_types import Array, DType
from imgops._core.threads import time_to_move
from imgops._core.work import Work

from . import _weights, kernels
from ._geometry import Span
from .kernels.weights import Filter, WeightFormat, WeightTable, support

MOST_FLOAT32_TAPS = 128  # rounding errors grow with the length of a sum
MOST_WORD_TAPS, MOST_SHORT_TAPS = 25, 10_000
LARGEST_RING_BYTES = 8 << 20
MOST_SKIPPED_SAMPLES = 12  # between two outputs' runs; with more, it pays to pack the rows first
LONGEST_KEPT_SIDE = 4096  # of a resize whose plan, with its tables, is kept between calls


def has_large_tables(across: Span, down: Span) -> bool:
    return max(across.stop, across.outputs, down.stop, down.outputs) > LONGEST_KEPT_SIDE


def nearest(source: Raster, target: WritableRaster, columns: Array, rows: Array) -> Work:
    time = time_to_move(4 * target.nbytes)
    return KernelCall(time, kernels.nearest.Nearest, source, target, columns, rows)


def reduce(
    source: Raster,
    target: WritableRaster,
    box: tuple[int, int, int, int],
    factors: tuple[int, int],
    *,
    premultiply: bool,
    unpremultiply: bool = False,
) -> Work:
    """Shrink bytes by whole factors."""
    return KernelCall(
        time_to_move(source.nbytes),
        kernels.reduce.Reduce,
        source,
        target,
        box,
        factors,
        premultiply,
        unpremultiply,
    )


def in_fixed_point(
    source: Raster,
    target: WritableRaster,
    across: Span,
    down: Span,
    filter: int,
    *,
    orders_passes: bool = True,
    fused: bool = False,
    premultiply: bool = False,
    unpremultiply: bool = False,
) -> Work:
    """Resize bytes as Pillow does: rounded after the reducing gap, and after each pass."""
    reduced: WritableRaster | None = None
    reducing: Work = work.nothing
    if across.factor > 1 or down.factor > 1:
        reduced = work.scratch_like(source, (across.reduced_length, down.reduced_length))
        box = across.first, down.first, across.stop, down.stop
        reducing = reduce(
            source, reduced, box, (across.factor, down.factor), premultiply=premultiply
        )
        source, premultiply = reduced, False
        across, down = across.after_reducing(), down.after_reducing()

    vertical_first = orders_passes and pillow_goes_down_first(across, down)
    formats = kernels.separable.ACROSS_FORMAT, WeightFormat.PAIRS
    tables = weight_tables(source, across, down, filter, formats, fused=fused)
    filtering = passes(
        source,
        target,
        tables,
        vertical_first=vertical_first,
        premultiply=premultiply,
        unpremultiply=unpremultiply,
    )
    return work.in_turn(reducing, filtering, scratch=reduced)


def suits_words(across: Span, down: Span, filter: int, antialias: bool) -> bool:
    """Without antialiasing, a shrink skips rows, so its vertical pass should come first."""
    longest = max(_most_taps(across, filter, antialias), _most_taps(down, filter, antialias))
    skips_rows = down.box_length > down.outputs * _most_taps(down, filter, antialias) / 2
    is_reduced = across.factor > 1 or down.factor > 1
    return longest <= MOST_SHORT_TAPS and not is_reduced and (antialias or not skips_rows)


def in_words(
    source: Raster, target: WritableRaster, across: Span, down: Span, filter: int, antialias: bool
) -> Work:
    """Resize bytes with one rounding, and an error of under a half before it.

    The first pass errs by at most 0.13, or 0.24 at its longest. Each tap of words adds 0.014.
    """
    is_long = _most_taps(down, filter, antialias) > MOST_WORD_TAPS
    is_long |= _most_taps(across, filter, antialias) > MOST_SHORT_TAPS / 2
    formats = (
        kernels.separable.ACROSS_FORMAT,
        WeightFormat.FLOAT32 if is_long else WeightFormat.WORDS,
    )
    tables = weight_tables(
        source, across, down, filter, formats, antialias=antialias, is_short=True
    )
    return passes(source, target, tables, vertical_first=False)


def interpolating(
    source: Raster, target: WritableRaster, across: Span, down: Span, filter: int, antialias: bool
) -> Work | None:
    """Resize with one rounding, if every output lies between two samples on each axis."""
    if not (
        filter == Filter.BILINEAR
        and (source.dtype.char in "fd" or (source.dtype.char in "BHh" and source.channels <= 4))
        and source.width * source.pixel_bytes < 2**31
        and all(
            _most_taps(span, filter, antialias) <= 2 and span.factor == 1 for span in (across, down)
        )
    ):
        return None
    tables = [
        _weights.weight_table(span, filter, antialias, WeightFormat.FLOAT64, False, False)
        for span in (across, down)
    ]
    if tables[0].longest > 2 or tables[1].longest > 2:
        return None
    time = target.nbytes / target.sample_bytes
    return KernelCall(time, kernels.bilinear.Bilinear, source, target, tables[0], tables[1])


def pillow_goes_down_first(across: Span, down: Span) -> bool:
    return down.stop - down.outputs > max(2 * (across.stop - across.outputs), 0)


def in_floats(
    source: Raster,
    target: WritableRaster,
    across: Span,
    down: Span,
    filter: int,
    antialias: bool,
    alpha: bool,
    linear: bool,
    omits_nan: bool,
) -> Work:
    """Resize any type with one rounding, at the end."""
    is_plain = not (alpha or linear or omits_nan)
    if is_plain and (mixing := interpolating(source, target, across, down, filter, antialias)):
        return mixing
    dtype = source.dtype
    tallest = _most_taps(down, filter, antialias)
    longest = max(_most_taps(across, filter, antialias), tallest)
    is_double = needs_double(dtype, alpha or linear) or (
        longest > MOST_FLOAT32_TAPS and dtype != "f2"
    )
    format, work_bytes = (WeightFormat.FLOAT64, 8) if is_double else (WeightFormat.FLOAT32, 4)
    # The vertical pass is the cheaper, so it takes the larger picture if its rows fit in memory.
    pixel_bytes = source.channels * work_bytes << omits_nan
    ring_bytes = tallest * across.box_length * across.factor * pixel_bytes
    vertical_first = down.outputs < down.box_length * down.factor and (
        across.outputs >= across.box_length
        or ring_bytes <= LARGEST_RING_BYTES
        or tallest <= down.stop / 32
    )
    tables = weight_tables(source, across, down, filter, (format, format), antialias=antialias)
    return passes(
        source,
        target,
        tables,
        vertical_first=vertical_first,
        linear=linear,
        premultiply=alpha,
        unpremultiply=alpha,
        omits_nan=omits_nan,
    )


def needs_double(dtype: DType, magnifies: bool) -> bool:
    """Dividing by a faint alpha magnifies the error, as does the steep start of the sRGB curve."""
    return dtype.itemsize == 8 or dtype == "i4" or (magnifies and dtype.char not in "Be")


def _most_taps(span: Span, filter: int, antialias: bool) -> float:
    widening = max(span.box_length / span.outputs, 1) if antialias else 1
    return min(2 * support(filter) * widening * span.factor, span.stop - span.first)


def weight_tables(
    source: Raster,
    across: Span,
    down: Span,
    filter: int,
    formats: tuple[WeightFormat, WeightFormat],
    *,
    antialias: bool = True,
    fused: bool = False,
    is_short: bool = False,
) -> tuple[WeightTable, WeightTable]:
    if across.only_crops() and down.only_crops():
        filter = Filter.BOX
    skipped = 0 if antialias else across.box_length / across.outputs - 2 * support(filter)
    packs = skipped * source.channels > MOST_SKIPPED_SAMPLES
    return (
        _weights.weight_table(across, filter, antialias, formats[0], fused, packs, is_short),
        _weights.weight_table(down, filter, antialias, formats[1], fused, False),
    )


def passes(
    source: Raster,
    target: WritableRaster,
    tables: tuple[WeightTable, WeightTable],
    *,
    vertical_first: bool,
    linear: bool = False,
    premultiply: bool = False,
    unpremultiply: bool = False,
    as_pillow: tuple[bool, bytearray] | None = None,
    omits_nan: bool = False,
) -> Work:
    across, down = tables
    return KernelCall(
        (source.nbytes + target.nbytes) / 6,
        kernels.separable.Separable,
        source,
        target,
        across,
        down,
        vertical_first,
        linear,
        premultiply,
        unpremultiply,
        as_pillow,
        omits_nan,
    )
