"""How the samples of a page, or of a stack of like pages, become a flat list of frames."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from imgops.batch._document.pictures import Array, Size
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats.tiff.imagej import Settings
from imgops.batch._formats.tiff.pages import COLOUR_SAMPLES

Kind = Literal["page", "imagej", "scanimage", "shaped"]  # the last is tifffile's own

CHANNEL_AXES = "CSE"  # in tifffile's letters: channels, samples and wavelengths


@dataclass(frozen=True)
class Series:
    kind: Kind = "page"
    shape: tuple[int, ...] = ()  # of the stack, without the picture's own axes
    axes: str = ""
    picture_axes: str = "YX"
    sample_axis: str = ""  # its name, if the file has one; "S" means colours
    size: Size = (0, 0)
    samples: int = 1  # in a pixel
    dtype: Any = None
    bits: int = 0
    is_data: bool = False  # its values are measurements, however they are shown
    # The samples that make a picture come first. Each of the others becomes a grey frame.
    planes: int = 1
    photometric: int | None = None  # as stored, if none of them make a picture
    extra_samples: tuple[int, ...] = ()  # the kinds of those that are no picture's colour or alpha
    is_planar: bool = False
    is_compressed: bool = True
    was_inverted: bool = False
    has_mask: bool = False  # in a page of its own, and in the frames as their alpha
    has_own_tags: bool = False  # its later pages do
    table: Array | None = None  # (3, N) colours that are laid over data
    is_indexed: bool = False  # the table has a colour for each value, not for a display range
    imagej: Settings | None = None
    properties: dict[str, Any] = field(default_factory=dict)  # tifffile's
    header: bytes = b""  # ScanImage's

    @property
    def page_count(self) -> int:
        return math.prod(self.shape)

    @property
    def frame_count(self) -> int:
        return self.page_count * self.planes

    @property
    def is_narrow(self) -> bool:
        """Data of a few bits keeps its values, where a picture is scaled to fill 8."""
        return self.is_data and self.bits in range(2, 8) and not self.is_indexed

    @property
    def is_offset(self) -> bool:
        """ImageJ stores int16 as uint16, with a curve that takes 32768 off."""
        is_plain = self.dtype == np.uint16 and self.samples == 1 and not self.is_indexed
        return bool(is_plain and self.imagej and self.imagej.is_signed)

    def channels(self) -> list[int]:
        """Return the number of each frame's channel, or of the first of its samples."""
        if self.frame_count == 1:
            return [0]
        grid, axes = (*self.shape, self.planes), self.axes + (self.sample_axis or "S")
        counts = [n if axis in CHANNEL_AXES else 1 for axis, n in zip(axes, grid, strict=True)]
        numbers = np.arange(math.prod(counts)).reshape(counts)
        if self.photometric is None and numbers.size == self.planes:  # colours, then other samples
            numbers[..., 1:] += self.samples - self.planes
        return np.broadcast_to(numbers, grid).ravel().tolist()

    def selected(self, frames: Sequence[int], pooled: int) -> "Series":
        """Return one of just these frames, which fill a smaller grid. Axes of one plane go."""
        if len(frames) == self.frame_count:
            return self
        *places, bands = map(np.unique, np.unravel_index(frames, (*self.shape, self.planes)))
        along = dict(enumerate(zip(self.axes, places, strict=True)))
        long = [(axis, len(kept)) for axis, kept in along.values() if len(kept) > 1]
        cut = {axis: kept for at, (axis, kept) in along.items() if len(kept) < self.shape[at]}
        new = replace(self, shape=tuple(n for _, n in long), axes="".join(a for a, _ in long))
        new = replace(new, header=b"", has_own_tags=self.has_own_tags and new.page_count > 1)
        if len(bands) < self.planes:
            cut[self.sample_axis or "S"], new = bands, new._with_planes(len(bands))
        if self.kind == "scanimage" and new.page_count > 1:  # its own tags would mislead
            new = replace(new, kind="shaped")
        spacing = self.properties.get("spacing")
        if pooled > 1 and "T" not in cut and isinstance(spacing, (int, float)):
            new = replace(new, properties=self.properties | {"spacing": spacing * pooled})
        if not self.imagej:
            return new
        pages = sorted({frame // self.planes for frame in frames})
        counts = {axis: len(kept) for axis, kept in cut.items()}
        settings = self.imagej.selected(pages, self.page_count, counts, pooled)
        channel = cut.get("C", cut.get("S", [0] * (new.frame_count == 1)))
        if len(channel) == 1:
            settings, table = settings.of_channel(int(channel[0]))
            new = new if table is None else replace(new, table=table)
        return replace(new, imagej=settings)

    def _with_planes(self, count: int) -> "Series":
        if count == 1:
            return replace(self, planes=1, photometric=None, extra_samples=(), sample_axis="")
        grey, others = PHOTOMETRIC.MINISBLACK, (EXTRASAMPLE.UNSPECIFIED,) * (count - 1)
        return replace(self, planes=count, samples=count, photometric=grey, extra_samples=others)


class Part(NamedTuple):
    """A series, and where its samples are."""

    pages: list[Any]
    series: Series
    run: Any = None  # tifffile's series, if the planes follow the first without pages of their own
    mask: Any = None

    @property
    def page(self) -> Any:
        """The one that describes them all."""
        return self.pages[0]

    @property
    def is_by_rows(self) -> bool:
        """tifffile gives each row a page if the last axis is not one that it takes for colours."""
        return bool(self.series.samples != self.page.samplesperpixel)


def part_of(pages: list[Any], source: Any, known: Series, mask: Any = None) -> Part:
    """`source` is tifffile's series or page, and `known` is what the file's description gave."""
    page = pages[0]
    is_palette = page.photometric == PHOTOMETRIC.PALETTE
    is_data = known.is_data or page.dtype.kind in "if" or (is_palette and page.dtype.itemsize > 1)
    series = replace(
        _with_axes(known, source, page),
        dtype=page.dtype,
        bits=page.bitspersample if isinstance(page.bitspersample, int) else 8,
        is_data=is_data,
        is_planar=page.shaped[0] > 1,
        is_compressed=page.compression != COMPRESSION.NONE,
        was_inverted=page.photometric == PHOTOMETRIC.MINISWHITE and not is_data,
        has_mask=mask is not None,
        table=colour_table(page) if is_palette and is_data else _display_table(page, known),
        is_indexed=is_palette and is_data,
    )
    run = source if source.size > len(pages) * page.size else None
    return Part(pages, _with_planes(series, page, mask is not None), run, mask)


def _with_axes(series: Series, source: Any, page: Any) -> Series:
    separate, _, height, width, contiguous = page.shaped
    shape, axes, samples = tuple(source.shape), source.axes, separate * contiguous
    inner: tuple[int, ...] = (samples, height, width) if separate > 1 else (height, width, samples)
    if (
        samples == 1
        and shape[-2:] == (height, width)
        and (shape[-3:], axes[-3:-1]) != (inner, "YX")
    ):
        inner = height, width
    if shape[-len(inner) :] != inner:
        count = source.size // (height * width * samples)
        stack = (count,) * (count > 1)
        return replace(
            series, shape=stack, axes="Q" * len(stack), size=(width, height), samples=samples
        )
    if samples == 1 and {*axes[-3:-1]} == {"X", "Y"} and series.kind == "shaped":  # by rows
        height, width, samples = inner = shape[-3:]
    outer, own = axes[: -len(inner)], axes[-len(inner) :]
    if {"X", "Y"} & {*outer}:
        raise UnsupportedError(f"a stack with the axes {axes} is not supported")
    picture_axes, sample_axis = (own[1:], own[0]) if separate > 1 else (own[:2], own[2:])
    # tifffile stores any four planes as RGBA, and deep ones are hardly ever that.
    is_guess = series.kind == "shaped" and "axes" not in series.properties
    if (
        is_guess
        and separate == 4
        and page.dtype != np.uint8
        and page.photometric == PHOTOMETRIC.RGB
    ):
        sample_axis = "Q" if any(page.extrasamples) else sample_axis
    return replace(
        series,
        shape=shape[: len(outer)],
        axes=outer,
        picture_axes=picture_axes,
        sample_axis=sample_axis,
        size=(width, height),
        samples=samples,
    )


def _with_planes(series: Series, page: Any, has_mask: bool) -> Series:
    colours = COLOUR_SAMPLES[page.photometric]
    extra = series.samples - colours
    kinds = ((EXTRASAMPLE.UNSPECIFIED,) * extra + page.extrasamples)[len(page.extrasamples) :]
    is_implied = extra == 1 and not (page.extrasamples or has_mask)
    has_alpha = bool(extra and kinds[0]) or (is_implied and (colours > 1 or not series.is_data))
    if page.photometric == PHOTOMETRIC.SEPARATED:
        has_alpha, is_picture = False, page.dtype == np.uint8
    else:
        is_picture = colours > 1 or extra == has_alpha
    is_rgb = (series.sample_axis, series.samples, series.is_planar) == ("C", 3, False)
    are_channels = series.samples > 1 and series.sample_axis not in "S" and not is_rgb
    if is_picture and (not are_channels or page.photometric == PHOTOMETRIC.YCBCR):
        return replace(series, planes=1 + extra - has_alpha, extra_samples=kinds[has_alpha:])
    return replace(
        series,
        planes=series.samples,
        photometric=page.photometric,
        extra_samples=kinds,
        was_inverted=False,
    )


def colour_table(page: Any) -> Array:
    """Return 16-bit colours for every value of the samples' type."""
    table = _stored_table(page)
    if table is None:
        raise damaged("its palette is missing")
    if page.dtype.kind not in "ub" or page.dtype.itemsize > 2:
        raise damaged("its palette does not fit its samples")
    length = 256**page.dtype.itemsize
    if table.shape[1] >= length:
        return table[:, :length]
    return np.pad(table, ((0, 0), (0, length - table.shape[1])))


def _display_table(page: Any, series: Series) -> Array | None:
    table = _stored_table(page) if series.imagej else None
    return table if table is not None and table.shape[1] == 256 else None


def _stored_table(page: Any) -> Array | None:
    table = page.colormap
    if not isinstance(table, np.ndarray) or table.ndim != 2 or not table.size:
        return None
    table = table.astype(np.uint16, copy=False)
    # Some writers store 8-bit entries where the standard has 16.
    return table if table.max() > 255 or table.shape[1] > 256 else table * np.uint16(257)


def table_for(series: Series, dtype: Any) -> Array | None:
    """Return a colour for each value of this type, if the table gives that."""
    if series.table is not None and dtype == np.uint8:
        return series.table[:, :: 1 if series.table.shape[1] == 256 else 257]
    return series.table if series.is_indexed and dtype == series.dtype == np.uint16 else None
