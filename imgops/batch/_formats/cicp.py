"""Colour named by code points (ITU-T H.273), as AVIF, HEIC and PNG may do instead of a profile."""

# BT.709 or unspecified; and the ordinary gamma curves, which viewers all show as sRGB.
_SRGB_PRIMARIES = (1, 2)
_SRGB_TRANSFERS = (1, 2, 6, 13)


def unless_srgb(primaries: int, transfer: int) -> tuple[int, int] | None:
    is_srgb = primaries in _SRGB_PRIMARIES and transfer in _SRGB_TRANSFERS
    return None if is_srgb else (primaries, transfer)
