"""ICC profiles whose effect is easy to predict."""

import itertools
import struct
from functools import cache

import imagecodecs


@cache  # each new profile has the time in it
def wide_gamut():
    return imagecodecs.cms_profile("adobergb")


@cache
def linear_grey():
    return imagecodecs.cms_profile("gray", gamma=1.0)


def grey_press():
    """A CMYK press whose coloured inks all print mid grey (L* 50), on white paper."""
    identity = struct.pack(">9i", *(65536 * (row == col) for row in range(3) for col in range(3)))
    corners = itertools.product((0, 1), repeat=4)
    grid = b"".join(
        bytes([0 if inks[3] else 128 if any(inks) else 255, 128, 128]) for inks in corners
    )
    ramp = bytes(range(256))
    table = b"mft1\0\0\0\0" + bytes([4, 3, 2, 0]) + identity + ramp * 4 + grid + ramp * 3
    directory = struct.pack(">I4sII", 1, b"A2B0", 144, len(table))
    header = struct.pack(
        ">I4xI4s4s4s12x4s", 144 + len(table), 0x02100000, b"prtr", b"CMYK", b"Lab ", b"acsp"
    )
    d50 = struct.pack(">3i", 63190, 65536, 54061)
    return (header.ljust(68, b"\0") + d50).ljust(128, b"\0") + directory + table
