"""SciPy's rank filters and flat morphology on our kernels."""

import math
from typing import Any, NamedTuple

import numpy as np

from imgops._core import borders, pictures
from imgops._core.borders import LONGEST_WINDOW, BorderName
from imgops._core.kernels.plans import Plan
from imgops._core.sample_types import Array
from imgops.rank import _footprints, _plan

from . import _scipy, _windows
from ._windows import BORDERS, LINE_BORDERS, run_unless_slower

MOST_REPEATS = 16  # of a binary erosion; after them SciPy's, which follows only the changes, wins


def rank_filter(
    input: Array, rank: Any, footprint: Array, output: Array, mode: int, cval: Any, origins: Any
) -> bool | None:
    if (time := input.size * footprint.size * 4) < _windows.CALLING_NANOSECONDS:
        return None
    details = footprint, BORDERS.get(mode), cval, origins
    return run_unless_slower(time, _grey_rank, input, output, rank, *details)


def rank_filter_1d(
    input: Array, rank: Any, size: int, output: Array, mode: int, cval: Any, origin: Any
) -> bool | None:
    if input.dtype != output.dtype:
        return None
    return rank_filter(input, rank, np.ones(size, bool), output, mode, cval, [origin])


def min_or_max_filter(
    input: Array,
    footprint: Array,
    structure: Array | None,
    output: Array,
    mode: int,
    cval: Any,
    origins: Any,
    minimum: int,
) -> bool | None:
    if structure is not None:
        return None
    if (time := input.size * footprint.size * 0.8) < _windows.CALLING_NANOSECONDS:
        return None
    details = footprint, BORDERS.get(mode), cval, origins
    return run_unless_slower(time, _grey_rank, input, output, 0 if minimum else -1, *details)


def min_or_max_filter1d(
    input: Array,
    size: Any,
    axis: int,
    output: Array,
    mode: int,
    cval: Any,
    origin: Any,
    minimum: int,
) -> bool | None:
    if (time := input.size * 2.5) < _windows.CALLING_NANOSECONDS:  # whatever the size
        return None
    details = size, axis, mode, cval, origin
    return run_unless_slower(time, _extreme_of_line, input, output, bool(minimum), *details)


@pictures.planner("input")
def _extreme_of_line(
    input: Array,
    output: Array,
    least: bool,
    size: Any,
    axis: int,
    mode: int,
    cval: Any,
    origin: Any,
) -> Plan | None:
    if not isinstance(size, (int, np.integer)) or size > LONGEST_WINDOW:
        return None
    line, origins = _windows.along(axis, input.ndim, np.ones(int(size), bool), origin)
    return _of_levels(
        input, output, 0 if least else -1, line, LINE_BORDERS.get(mode), cval, origins
    )


def _of_levels(input: Array, output: Array, *others: Any) -> Plan | None:
    if input.dtype == bool:
        return _ranking(_windows.as_stored(input), _windows.as_stored(output), *others)
    return _ranking(input, output, *others)


def _ranking(
    input: Array,
    output: Array,
    rank: Any,
    footprint: Array,
    border: BorderName | None,
    cval: Any,
    origins: Any,
) -> Plan | None:
    dtype = input.dtype.newbyteorder("=")
    if not (
        border and all(map(_windows.is_real, (input, output))) and np.can_cast(dtype, output.dtype)
    ):
        return None
    fill = _windows.fill_of(cval, border, dtype)
    arrangement = _windows.arrange(input, output, footprint, origins)
    if fill is None or not (
        arrangement and isinstance(rank, (int, np.integer)) and footprint.any()
    ):
        return None
    window = _footprints.of_mask(arrangement.window)
    if not -window.cells <= rank < window.cells:
        return None
    source, result = arrangement.source(input), arrangement.result(output, dtype)
    ranking = _plan.ranking(
        source.raster,
        result.raster,
        window,
        int(rank) % window.cells,
        (borders.MODES[border], borders.bits_of(fill, dtype)),
        volume_planes=arrangement.shape[1],
    )
    return Plan(ranking, result, source, accepts=_ranks_as_we_do)


_grey_rank, _binary_rank = map(pictures.planner("input"), (_of_levels, _ranking))


def _ranks_as_we_do(input: Array) -> bool:
    """SciPy compares in float64, and where it puts a NaN depends on its place in the window."""
    if input.dtype.kind == "f":
        return not math.isnan(np.minimum.reduce(input, None))
    return input.itemsize < 8 or max(-int(input.min()), int(input.max())) <= 2**53


class _Erosion(NamedTuple):
    """It stands for SciPy's list of the pixels that changed, which only `binary_erosion2` reads."""

    structure: Array
    border_value: int
    origins: Any
    invert: int

    def run(self, input: Array, output: Array, time: float = math.inf) -> bool | None:
        # A dilation comes with its structure already mirrored.
        fill, rank = bool(self.border_value), -1 if self.invert else 0
        details = self.structure, "constant", fill, self.origins
        return run_unless_slower(time, _binary_rank, input, output, rank, *details)


def binary_erosion(
    input: Array,
    structure: Array,
    mask: Array | None,
    output: Array,
    border_value: Any,
    origins: Any,
    invert: int,
    center_is_true: Any,
    return_coordinates: int,
) -> int | tuple[int, _Erosion] | None:
    time = input.size * structure.size * 0.75
    if mask is not None or time < 5 * _windows.CALLING_NANOSECONDS:  # for the calls to NumPy
        return None
    if not (_windows.is_real(input) and structure.any() and isinstance(border_value, int)):
        return None
    if border_value not in (0, 1) or np.may_share_memory(input, output):
        return None
    before = _windows.as_stored(input) != 0
    erosion = _Erosion(structure, border_value, list(origins), invert)
    if not erosion.run(before, output, time):
        return None
    changed = int(not np.array_equal(before, output))
    return (changed, erosion) if return_coordinates else changed


def binary_erosion2(
    output: Array, structure: Array, mask: Any, repeats: int, origins: Any, invert: int, first: Any
) -> bool | None:
    """Repeat the `first` erosion in place; until nothing changes, if `repeats` is negative."""
    if not isinstance(first, _Erosion):
        return None
    while 0 < repeats <= MOST_REPEATS:
        first.run(output != 0, output)
        repeats -= 1
    if repeats:
        arguments = first.structure, None, output, first.border_value, first.origins, invert
        _, changes = _scipy.LOOPS.binary_erosion(output.copy(), *arguments, True, 1)
        _scipy.LOOPS.binary_erosion2(output, structure, mask, repeats - 1, origins, invert, changes)
    return True
