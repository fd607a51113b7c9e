"""Plan the two passes of a filtered resize: their arithmetic, their order and their weights."""

from . import _weights
from ._arrays import scratch_like
from ._dispatch import kernels
from ._kernels.raster import Raster
from ._kernels.weights import SUPPORTS
from ._resize_geometry import Span
from ._sample_types import DType
from ._threads import threads_for, threads_for_bytes
from ._weights import BOX, Form

MOST_FLOAT32_TAPS = 128  # rounding errors grow with the length of a sum
LARGEST_RING_BYTES = 8 << 20


def in_fixed_point(
    source: Raster,
    target: Raster,
    across: Span,
    down: Span,
    filter: int,
    *,
    antialias: bool = True,
    orders_passes: bool = True,
    premultiply: bool = False,
    unpremultiply: bool = False,
) -> None:
    """Resize bytes as Pillow does: rounded after the reducing gap, and after each pass."""
    if across.group > 1 or down.group > 1:
        reduced = scratch_like(source, (across.cells, down.cells))
        region = across.first, down.first, across.stop, down.stop
        threads = threads_for_bytes(source.nbytes)
        groups = across.group, down.group
        kernels.reduce.run(source, reduced, region, groups, premultiply, False, threads)
        source, premultiply = reduced, False
        across, down = across.after_reducing(), down.after_reducing()

    if antialias:
        lost_rows, lost_columns = down.stop - down.outputs, across.stop - across.outputs
        vertical_first = orders_passes and lost_rows > max(2 * lost_columns, 0)
    else:
        vertical_first = down.outputs < down.extent
    forms = Form.ALIGNED_QUADS if kernels.resample.SUMS_QUADS else Form.ALIGNED_PAIRS, Form.PAIRS
    treatment = False, premultiply, unpremultiply
    _run(source, target, across, down, filter, antialias, forms, 1, vertical_first, treatment)


def in_floats(
    source: Raster,
    target: Raster,
    across: Span,
    down: Span,
    filter: int,
    dtype: DType,
    *,
    antialias: bool,
    alpha: bool,
    linear: bool,
) -> None:
    """Resize any type with one rounding, at the end."""
    tallest = _taps(down, filter, antialias)
    longest = max(_taps(across, filter, antialias), tallest)
    # Dividing by a faint alpha magnifies the error, as does the steep start of the sRGB curve.
    needs_double = (
        dtype.itemsize == 8
        or dtype == "i4"
        or (longest > MOST_FLOAT32_TAPS and dtype != "f2")
        or ((alpha or linear) and dtype.itemsize > 1 and dtype != "f2")
    )
    form, work_bytes = (Form.FLOAT64, 8) if needs_double else (Form.FLOAT32, 4)
    # The vertical pass is the cheaper, so it takes the larger picture if its rows fit in memory.
    ring_bytes = tallest * across.extent * across.group * source.lanes * work_bytes
    vertical_first = down.outputs < down.extent * down.group and (
        across.outputs >= across.extent
        or ring_bytes <= LARGEST_RING_BYTES
        or tallest <= down.stop / 32
    )
    treatment = linear, alpha, alpha
    forms = form, form
    _run(
        source,
        target,
        across,
        down,
        filter,
        antialias,
        forms,
        work_bytes,
        vertical_first,
        treatment,
    )


def _taps(span: Span, filter: int, antialias: bool) -> float:
    widening = max(span.extent / span.outputs, 1) if antialias else 1
    return min(2 * SUPPORTS[filter] * widening * span.group, span.stop - span.first)


def _run(
    source: Raster,
    target: Raster,
    across: Span,
    down: Span,
    filter: int,
    antialias: bool,
    forms: tuple[Form, Form],
    work_bytes: int,
    vertical_first: bool,
    treatment: tuple[bool, bool, bool],
) -> None:
    if across.only_crops() and down.only_crops():
        filter = BOX
    kernels.resample.run(
        source,
        target,
        _weights.taps(across, filter, antialias, forms[0]),
        _weights.taps(down, filter, antialias, forms[1]),
        work_bytes,
        vertical_first,
        treatment,
        threads_for((source.nbytes + target.nbytes) / 6),
    )
