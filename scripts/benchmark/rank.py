"""Rank filter cases."""

from functools import partial
from typing import Any

import numpy as np

from . import inputs
from .case import Case, Prepare, Section, Trial
from .inputs import FULL_HD, Array

SWEEP_SIZES = (3, 5, 7, 9, 11, 13, 15, 17, 21, 25, 31, 41, 51, 61, 81, 101, 131, 161, 201)
SWEEP_TYPES = ("uint8", "uint16", "float32")
SWEEP_CONTENTS = ("photo", "noise", "flat")


def _is_ranked(source: Array, size: int, shape: str, share: float, result: Array) -> bool:
    """Sort the windows of the corners and of some random pixels."""
    dy, dx = np.indices((size, size)) - size // 2
    inside = {"box": dx == dx, "cross": dx * dy == 0, "disk": dx**2 + dy**2 <= size**2 / 4}[shape]
    dy, dx, (height, width) = dy[inside], dx[inside], source.shape[:2]
    places = np.random.default_rng(1).integers(0, (height, width), (200, 2))
    for y, x in [(0, 0), (height - 1, width - 1), *places]:
        window = source[np.clip(y + dy, 0, height - 1), np.clip(x + dx, 0, width - 1)]
        if np.any(np.sort(window, axis=0)[int(len(window) * share)] != result[y, x]):
            return False
    return True


def ours(
    size: int,
    dtype: str = "uint8",
    mode: str = "L",
    shape: Any = "box",
    percentile: int = 50,
    content: str = "photo",
) -> Prepare:
    def prepare() -> Trial:
        import imgops

        source = inputs.array(FULL_HD, mode, dtype, content)
        return Trial(
            lambda: imgops.percentile_filter(source, size, percentile, footprint=shape),
            partial(_is_ranked, source, size, shape, percentile / 100),
        )

    return prepare


def opencv(size: int, dtype: str = "uint8", mode: str = "L", least: bool = False) -> Prepare:
    def prepare() -> Trial:
        import cv2

        source, box = inputs.array(FULL_HD, mode, dtype), np.ones((size, size), np.uint8)
        return Trial(
            lambda: cv2.erode(source, box) if least else cv2.medianBlur(source, size),
            partial(_is_ranked, source, size, "box", 0 if least else 0.5),
        )

    return prepare


def scipy(size: int, dtype: str) -> Prepare:
    def prepare() -> Trial:
        from scipy import ndimage

        source = inputs.array(FULL_HD, "L", dtype)
        return Trial(
            lambda: ndimage.median_filter(source, size, mode="nearest"),
            partial(_is_ranked, source, size, "box", 0.5),
        )

    return prepare


def _median(dtype: str, mode: str, size: int, target: float) -> Case:
    peer = {"OpenCV": opencv(size, dtype, mode)}
    if size > 5 and dtype != "uint8":
        peer = {"OpenCV on uint8": opencv(size)}
    colour = " RGB" * (mode == "RGB")
    return Case(f"median {size}, {dtype}{colour}", ours(size, dtype, mode), peer, target)


_MEDIAN_SIZES = (3, 5, 7, 9, 15, 31, 61)
_MEDIAN_TARGETS = {
    ("uint8", "L"): (1, 2, 25, 8, 2.5, 2.5, 2.5),
    ("uint8", "RGB"): (1, 2, 25, 8, 2.5, 2.5, 2.5),
    ("uint16", "L"): (1, 1.7, 15, 7, 0.8, 0.8, 0.8),
    ("float32", "L"): (0.9, 1.7, 6, 3, 0.3, 0.3, 0.3),
}

RANK = Section(
    "Rank filters",
    "1920×1080 arrays, with a box window. OpenCV refuses deeper types than uint8 above size 5.",
    [
        *(
            _median(dtype, mode, size, target)
            for (dtype, mode), targets in _MEDIAN_TARGETS.items()
            for size, target in zip(_MEDIAN_SIZES, targets, strict=True)
        ),
        *(
            Case(
                f"min {size}, uint8",
                ours(size, percentile=0),
                {"OpenCV": opencv(size, least=True)},
                target,
            )
            for size, target in [(3, 1), (15, 1.2), (61, 2.5)]
        ),
    ],
)

FOOTPRINTS = Section(
    "Other footprints, ranks and types",
    "The same arrays, beside imgops's own box median.",
    [
        *(
            Case(
                f"median {size}, float16",
                ours(size, "float16"),
                {"imgops uint16": ours(size, "uint16")},
                1 / 1.5,
            )
            for size in (3, 5, 7, 15, 61)
        ),
        *(
            Case(
                f"{label} {size}, {dtype}",
                ours(size, dtype, shape=shape, percentile=percentile),
                {"imgops box": ours(size, dtype)},
                1 if size <= 5 else 1 / 3,
            )
            for dtype in SWEEP_TYPES
            for label, shape, percentile, sizes in [
                ("cross median", "cross", 50, (3, 5, 15, 61)),
                ("disk median", "disk", 50, (5, 15, 61)),
                ("10th percentile", "box", 10, (15, 61)),
            ]
            for size in sizes
        ),
    ],
)


def sweep_name(dtype: str, content: str, size: int) -> str:
    return f"sweep {size}, {dtype} {content}"


def _sweep_peers(dtype: str, size: int) -> dict[str, Prepare]:
    peers = {"OpenCV": opencv(size, dtype)} if dtype == "uint8" or size <= 5 else {}
    return peers | ({"SciPy": scipy(size, dtype)} if size in (3, 7, 15) else {})


SWEEP = [
    Case(
        sweep_name(dtype, content, size),
        ours(size, dtype, content=content),
        _sweep_peers(dtype, size) if content == "photo" else {},
        variants=False,
    )
    for dtype in SWEEP_TYPES
    for content in SWEEP_CONTENTS
    for size in SWEEP_SIZES
]
