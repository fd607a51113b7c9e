"""Rank filters by sorting every window."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

PAD_MODES = {
    "replicate": "edge",
    "reflect": "symmetric",
    "mirror": "reflect",
    "wrap": "wrap",
    "constant": "constant",
}


def mask_of(shape, width, height):
    mask = np.zeros((height, width), bool)
    for y, x in np.ndindex(mask.shape):
        dx, dy = x - width // 2, y - height // 2
        inside = {"box": True, "cross": dx * dy == 0, "disk": dx**2 + dy**2 <= (width / 2) ** 2}
        mask[y, x] = inside[shape]
    return mask


def solid_of(shape, width, height, depth):
    mask = np.zeros((depth, height, width), bool)
    for cell in np.ndindex(mask.shape):
        offsets = np.subtract(cell, np.array(mask.shape) // 2)
        is_on_axis, is_near = np.count_nonzero(offsets) <= 1, offsets @ offsets <= (width / 2) ** 2
        mask[cell] = {"box": True, "cross": is_on_axis, "disk": is_near}[shape]
    return mask


def rank_filter(image, mask, rank, border="replicate", fill=0, nan="propagate"):
    """For layouts HW and HWC, or with a mask of three dimensions DHW and DHWC."""
    padding = [(side // 2, (side - 1) // 2) for side in mask.shape] + [(0, 0)] * (
        image.ndim - mask.ndim
    )
    constant = {"constant_values": image.dtype.type(fill)} if border == "constant" else {}
    padded = np.pad(image, padding, PAD_MODES[border], **constant)
    windows = sliding_window_view(padded, mask.shape, range(mask.ndim))[..., mask.astype(bool)]
    if image.dtype.kind != "f":
        return np.sort(windows)[..., rank]

    is_nan = np.isnan(windows)
    order = np.lexsort((~np.signbit(windows), np.where(is_nan, 0, windows), is_nan))
    cells, numbers = windows.shape[-1], (~is_nan).sum(-1, keepdims=True)
    ranks = np.floor((rank + 0.5) * numbers / cells).astype(int)
    found = np.take_along_axis(windows, np.take_along_axis(order, ranks, -1), -1)
    found[numbers == 0 if nan == "omit" else numbers < cells] = np.nan
    return found[..., 0]
