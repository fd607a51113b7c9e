"""Rank filter cases."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .case import Case, Prepare, Section, Trial
from .inputs import Array, InputSpec, Size

PAD_MODES = {
    "replicate": "edge",
    "reflect": "symmetric",
    "mirror": "reflect",
    "wrap": "wrap",
    "constant": "constant",
}
MOST_SCIPY_STEPS = 3e6  # samples times cells; it gets only as many rows as this allows


@dataclass(frozen=True)
class RankWorkload:
    picture: InputSpec
    window: Size
    shape: str = "box"  # or "cross", "disk" or "ring", which is given as a mask
    share: float = 0.5  # of the cells that lie below the rank
    border: str = "replicate"

    def __str__(self) -> str:
        kind = {0: "min", 0.5: "median", 1: "max"}.get(self.share, f"rank {self.rank()}")
        width, height = self.window
        return f"{kind}, {self.shape} {width}×{height}, {self.border}, of {self.picture}"

    def mask(self) -> Array:
        width, height = self.window
        dx, dy = np.broadcast_arrays(
            np.arange(width) - width // 2, np.arange(height)[:, None] - height // 2
        )
        distances = dx**2 + dy**2
        masks: dict[str, Array] = {
            "box": dx == dx,
            "cross": dx * dy == 0,
            "disk": distances <= width**2 / 4,
            "ring": (distances <= width**2 / 4) & (distances >= width**2 / 16),
        }
        return masks[self.shape]

    def rank(self) -> int:
        cells = int(self.mask().sum())
        return min(int(cells * self.share), cells - 1)

    def is_ranked(self, result: Any) -> bool:
        """Sort the windows of two corners and of some random pixels."""
        source, result = self.picture.samples(), self.picture.channels_last(result)
        rows, columns = (  # counted from 1, so that 0 is the constant
            np.pad(np.arange(1, length + 1), side // 2, PAD_MODES[self.border])  # type: ignore[call-overload]
            for length, side in zip(source.shape, self.window[::-1], strict=False)
        )
        (dy, dx), rank = self.mask().nonzero(), self.rank()
        count = min(200, 10**7 // len(dy))
        places = np.random.default_rng(1).integers(0, source.shape[:2], (count, 2))
        for y, x in [(0, 0), (len(source) - 1, source.shape[1] - 1), *places]:
            ys, xs = rows[y + dy], columns[x + dx]
            window = source[ys - 1, xs - 1] * (ys * xs > 0)[:, None]
            if np.any(np.partition(window, rank, axis=0)[rank] != result[y, x]):
                return False
        return True

    def imgops(self) -> Trial:
        import imgops

        source, size, rank = self.picture.given(), self.window, self.rank()
        footprint = self.mask() if self.shape == "ring" else self.shape
        options = self.picture.options(footprint=footprint, border=self.border)
        return Trial(lambda: imgops.rank_filter(source, size, rank, **options), self.is_ranked)

    def opencv(self) -> Trial:
        """It always gets the border that is its fastest."""
        import cv2

        parts, mask = self.picture.parts(), self.mask().astype(np.uint8)
        is_right = replace(self, border="replicate").is_ranked
        if self.share == 0.5:
            return Trial(lambda: [cv2.medianBlur(part, len(mask)) for part in parts], is_right)
        function = cv2.dilate if self.share else cv2.erode
        # Its default border leaves cells out, which is the same only for a solid shape.
        return Trial(
            lambda: [function(part, mask) for part in parts],
            None if self.shape == "ring" else is_right,
        )

    def scipy(self) -> Trial:
        from scipy import ndimage

        mask, rank, (width, height) = self.mask(), self.rank(), self.picture.size
        rows = int(min(max(MOST_SCIPY_STEPS / mask.sum() / width, 1), height))
        dtype = self.picture.dtype.replace("float16", "float32")
        part = replace(self, picture=InputSpec((width, rows), 1, dtype))
        source = part.picture.given()
        if height == len(mask) == 1:  # for which it has a faster algorithm
            source, mask = source[0], mask[0]
        mode = self.border.replace("replicate", "nearest")
        return Trial(
            lambda: ndimage.rank_filter(source, rank, footprint=mask, mode=mode).reshape(rows, -1),
            # It reflects wrongly in a picture that is much smaller than the window.
            part.is_ranked if rows >= self.window[1] else None,
            part.picture.count() / self.picture.count(),
        )

    def peers(self) -> dict[str, Prepare]:
        (width, height), dtype = self.window, self.picture.dtype
        if self.share in (0, 1):
            opencv_can = dtype not in ("float16", "int32")
        else:
            opencv_can = (
                (self.share, self.shape, width, width % 2) == (0.5, "box", height, 1)
                and (dtype == "uint8" or (width <= 5 and dtype in ("uint16", "int16", "float32")))
                and (width <= 5 or self.picture.channels in (1, 3, 4))
            )
        return {"OpenCV": self.opencv} if opencv_can else {"SciPy": self.scipy}


def square(size: int, dtype: str = "uint8", shape: str = "box", share: float = 0.5) -> RankWorkload:
    return RankWorkload(InputSpec(dtype=dtype), (size, size), shape, share)


def _median(dtype: str, channels: int, size: int, target: float) -> Case:
    workload = RankWorkload(InputSpec(channels=channels, dtype=dtype), (size, size))
    peers = (
        workload.peers()
        if "OpenCV" in workload.peers()
        else {"OpenCV on uint8": square(size).opencv}
    )
    colour = " RGB" * (channels == 3)
    return Case(f"median {size}, {dtype}{colour}", workload.imgops, peers, target)


def _beside_opencv(name: str, workload: RankWorkload, target: float) -> Case:
    return Case(f"{name}, {workload.picture.dtype}", workload.imgops, workload.peers(), target)


def _beside_box(name: str, workload: RankWorkload, size: int, target: float) -> Case:
    dtype = workload.picture.dtype
    return Case(
        f"{name}, {dtype}",
        workload.imgops,
        {f"imgops box {size}": square(size, dtype).imgops},
        target,
    )


TYPES = ("uint8", "uint16", "float32")
_MEDIAN_SIZES = (3, 5, 7, 9, 15, 31, 61)
_MEDIAN_TARGETS = {
    ("uint8", 1): (1, 2, 25, 8, 2.5, 2.5, 2.5),
    ("uint8", 3): (1, 2, 25, 8, 2.5, 2.5, 2.5),
    ("uint16", 1): (1, 1.7, 15, 7, 0.8, 0.8, 0.8),
    ("float32", 1): (0.9, 1.7, 6, 3, 0.3, 0.3, 0.3),
}

RANK = Section(
    "Rank filters",
    "1920×1080 arrays, with a box window unless stated. OpenCV refuses medians of deeper types than"
    " uint8 above size 5.",
    [
        *(
            _median(dtype, channels, size, target)
            for (dtype, channels), targets in _MEDIAN_TARGETS.items()
            for size, target in zip(_MEDIAN_SIZES, targets, strict=True)
        ),
        *(
            _beside_opencv(f"min {size}", square(size, share=0), target)
            for size, target in [(3, 1), (15, 1.2), (61, 2.5)]
        ),
        *(
            _beside_opencv(f"{shape} {name} {size}", square(size, dtype, shape, share), 1)
            for dtype in TYPES
            for shape in ("cross", "disk")
            for name, share, size in [("min", 0, 5), ("max", 1, 15), ("min", 0, 61)]
        ),
        *(
            _beside_opencv(f"cross max {size}", square(size, dtype, "cross", 1), 1)
            for dtype in TYPES
            for size in (7, 9)
        ),
        *(
            Case(
                f"disk median {size} beside a box, uint16",
                square(size, "uint16", "disk").imgops,
                {"OpenCV on uint8": square(size).opencv},
                target,
            )
            for size, target in [(59, 0.6), (119, 0.4)]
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
                square(size, "float16").imgops,
                {"imgops uint16": square(size, "uint16").imgops},
                1 / 1.5,
            )
            for size in (3, 5, 7, 15, 61)
        ),
        *(
            _beside_box(f"{label} {size}", square(size, dtype, shape, share), size, target)
            for dtype in TYPES
            for label, shape, share, targets in [
                ("cross median", "cross", 0.5, {3: 1, 5: 1, 15: 1 / 3, 61: 1 / 3}),
                ("disk median", "disk", 0.5, {5: 1, 7: 0.25, 9: 0.25, 15: 1 / 3, 61: 1 / 3}),
                ("10th percentile", "box", 0.1, {15: 1 / 3, 61: 1 / 3}),
                ("40th percentile", "box", 0.4, dict.fromkeys((3, 5, 7, 9), 0.2)),
            ]
            for size, target in targets.items()
        ),
        *(
            _beside_box(
                f"median {window[0]}×{window[1]}",
                RankWorkload(InputSpec(dtype=dtype), window),
                box,
                target,
            )
            for dtype in ("uint8", "float32")
            for window, box, target in [
                ((4, 4), 5, 0.25),
                ((8, 8), 9, 0.25),
                ((9, 5), 9, 0.25),
                ((1, 21), 7, 0.5),
                ((21, 1), 7, 0.5),
            ]
        ),
    ],
)


def _of_size(width: int, height: int, dtype: str = "uint8", shape: str = "box") -> Prepare:
    return RankWorkload(InputSpec((width, height), 1, dtype), (2001, 2001), shape).imgops


_ROWS = [RankWorkload(InputSpec((10**6, 1), 1, "float64"), (size, 1)) for size in (21, 51)]

EXTREMES = Section(
    "Long rows and huge windows",
    "The float64 row has a million samples.",
    [
        *(
            Case(
                f"median {workload.window[0]} of a float64 row",
                workload.imgops,
                {"SciPy": workload.scipy},
                1.5,
            )
            for workload in _ROWS
        ),
        Case("median 301, uint8", square(301).imgops, {"imgops 201": square(201).imgops}, 0.4),
        Case(
            "median 2001 of 700×700 uint16",
            _of_size(700, 700, "uint16"),
            {"imgops disk": _of_size(700, 700, "uint16", "disk")},
            0.33,
            variants=False,
        ),
        *(
            Case(
                f"median 2001 of a uint8 {line} of 10,000",
                _of_size(*size),
                {"imgops 1000×1000": _of_size(1000, 1000)},
                1,
                variants=False,
            )
            for line, size in [("row", (10000, 1)), ("column", (1, 10000))]
        ),
    ],
)
