"""Cases that should cost no more than moving their bytes."""

from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

import numpy as np

from . import inputs
from .case import Case, Prepare, Section, Trial
from .inputs import FULL_HD, TWELVE_MP, Array, InputSpec

GAIN = 1.2


@dataclass(frozen=True)
class MultiplyWorkload:
    picture: InputSpec
    factor: str = "picture"  # or "number"

    def __str__(self) -> str:
        return f"multiply by a {self.factor}, of {self.picture}"

    def operands(self) -> tuple[Any, Any]:
        a = self.picture.given()
        return a, GAIN if self.factor == "number" else np.flip(a).copy()

    def scale(self) -> float:
        is_fraction = self.factor == "picture" and "uint" in self.picture.dtype
        return 1 / np.iinfo(self.picture.dtype).max if is_fraction else 1

    def imgops(self) -> Trial:
        import imgops

        (a, b), dtype = self.operands(), self.picture.dtype

        def is_right(result: Any) -> bool:
            first, second, made = (np.ravel(side)[::11] for side in (a, b, result))
            if "float" in dtype:
                work = np.result_type(dtype, np.float32)
                return np.array_equal(
                    (first.astype(work) * second.astype(work)).astype(dtype), made
                )
            product = np.rint(first.astype(float) * second * self.scale())
            return np.array_equal(product.clip(max=np.iinfo(dtype).max), made)

        return Trial(lambda: imgops.multiply(a, b), is_right)

    def xor(self) -> Trial:
        a, b = (side.view(np.uint8) for side in self.operands())
        return Trial(lambda: np.bitwise_xor(a, b))

    def numpy(self) -> Trial:
        return Trial(partial(np.multiply, *self.operands()))

    def opencv(self) -> Trial:
        import cv2

        a, b = self.operands()
        a, scale = a.reshape(len(a), -1), self.scale()
        if self.factor == "picture":
            return Trial(lambda: cv2.multiply(a, b.reshape(a.shape), scale=scale))
        if a.dtype == np.uint8:
            return Trial(lambda: cv2.convertScaleAbs(a, alpha=b))
        return Trial(lambda: cv2.multiply(a, b))

    def pillow(self) -> Trial:
        a, b = self.operands()
        table = [min(round(level * b), 255) for level in range(256)] * self.picture.channels
        return Trial(lambda: a.point(table))

    def peers(self) -> dict[str, Prepare]:
        if self.picture.layout == "Image":
            return {"Pillow point": self.pillow}
        return {"NumPy": self.numpy} if "float" in self.picture.dtype else {"OpenCV": self.opencv}


def _noise(shape: tuple[int, ...], dtype: str) -> Array:
    return np.resize(np.random.default_rng(0).integers(0, 256, 10007).astype(dtype), shape)


def _copy(count: int, dtype: str, reused: bool) -> Trial:
    source = _noise((count,), dtype)
    return Trial(partial(np.copyto, source.copy(), source) if reused else source.copy)


def _described(shape: tuple[int, ...], dtype: str, layout: str) -> str:
    return f"{dtype} {layout} {'×'.join(map(str, shape))}"


@dataclass(frozen=True)
class UpsampleWorkload:
    shape: tuple[int, ...]
    dtype: str
    layout: Any
    factor: int = 2
    reused: bool = False  # whether the result goes into `out`

    def __str__(self) -> str:
        return f"upsample by {self.factor}, of {_described(self.shape, self.dtype, self.layout)}"

    def repeated(self, source: Array) -> Array:
        rows = self.layout.index("H")
        return source.repeat(self.factor, rows + 1).repeat(self.factor, rows)

    def imgops(self) -> Trial:
        import imgops

        source = _noise(self.shape, self.dtype)
        call = partial(imgops.upsample, source, self.factor, layout=self.layout)
        return Trial(
            partial(call, out=call() if self.reused else None),
            lambda result: np.array_equal(result, self.repeated(source)),
        )

    def copy(self) -> Trial:
        return _copy(prod(self.shape) * self.factor**2, self.dtype, self.reused)

    def numpy(self) -> Trial:
        return Trial(partial(self.repeated, _noise(self.shape, self.dtype)))

    def opencv(self) -> Trial:
        import cv2

        source = _noise(self.shape, self.dtype.replace("float16", "uint16"))
        parts, times = list(source) if self.layout == "CHW" else [source], self.factor
        how = {"fx": times, "fy": times, "interpolation": cv2.INTER_NEAREST}
        return Trial(lambda: [cv2.resize(part, None, **how) for part in parts])  # type: ignore[call-overload]

    def peers(self) -> dict[str, Prepare]:
        return {"NumPy": self.numpy, "OpenCV": self.opencv}


