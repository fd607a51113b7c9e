"""What a file says about its picture, and how that follows the picture's changes."""

from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple, TypeAlias

from PIL.ExifTags import IFD, Base

from imgops.batch._document import cicp, colour, xmp_packet
from imgops.batch._document import iptc as iptc_records
from imgops.batch._document.exif import MAIN, Exif
from imgops.batch._document.pictures import (
    Picture,
    Size,
    is_proportional,
    orientation_of,
    swaps_axes,
    turn_back,
)

UNNAMED, INCH, CENTIMETRE = 1, 2, 3  # units, numbered as in TIFF
OBLONG_PIXELS = "its pixels are not square, so after the turn their stated size is not true"

_UNCALIBRATED = 0xFFFF
_ADOBE_RGB_MARK = b"R03"


@dataclass(frozen=True)
class Resolution:
    """Pixels per unit."""

    across: float
    down: float
    unit: int = INCH

    @classmethod
    def stated(cls, across: float | None, down: float | None, unit: Any) -> "Resolution | None":
        if across and down and all(0 < side < 2**32 for side in (across, down)):
            if per_centimetre := {4: 10, 5: 10_000}.get(unit):  # tifffile's mm and µm
                return cls.stated(across * per_centimetre, down * per_centimetre, CENTIMETRE)
            return cls(float(across), float(down), int(unit) if unit in (2, 3) else UNNAMED)
        return None

    @property
    def is_placeholder(self) -> bool:
        """Programs write 72 or 96 dpi when they know no physical size."""
        return self.unit == INCH and self.across == self.down and self.across in (72, 96)

    @property
    def dpi(self) -> tuple[float, float] | None:
        """Pixels per inch, or None if JPEG's 16 bits, the narrowest field, cannot say it."""
        units_per_inch = {INCH: 1, CENTIMETRE: 2.54}.get(self.unit)
        if units_per_inch is None or max(self.across, self.down) * units_per_inch > 65535:
            return None
        return max(1, self.across * units_per_inch), max(1, self.down * units_per_inch)

    @property
    def aspect(self) -> tuple[int, int]:
        """The shape of a pixel, for a format that says only that where it has no unit."""
        if self.across == self.down:
            return 1, 1
        longer = max(self.across, self.down)
        scale = 1 if longer < 1 << 16 and self.across % 1 == self.down % 1 == 0 else 1e4 / longer
        return max(1, round(self.across * scale)), max(1, round(self.down * scale))


class Importance(IntEnum):
    INCIDENTAL = 0  # nobody misses it, so its loss is never named
    METADATA = 1  # a policy may ask for its removal
    CONTENT = 2  # its loss is always named


class ExtraKey(Enum):
    """The extras that some code looks for."""

    GEOTIFF = auto()
    HDR_DISPLAY = auto()
    JPEG_SEGMENT = auto()
    OME = auto()
    PHOTOSHOP = auto()
    PNG_CHUNK = auto()
    RAW_PROFILE = auto()  # a colour profile that cannot be applied to the samples
    STRUCTURE = auto()  # it stands for what the document's structure holds
    TIFF_TAGS = auto()
    WEBP_CHUNK = auto()


class Lifetime(Enum):
    """For how long an extra's data stays true."""

    SAME_PIXELS = auto()
    SAME_VIEW = auto()  # until a crop, a turn or a mirror
    ALWAYS = auto()


class Extra(NamedTuple):
    """Any part of a file that has no field of its own. Only its own format can write `data`."""

    name: str
    importance: Importance = Importance.METADATA
    key: ExtraKey | None = None
    data: Any = None
    loss: str = ""  # the notice, if "NAME not kept in FORMAT" will not do
    lifetime: Lifetime = Lifetime.SAME_PIXELS


TRAILING_DATA = Extra("data after the end of the picture", Importance.CONTENT)


class Text(NamedTuple):
    value: bytes  # UTF-8 where that is known
    key: bytes = b"Comment"
    translation: bytes = b"\0"  # PNG's language and translated key, with a zero between them


# (a, b, c, d, e, f) takes x, y to ax + by + c, dx + ey + f. Pixels' corners are whole numbers.
Affine: TypeAlias = tuple[float, float, float, float, float, float]


@dataclass(frozen=True)
class Reshaping:
    """How a picture's geometry has changed since it was stored."""

    scale: tuple[float, float] = (1, 1)  # along the present axes
    is_transposed: bool = False
    is_reframed: bool = False  # cropped, turned or mirrored, so that old positions mean nothing
    to_stored: Affine | None = (1, 0, 0, 0, 1, 0)  # where each place was, unless that is unknown

    @property
    def changes_nothing(self) -> bool:
        return self == _AS_STORED

    @property
    def is_slanted(self) -> bool:
        return bool(self.to_stored and self.to_stored[0] and self.to_stored[1])

    @property
    def orientation(self) -> int:
        """The nearest turn, by its number in EXIF, that takes the stored picture to this one."""
        a, b, _, d, e, _ = self.to_stored or (1, 0, 0, 0, 1, 0)
        swap = abs(b) > abs(a)
        down, across = (b, d) if swap else (e, a)
        return orientation_of(swap, 1 if down > 0 else -1, 1 if across > 0 else -1)

    def then(self, to_before: Affine | None) -> Affine | None:
        """Return `to_stored` after one more change."""
        if not (self.to_stored and to_before):
            return None
        (a, b, c, d, e, f), (g, h, i, j, k, m) = self.to_stored, to_before
        across = a * g + b * j, a * h + b * k, a * i + b * m + c
        return *across, d * g + e * j, d * h + e * k, d * i + e * m + f


