"""Blur and correlation cases."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from .case import Case, Prepare, Section, Trial
from .inputs import Array, InputSpec
from .rank import PAD_MODES

PICTURES = {
    "uint8 RGB": InputSpec(channels=3),
    "uint16": InputSpec(dtype="uint16"),
    "float32": InputSpec(dtype="float32"),
}


@dataclass(frozen=True)
class BlurWorkload:
    picture: InputSpec
    kind: str  # "Gaussian", "mean" or "correlate"
    size: float  # a sigma, or a window's side
    border: str = "replicate"

    def __str__(self) -> str:
        return f"{self.kind} {self.size:.3g}, {self.border}, of {self.picture}"

    def weights(self) -> Array:
        shape = int(self.size), int(self.size)
        if self.kind == "Gaussian":
            reach = int(4 * self.size + 0.5)
            line = np.exp(-0.5 * (np.arange(-reach, reach + 1) / self.size) ** 2)
            weights = np.outer(line, line)
        else:
            weights = np.random.default_rng(0).random(shape) + 0.1
        made: Array = (
            np.ones(shape) / weights.size if self.kind == "mean" else weights / weights.sum()
        )
        return made

    def is_blurred(self, result: Any, border: str, tolerance: float) -> bool:
        """Sum the windows of two corners and of some random pixels. Integers may be 1 out."""
        source, weights = self.picture.samples(), self.weights()
        if isinstance(result, Image.Image) and result.mode == "RGBA" and self.kind == "correlate":
            source, result = source[..., :3], result.convert("RGB")  # which keeps its alpha
        result = self.picture.channels_last(result)
        rows, columns = (  # counted from 1, so that 0 is the constant
            np.pad(np.arange(1, length + 1), len(weights) // 2, PAD_MODES[border])  # type: ignore[call-overload]
            for length in source.shape[:2]
        )
        white = 1 if source.dtype.kind == "f" else np.iinfo(source.dtype).max
        tolerance = max(tolerance, 1e-3 * (source.dtype == "f2")) * white + (white > 1)
        places = np.random.default_rng(1).integers(0, source.shape[:2], (20, 2))
        for y, x in [(0, 0), (len(source) - 1, source.shape[1] - 1), *places]:
            ys, xs = rows[y : y + len(weights), None], columns[x : x + len(weights)]
            exact = np.tensordot(weights * (ys * xs > 0), source[ys - 1, xs - 1])
            if np.abs(exact - result[y, x]).max() > tolerance:
                return False
        return True

    def imgops(self) -> Trial:
        import imgops

        source, options = self.picture.given(), self.picture.options(border=self.border)
        call = {
            "Gaussian": partial(imgops.gaussian_filter, source, self.size, alpha=False),
            "mean": partial(imgops.mean_filter, source, int(self.size), alpha=False),
            "correlate": partial(imgops.correlate, source, self.weights()),
        }[self.kind]
        is_right = partial(self.is_blurred, border=self.border, tolerance=1e-5)
        return Trial(partial(call, **options), is_right)

    def opencv(self) -> Trial:
        """It has the same window. Its 8-bit Gaussian has weights of 8 bits, and is less exact."""
        import cv2

        weights, border = self.weights(), cv2.BORDER_REPLICATE
        shape = len(weights), len(weights)
        call: Any = {
            "Gaussian": partial(cv2.GaussianBlur, ksize=shape, sigmaX=self.size),
            "mean": partial(cv2.blur, ksize=shape),
            "correlate": partial(cv2.filter2D, ddepth=-1, kernel=weights.astype(np.float32)),
        }[self.kind]
        parts = self.picture.parts()
        return Trial(
            lambda: [call(part, borderType=border) for part in parts],
            partial(self.is_blurred, border="replicate", tolerance=0.02),
        )

    def stack_blur(self) -> Trial:
        """A triangle of the same variance, which is only near a Gaussian."""
        import cv2

        side = 2 * round(6**0.5 * self.size) - 1
        return Trial(partial(cv2.stackBlur, self.picture.given(), (side, side)))

    def peers(self) -> dict[str, Prepare]:
        return {"OpenCV": self.opencv}


BLUR = Section(
    "Blurs",
    "Of 1920×1080 arrays, with the same window on both sides. The Gaussian's number is its sigma.",
    [
        Case(f"{kind} {size}, {name}", workload.imgops, workload.peers(), min(target, most))
        for kind, size, target in [
            *(("Gaussian", *each) for each in [(1, 1.2), (2, 1.2), (9, 2.5), (45, 8)]),
            ("mean", 13, 1),
            ("correlate", 5, 1),
        ]
        for name, picture in PICTURES.items()
        for most in [8 if name == "uint8 RGB" else 1.2]
        for workload in [BlurWorkload(picture, kind, size)]
    ]
    + [
        Case(
            f"Gaussian {sigma}, uint8 RGB, beside stackBlur",
            wide.imgops,
            {"stackBlur": wide.stack_blur},
            1,
        )
        for sigma in (17, 45, 150)
        for wide in [BlurWorkload(PICTURES["uint8 RGB"], "Gaussian", sigma)]
    ],
)
