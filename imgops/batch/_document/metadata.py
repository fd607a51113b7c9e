"""What a file says about its picture, and how that follows the picture's changes."""

from dataclasses import dataclass, field, replace
from typing import Literal

from PIL.ExifTags import IFD, Base

from imgops.batch._document import exif_tags, xmp_packet
from imgops.batch._document.pictures import Size, swaps_axes

Policy = Literal["keep", "web", "none"]

_CREDIT_TAGS = (Base.Artist, Base.Copyright)
_CREDIT_TEXTS = ("Author", "Copyright")


@dataclass(frozen=True)
class Resolution:
    """Pixels per unit, with the unit numbered as in TIFF: 1 unnamed, 2 inch, 3 centimetre."""

    across: float
    down: float
    unit: int = 2

    @property
    def dpi(self) -> tuple[float, float] | None:
        """Pixels per inch, or None if JPEG's 16 bits, the narrowest field, cannot say it."""
        units_per_inch = {2: 1, 3: 2.54}.get(self.unit)
        if units_per_inch is None or max(self.across, self.down) * units_per_inch > 65535:
            return None
        return max(1, self.across * units_per_inch), max(1, self.down * units_per_inch)


@dataclass(frozen=True)
class Metadata:
    orientation: int = 1
    resolution: Resolution | None = None
    profile: bytes = b""
    # Colour described without a profile: H.273 primaries and transfer, and PNG's own chunks.
    cicp: tuple[int, int] | None = None
    png_colour: dict[bytes, bytes] = field(default_factory=dict)
    white_is_zero: bool = False  # measurements that are shown as a negative
    exif: exif_tags.Tags = field(default_factory=dict)
    xmp: bytes = b""
    iptc: bytes = b""
    text: dict[str, str] = field(default_factory=dict)
    # Credits found in IPTC or text, as the EXIF tags that carry them under the "web" policy.
    credits: exif_tags.Tags = field(default_factory=dict)

    def upright(self) -> "Metadata":
        resolution = self.resolution
        if resolution and swaps_axes(self.orientation):
            resolution = replace(resolution, across=resolution.down, down=resolution.across)
        exif = {tag: value for tag, value in self.exif.items() if tag != Base.Orientation}
        xmp = xmp_packet.without_orientation(self.xmp)
        return replace(self, orientation=1, resolution=resolution, exif=exif, xmp=xmp)

    def resized(self, old: Size, new: Size) -> "Metadata":
        """Keep the picture's physical size, so that measurements and prints stay true."""
        if not self.resolution:
            return self
        across = self.resolution.across * new[0] / old[0]
        down = self.resolution.down * new[1] / old[1]
        return replace(self, resolution=Resolution(across, down, self.resolution.unit))

    def under(self, policy: Policy) -> "Metadata":
        """Apply a policy to all but colour. "web" lists what stays, so nothing unknown leaks."""
        if policy == "keep":
            return self
        bare = replace(self, exif={}, xmp=b"", iptc=b"", text={})
        if policy == "none":
            return bare
        return replace(
            bare,
            exif=self.credits | {tag: self.exif[tag] for tag in _CREDIT_TAGS if tag in self.exif},
            xmp=self.xmp and xmp_packet.credits_only(self.xmp),
        )

    def describing(self, size: Size) -> "Metadata":
        """Bring up to date those EXIF tags that repeat the picture's size and resolution."""
        current: exif_tags.Tags = {Base.ImageWidth: size[0], Base.ImageLength: size[1]}
        current |= {Base.ExifImageWidth: size[0], Base.ExifImageHeight: size[1]}
        if self.resolution:
            current[Base.XResolution] = self.resolution.across
            current[Base.YResolution] = self.resolution.down
            current[Base.ResolutionUnit] = self.resolution.unit

        def updated(tags: exif_tags.Tags) -> exif_tags.Tags:
            return {
                tag: updated(value) if tag == IFD.Exif else current.get(tag, value)
                for tag, value in tags.items()
            }

        return replace(self, exif=updated(self.exif))


def credits_in(text: dict[str, str]) -> exif_tags.Tags:
    pairs = zip(_CREDIT_TAGS, _CREDIT_TEXTS, strict=True)
    return {tag: text[key].encode(errors="replace") for tag, key in pairs if key in text}
