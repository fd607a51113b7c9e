"""Colour named by code points (ITU-T H.273), as AVIF, HEIC and PNG may do instead of a profile."""

from functools import cache

import numpy as np

from imgops.batch._document import colour

UNSPECIFIED = 2

# BT.709 or unspecified; and the ordinary gamma curves, which viewers all show as sRGB.
_SRGB_PRIMARIES = (1, UNSPECIFIED)
_SRGB_TRANSFERS = (1, 2, 6, 13, 14, 15)
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}

_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
# The white point, then x and y of red, green and blue (H.273, table 2).
_PRIMARIES = {
    **dict.fromkeys(_SRGB_PRIMARIES, (colour.D65, colour.SRGB_PRIMARIES)),
    5: (colour.D65, (0.640, 0.330, 0.290, 0.600, 0.150, 0.060)),
    **dict.fromkeys((6, 7), (colour.D65, (0.630, 0.340, 0.310, 0.595, 0.155, 0.070))),
    9: (colour.D65, (0.708, 0.292, 0.170, 0.797, 0.131, 0.046)),
    11: ((0.314, 0.351), _P3),
    12: (colour.D65, _P3),
}


def unless_srgb(primaries: int, transfer: int) -> tuple[int, int] | None:
    is_srgb = primaries in _SRGB_PRIMARIES and transfer in _SRGB_TRANSFERS
    return None if is_srgb else (primaries, transfer)


@cache
def as_profile(primaries: int, transfer: int) -> bytes:
    """Return an ICC profile that says the same, or nothing where none can, as for HDR."""
    if primaries not in _PRIMARIES:
        return b""
    if transfer in _GAMMAS:
        return colour.rgb_profile(*_PRIMARIES[primaries], gamma=_GAMMAS[transfer])
    if transfer not in _SRGB_TRANSFERS:
        return b""
    coded = np.linspace(0, 1, 256)
    light = np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    curve = np.rint(light * 65535).astype(np.uint16)
    return colour.rgb_profile(*_PRIMARIES[primaries], transferfunction=curve)
