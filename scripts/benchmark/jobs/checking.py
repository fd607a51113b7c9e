"""How close an output is to what its job should give. libvips decodes it, whoever wrote it."""

import math
from pathlib import Path

import cv2
import numpy as np
import pyvips
from PIL import Image

from ..inputs import Array, Size
from .job import Job

pyvips.cache_set_max(0)  # it goes by names, which the jobs use again


def expected(job: Job, source: Path, size: Size) -> Array:
    """The first frame after the job's step, as it looks on white, from 0 to 1."""
    samples, (step, _, value) = _decoded(source), job.step.partition(" ")
    if step == "median":
        return _on_white(cv2.medianBlur(samples, int(value)).reshape(samples.shape))
    if step == "resize":  # a linear step can follow the flattening
        planes = (Image.fromarray(_on_white(samples, c)) for c in range(_colours(samples)))
        return np.dstack([np.array(each.resize(size, Image.Resampling.LANCZOS)) for each in planes])
    shown = _on_white(samples)
    if step == "blur":
        return cv2.GaussianBlur(shown, (0, 0), float(value)).reshape(shown.shape)
    moved = {"rotate": np.rot90(shown, -1), "flip": shown[:, ::-1]}
    return moved.get(step, shown[: size[1], : size[0]])


def shown(path: Path) -> Array:
    return _on_white(_decoded(path))


def size_of(path: Path) -> Size:
    image = pyvips.Image.new_from_file(str(path))
    return image.width, image.height


def psnr(output: Path, wanted: Array) -> float:
    """In decibels. An exact result counts as 99."""
    error = np.square(_on_white(_decoded(output)) - wanted.clip(0, 1)).mean(dtype=np.float64)
    return min(99, -10 * math.log10(max(error, 1e-10)))


def _decoded(path: Path) -> Array:
    image = pyvips.Image.new_from_file(str(path), access="sequential")
    return np.atleast_3d(image.numpy())


def _colours(samples: Array) -> int:
    return 3 if samples.shape[2] > 2 else 1


def _on_white(samples: Array, channel: int | None = None) -> Array:
    white = np.float32(np.iinfo(samples.dtype).max)
    colours = samples[..., slice(_colours(samples)) if channel is None else channel] / white
    if samples.shape[2] % 2:
        return np.asarray(colours)
    alpha = samples[..., slice(-1, None) if channel is None else -1] / white
    return np.asarray(colours * alpha + (1 - alpha))
