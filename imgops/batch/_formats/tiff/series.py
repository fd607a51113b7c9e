"""How a document's flat list of frames was arranged in its TIFF file."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Series:
    """One page, or a stack of like pages."""

    kind: Literal["page", "imagej", "shaped"] = "page"
    shape: tuple[int, ...] = ()  # of the stack, without the picture's own axes
    axes: str = ""
    size: tuple[int, int] = (1, 1)  # of a picture, as it was read
    # Samples that are not grey, RGB or 8-bit CMYK become a grey frame each.
    planes: int = 1
    is_planar: bool = False
    is_compressed: bool = True
    was_inverted: bool = False
    plane_tags: dict[str, Any] = field(default_factory=dict)
    properties: dict[str, Any] = field(default_factory=dict)  # ImageJ's, or tifffile's
    colormap: Any = None  # ImageJ's display table; the samples are measurements, not indices
    ome_xml: str = ""
    plane_profile: bytes = b""

    @property
    def frame_count(self) -> int:
        return math.prod(self.shape) * self.planes
