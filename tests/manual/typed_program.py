"""What users write, for `mypy --strict`. Each ignored error must occur, or the ignore is one."""

from functools import partial
from typing import Any, assert_type

import numpy as np
from PIL import Image, ImageOps

import imgops
from imgops import batch

Array = np.ndarray[Any, np.dtype[Any]]


def each_kind_comes_back(photo: Image.Image, array: Array, either: Image.Image | Array) -> None:
    assert_type(imgops.median_filter(photo, 5, footprint="disk"), Image.Image)
    assert_type(imgops.median_filter(Image.open("photo.jpg"), footprint=[[1, 0]]), Image.Image)
    assert_type(imgops.min_filter(array, footprint=np.ones((3, 3), bool), border="wrap"), Array)
    assert_type(imgops.resize(photo, (4, 3), Image.Resampling.LANCZOS), Image.Image)
    assert_type(imgops.resize(either, (4, 3), "lanczos"), Image.Image | Array)
    assert_type(imgops.multiply(either, either, rounding="zero"), Image.Image | Array)
    assert_type(imgops.upsample(imgops.max_filter(either)), Image.Image | Array)
    assert_type(imgops.sharpen(imgops.gaussian_filter(photo, (1, 2.5))), Image.Image)
    assert_type(imgops.correlate(imgops.mean_filter(array), ([1, 2], [3]), dtype="f4"), Array)
    assert_type(imgops.downsample(imgops.mean_filter(array, nan="omit"), alpha=True), Array)
    assert_type(imgops.warp(photo, np.eye(3)), Image.Image)
    imgops.normalize(photo).save("photo.png")  # type: ignore[attr-defined]
    assert_type(imgops.pil.reduce(photo, 2), Image.Image)


def steps(photo: Image.Image, array: Array) -> None:
    batch.Resize("400x")(photo).save("small.png")
    batch.Multiply(1.1)(photo).save("brighter.png")
    batch.Sharpen()(batch.Blur(2)(photo)).save("glow.png")
    assert_type(batch.Resize("400x")(array), Array)
    batch.run("in", "out", [batch.Resize("400x"), ImageOps.mirror], format="webp")
    listed: list[batch.Step] = [
        partial(imgops.median_filter, size=3),
        batch.Resize("400x400"),
        ImageOps.mirror,
    ]
    batch.run("in", "out", listed, existing="skip")
    batch.run("in", "out", {"mirrored": [ImageOps.mirror], "same": [lambda picture: picture]})


def mistakes(photo: Image.Image, array: Array) -> None:
    imgops.resize(photo, (4, 3), "lancsoz")  # type: ignore[arg-type]
    imgops.resize(array, (4, 3), layout="CWH")  # type: ignore[arg-type]
    imgops.median_filter(photo, footprint="disc")  # type: ignore[arg-type]
    imgops.median_filter(photo, border="edge")  # type: ignore[arg-type]
    imgops.median_filter(photo, nan="skip")  # type: ignore[arg-type]
    imgops.resize(array, (4, 3), nan="skip")  # type: ignore[arg-type]
    batch.Resize("400x")("photo.jpg")  # type: ignore[type-var]
    imgops.multiply(photo, 2, rounding="up")  # type: ignore[arg-type]
    imgops.multiply(photo, 2, overflow="clip")  # type: ignore[arg-type]
    imgops.depth_to_space(array, 2, order="dcr")  # type: ignore[arg-type]
    imgops.resized(photo, (4, 3))  # type: ignore[attr-defined]
    batch.Resize("400x", filter="lancsoz")  # type: ignore[arg-type]
    batch.Resize("400x", fit="within")  # type: ignore[arg-type]
    batch.run("in", "out", [], format="wepb")  # type: ignore[arg-type]
    batch.run("in", "out", [], metadata="all")  # type: ignore[arg-type]
    batch.run("in", "out", [len])  # type: ignore[list-item]