_AS_STORED = Reshaping()


@dataclass(frozen=True)
class Metadata:
    orientation: int = 1
    resolution: Resolution | None = None
    profile: bytes = b""
    # Colour described without a profile: H.273 primaries and transfer, and PNG's own chunks.
    cicp: tuple[int, int] | None = None
    png_colour: dict[bytes, bytes] = field(default_factory=dict)
    white_is_zero: bool = False  # measurements that are shown as a negative
    exif: Exif = field(default_factory=Exif)
    xmp: bytes = b""
    iptc: bytes = b""
    text: tuple[Text, ...] = ()
    extras: tuple[Extra, ...] = ()
    reshaping: Reshaping = _AS_STORED
    no_data: float | None = None  # the value of a sample that was not measured, as NaN always is
    # Of uint16 samples that do not fill their type, such as 12. White is then 2**bits - 1.
    significant_bits: int | None = None
    has_new_levels: bool = False  # values were scaled or shifted, so a display range is stale
    fills_type: bool = False  # it was stretched, so black and white are its type's ends, or 0 and 1

    def interpreted(self, names_colours: bool = False) -> "Metadata":
        """Complete what a format's own fields say with what its EXIF and XMP say."""
        exif, extras, xmp = self.exif, self.extras, xmp_packet.as_utf8(self.xmp)
        if exif.is_damaged:
            loss = "malformed EXIF tags dropped" if exif else "damaged EXIF dropped"
            extras += (Extra("damaged EXIF", Importance.CONTENT, loss=loss),)
        orientation = exif.number((MAIN, Base.Orientation)) or (xmp and xmp_packet.orientation(xmp))
        resolution = Resolution.stated(
            exif.number((MAIN, Base.XResolution)),
            exif.number((MAIN, Base.YResolution)),
            exif.number((MAIN, Base.ResolutionUnit)) or INCH,
        )
        if resolution == Resolution(1, 1, UNNAMED):
            resolution = None  # what writers put when they know none
        is_adobe_rgb = (
            exif.number((IFD.Exif, Base.ColorSpace)) in (_UNCALIBRATED, 2)  # 2 is Sony's
            and exif.text((IFD.Interop, 1)) == _ADOBE_RGB_MARK
            and not names_colours
        )
        return replace(
            self,
            orientation=int(orientation) if orientation and orientation in range(1, 9) else 1,
            resolution=self.resolution or resolution,
            profile=self.profile or (colour.adobe_rgb() if is_adobe_rgb else b""),
            xmp=xmp,
            iptc=iptc_records.without_preview(self.iptc),
            extras=extras,
        )

    def turned(self, orientation: int, old: Size) -> "Metadata":
        """Follow the turn that brings a picture of this EXIF orientation upright."""
        return self.reframed(swaps_axes(orientation), turn_back(old, orientation))

    def reframed(self, is_transposed: bool, to_before: Affine | None = None) -> "Metadata":
        """Follow a crop, a turn or a mirror, which leave the pixels as large as they were."""
        resolution, scale = self.resolution, self.reshaping.scale
        if is_transposed:
            resolution = resolution and Resolution(
                resolution.down, resolution.across, resolution.unit
            )
            scale = scale[1], scale[0]
        is_transposed ^= self.reshaping.is_transposed
        reshaping = Reshaping(scale, is_transposed, True, self.reshaping.then(to_before))
        return replace(self, resolution=resolution, reshaping=reshaping)

    def rescaled(self, old: Size, new: Size) -> "Metadata":
        """Keep the picture's physical size, so that measurements and prints stay true."""
        across, down = new[0] / old[0], new[1] / old[1]
        if is_proportional(old, new):  # rounding the shorter side must not squash the pixels
            across = down = across if old[0] >= old[1] else down
        resolution, scale = self.resolution, self.reshaping.scale
        if resolution and not resolution.is_placeholder:
            resolution = Resolution(
                resolution.across * across, resolution.down * down, resolution.unit
            )
        reshaping = replace(
            self.reshaping,
            scale=(scale[0] * across, scale[1] * down),
            to_stored=self.reshaping.then((old[0] / new[0], 0, 0, 0, old[1] / new[1], 0)),
        )
        return replace(self, resolution=resolution, reshaping=reshaping)

    def profile_for(self, picture: Picture) -> bytes:
        """The one that says what its colours are. It is empty for sRGB, and for HDR."""
        profile = self.profile or (cicp.as_profile(*self.cicp) if self.cicp else b"")
        return profile if colour.describes(profile, picture) else b""

    def data_of(self, key: ExtraKey) -> list[Any]:
        return [each.data for each in self.extras if each.key == key and each.data]


def pixel_shape(across: int, down: int) -> Resolution | None:
    """Read a density that has no unit, which says something only if the pixels are oblong."""
    return None if across == down else Resolution.stated(across, down, UNNAMED)


def from_whole_metres(*dpi: float) -> Resolution | None:
    """Undo a format's rounding to whole pixels per metre, which cannot say 300 dpi."""
    across, down = (round(side) if abs(side - round(side)) < 0.013 else side for side in dpi)
    return Resolution.stated(across, down, INCH)