@dataclass(frozen=True)
class DepthWorkload:
    to_space: bool
    layout: Any
    order: Any = "DCR"
    deep_size: tuple[int, int] = (256, 256)
    channels: int = 16  # of the spatial array
    dtype: str = "float32"
    block: int = 2
    reused: bool = False

    def __str__(self) -> str:
        source = _described(self.shapes()[0], self.dtype, self.layout)
        return f"{self.name()} {self.order} by {self.block}, of {source}"

    def name(self) -> str:
        return "depth_to_space" if self.to_space else "space_to_depth"

    def _axes(self) -> tuple[list[str], list[str]]:
        """Of the source and the result, where i and j are a block's rows and columns."""
        deep = {"N": "", "C": "ijc" if self.order == "DCR" else "cij", "H": "h", "W": "w"}
        spatial = {"N": "", "C": "c", "H": "hi", "W": "wj"}
        source, result = (deep, spatial) if self.to_space else (spatial, deep)
        return [source[axis] for axis in self.layout], [result[axis] for axis in self.layout]

    def _length(self, axes: str) -> int:
        lengths = {"c": self.channels, "w": self.deep_size[0], "h": self.deep_size[1]}
        return prod(lengths.get(axis, self.block) for axis in axes)

    def shapes(self) -> list[tuple[int, ...]]:
        return [tuple(map(self._length, axes)) for axes in self._axes()]

    def transposed(self, source: Array) -> Array:
        old, new = map("".join, self._axes())
        cells = source.reshape([*map(self._length, old)]).transpose([*map(old.index, new)])
        return cells.copy().reshape(self.shapes()[1])

    def imgops(self) -> Trial:
        import imgops

        source, options = _noise(self.shapes()[0], self.dtype), {"order": self.order}
        call = partial(getattr(imgops, self.name()), source, self.block, layout=self.layout)
        return Trial(
            partial(call, out=call() if self.reused else None, **options),
            lambda result: np.array_equal(result, self.transposed(source)),
        )

    def copy(self) -> Trial:
        return _copy(prod(self.shapes()[0]), self.dtype, self.reused)

    def numpy(self) -> Trial:
        return Trial(partial(self.transposed, _noise(self.shapes()[0], self.dtype)))

    def peers(self) -> dict[str, Prepare]:
        return {"NumPy": self.numpy}


def _convert(source_type: str, dtype: str, by_imgops: bool) -> Trial:
    import imgops

    source = inputs.array(FULL_HD, "RGB", source_type)
    function = imgops.to_half if dtype == "float16" else imgops.from_half
    call = partial(function, source) if by_imgops else partial(source.astype, dtype)
    return Trial(call, partial(np.array_equal, source.astype(dtype)))


_PRODUCTS = [
    MultiplyWorkload(InputSpec(TWELVE_MP, 1, dtype)) for dtype in ("uint8", "float16", "float32")
]
_GAINS = [
    ("uint8 array", MultiplyWorkload(InputSpec(channels=3), "number"), 1),
    ("Image", MultiplyWorkload(InputSpec(channels=3, layout="Image"), "number"), 1.5),
    ("uint16 array", MultiplyWorkload(InputSpec(channels=3, dtype="uint16"), "number"), None),
    ("float32 array", MultiplyWorkload(InputSpec(channels=3, dtype="float32"), "number"), 0.9),
]
_UPSAMPLES = [
    UpsampleWorkload((1080, 1920, 3), "uint8", "HWC"),
    UpsampleWorkload((1, 4, 256, 256, 16), "float32", "NCHWc"),
]
_MOVES = {
    f"{move.name()} {layout} {order}{note}": move
    for to_space in (True, False)
    for layout, note, size, channels, dtype in [
        ("NCHW", "", (256, 256), 16, "float32"),
        ("NHWC", "", (256, 256), 16, "float32"),
        ("NHWC", ", 3 channels", (640, 540), 3, "float32"),
        ("NHWC", ", 3 channels of uint8", (1280, 1080), 3, "uint8"),
    ]
    for order in ("DCR", "CRD")
    for move in [DepthWorkload(to_space, layout, order, size, channels, dtype)]
}

MEMORY = Section(
    "Memory-bound operations",
    "Products of two arrays are of 12 MP grey; the others, and conversions, of 1920×1080 RGB. The"
    " depth moves have block 2 and 16 MB of float32, in 16 channels unless stated. A copy is of an"
    " array of the output's size.",
    [
        *(
            Case(
                f"multiply {workload.picture.dtype}",
                workload.imgops,
                {"NumPy xor": workload.xor},
                0.9,
            )
            for workload in _PRODUCTS
        ),
        *(
            Case(f"multiply {name} by a number", workload.imgops, workload.peers(), target)
            for name, workload, target in _GAINS
        ),
        *(
            Case(
                name,
                partial(_convert, *types, True),
                {"NumPy astype": partial(_convert, *types, False)},
                6,
            )
            for name, types in [
                ("to_half", ("float32", "float16")),
                ("from_half", ("float16", "float32")),
            ]
        ),
        *(
            Case(
                f"upsample {_described(workload.shape, workload.dtype, workload.layout)}",
                workload.imgops,
                {"NumPy copy": workload.copy},
                0.9,
            )
            for workload in _UPSAMPLES
        ),
        *(
            Case(name, workload.imgops, {"NumPy copy": workload.copy}, 0.7)
            for name, workload in _MOVES.items()
        ),
    ],
)
