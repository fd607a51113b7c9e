"""Warps, `normalize`, and a training sample's whole way."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from . import inputs
from .case import Case, Prepare, Section, Trial
from .inputs import FULL_HD, Array, InputSpec

MEAN, STD = np.array([0.485, 0.456, 0.406], "f4"), np.array([0.229, 0.224, 0.225], "f4")
_OPENCV_FILTERS = {"nearest": 0, "bilinear": 1, "bicubic": 2}


def rotation(degrees: float, width: int, height: int) -> Array:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    x, y = (width - 1) / 2, (height - 1) / 2
    return np.array([[cos, sin, x - cos * x - sin * y], [-sin, cos, y + sin * x - cos * y]])


@dataclass(frozen=True)
class WarpWorkload:
    picture: InputSpec
    filter: Any = "bilinear"
    tilts: bool = False
    degrees: float = 17

    def __str__(self) -> str:
        kind = "perspective" if self.tilts else "affine"
        return f"{kind} warp by {self.degrees:.0f}°, {self.filter}, of {self.picture}"

    def matrix(self) -> Array:
        (width, height), turn = self.picture.size, rotation(self.degrees, *self.picture.size)
        return np.vstack([turn, [0.1 / width, 0.05 / height, 1]]) if self.tilts else turn

    def imgops(self) -> Trial:
        import imgops

        def is_near_opencv(result: Any) -> bool:
            """Its cubic is another."""
            theirs = self.picture.channels_last(self.opencv().call()).astype(float)
            error = abs(self.picture.channels_last(result) - theirs).mean()
            return bool(error < theirs.max() * (0.01 if self.filter == "bicubic" else 0.002))

        options = self.picture.options(filter=self.filter, alpha=False)
        call = partial(imgops.warp, self.picture.given(), self.matrix(), **options)
        return Trial(call, is_near_opencv)

    def opencv(self) -> Trial:
        import cv2

        warp: Any = cv2.warpPerspective if self.tilts else cv2.warpAffine
        parts, matrix, flags = self.picture.parts(), self.matrix(), _OPENCV_FILTERS[self.filter]
        return Trial(lambda: [warp(part, matrix, self.picture.size, flags=flags) for part in parts])

    def peers(self) -> dict[str, Prepare]:
        return {"OpenCV": self.opencv}


@dataclass(frozen=True)
class NormalizeWorkload:
    picture: InputSpec
    dtype: str = "float16"

    def __str__(self) -> str:
        return f"normalize to {self.dtype} CHW, of {self.picture}"

    def imgops(self) -> Trial:
        import imgops

        mean, std = (np.resize(each, self.picture.channels).tolist() for each in (MEAN, STD))
        options = self.picture.options(dtype=self.dtype, to_layout="CHW")
        call = partial(imgops.normalize, self.picture.given(), mean, std, **options)
        return Trial(call, partial(np.allclose, self.numpy().call(), rtol=2e-3, atol=2e-3))

    def numpy(self) -> Trial:
        source, dtype = self.picture.samples(), self.picture.dtype
        planes = np.moveaxis(source, 2, 0)
        planes = planes.copy() if self.picture.layout == "CHW" else planes
        scale = np.float32(1 / np.iinfo(dtype).max if "uint" in dtype else 1)
        mean, std = (np.resize(each, len(planes))[:, None, None] for each in (MEAN, STD))

        def normalized() -> Array:
            floats = planes.astype(np.float32, order="C")
            floats *= scale
            floats -= mean
            floats /= std
            return floats.astype(self.dtype, copy=False)

        return Trial(normalized)

    def peers(self) -> dict[str, Prepare]:
        return {"NumPy": self.numpy}


def _draws() -> list[tuple[Array, Array, float]]:
    """Crops, rotations and sigmas. They all differ, as in training, and so do their plans."""
    rng, photo, draws = np.random.default_rng(0), inputs.array((500, 375), "RGB"), []
    for _ in range(200):
        width, height = rng.integers(200, (500, 375))
        left, top = rng.integers(0, (501 - width, 376 - height))
        crop = photo[top : top + height, left : left + width]
        draws.append((crop, rotation(rng.uniform(-20, 20), 224, 224), rng.uniform(0.4, 1.1)))
    return draws


def _augmented_by_imgops() -> Trial:
    import imgops

    mean, std, draws = tuple(MEAN.tolist()), tuple(STD.tolist()), _draws()

    def augmented(crop: Array, turn: Array, sigma: float) -> Array:
        small = imgops.resize(crop, (224, 224), "bilinear", antialias=False, like_pillow=False)
        blurred = imgops.gaussian_filter(imgops.warp(small[:, ::-1], turn), sigma, border="mirror")
        return imgops.normalize(blurred, mean, std, to_layout="CHW")

    def last() -> Array:
        for draw in draws:
            made = augmented(*draw)
        return made

    theirs = _augmented_by_peers().call().numpy()
    return Trial(last, lambda result: abs(result - theirs).mean() < 0.02, len(draws))


def _augmented_by_peers() -> Trial:
    import cv2
    import torch

    torch.set_num_threads(1)
    mean, std = (torch.from_numpy(each)[:, None, None] for each in (MEAN, STD))
    draws = _draws()

    def last() -> Any:
        for crop, turn, sigma in draws:
            turned = cv2.warpAffine(cv2.flip(cv2.resize(crop, (224, 224)), 1), turn, (224, 224))
            planes = torch.from_numpy(cv2.GaussianBlur(turned, (0, 0), sigma)).permute(2, 0, 1)
            made = planes.contiguous().float().div_(255).sub_(mean).div_(std)
        return made

    return Trial(last, None, len(draws))


def _gaussian_with_holes(share: float) -> Trial:
    import imgops

    picture = inputs.array(FULL_HD, "L", "float32").copy()
    picture[np.random.default_rng(0).random(picture.shape) < share] = np.nan
    call = partial(imgops.gaussian_filter, picture, 2, nan="omit" if share else "propagate")
    return Trial(call, lambda result: np.isfinite(result).all())


_NORMALIZE = NormalizeWorkload(InputSpec((230, 230), 3))

WARPS = Section(
    "Warps and training samples",
    "Warps rotate by 17°, and a perspective one also tilts. OpenCV's bicubic has another kernel of"
    " the same size. A training sample is a random crop of 500×375 pixels, resized to 224,"
    " mirrored, rotated, blurred and normalised; no two have the same crop or sigma.",
    [
        *(
            Case(str(workload), workload.imgops, workload.peers(), 1)
            for channels, dtype in [(3, "uint8"), (1, "float32")]
            for size in [(230, 230), FULL_HD]
            for filter in _OPENCV_FILTERS
            for tilts in (False, True)
            for workload in [WarpWorkload(InputSpec(size, channels, dtype), filter, tilts)]
        ),
        Case(str(_NORMALIZE), _NORMALIZE.imgops, _NORMALIZE.peers(), 20),
        Case(
            "a training sample",
            _augmented_by_imgops,
            {"OpenCV and PyTorch": _augmented_by_peers},
            1.3,
        ),
        Case(
            "Gaussian 2, float32, omitting 1% NaN",
            partial(_gaussian_with_holes, 0.01),
            {"imgops without NaN": partial(_gaussian_with_holes, 0)},
            0.4,
        ),
    ],
)
