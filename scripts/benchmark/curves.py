"""Series of cases for the charts: along the window's size, the blur's and the output's."""

from dataclasses import replace

from PIL import ImageFilter

from .blur import PICTURES, BlurWorkload
from .case import Case
from .drop_in import beside_both, filtering
from .inputs import InputSpec
from .memory import DepthWorkload, UpsampleWorkload
from .rank import TYPES, RankWorkload

WINDOWS = (3, 5, 7, 9, 11, 13, 15, 17, 21, 25, 31, 41, 51, 61, 81, 101, 131, 161, 201)
CONTENTS = ("photo", "noise", "flat")
RADII = (1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 90, 128, 180, 250)
MEBIBYTES = (1, 2, 4, 8, 16, 24, 32, 64, 256, 1024)
MOVES = ("upsample", "depth_to_space", "space_to_depth")


def window_name(dtype: str, content: str, size: int) -> str:
    return f"window {size}, {dtype} {content}"


def output_name(move: str, mebibytes: int, reused: bool) -> str:
    return f"output of {mebibytes} MiB, {'reused' if reused else 'fresh'}, {move}"


def _window(dtype: str, content: str, size: int) -> Case:
    workload = RankWorkload(InputSpec(dtype=dtype, content=content), (size, size))
    peers = workload.peers() | {"SciPy": workload.scipy} if content == "photo" else {}
    if size > 15:
        peers.pop("SciPy", None)
    return Case(window_name(dtype, content, size), workload.imgops, peers, variants=False)


def _output(move: str, mebibytes: int, reused: bool) -> Case:
    workload: UpsampleWorkload | DepthWorkload = UpsampleWorkload(
        (4, 32 * mebibytes, 512), "float32", "CHW", 2, reused
    )
    if move != "upsample":
        size = 512, 32 * mebibytes
        workload = DepthWorkload(move == "depth_to_space", "NCHW", "DCR", size, 4, reused=reused)
    name = output_name(move, mebibytes, reused)
    return Case(name, workload.imgops, {"NumPy copy": workload.copy}, variants=False)


def _blurs(kind: str, picture: InputSpec) -> list[Case]:
    workloads = (
        BlurWorkload(picture, kind, 2 * radius + 1 if kind == "mean" else radius)
        for radius in RADII
    )
    return [
        Case(f"radius: {workload}", workload.imgops, workload.peers(), variants=False)
        for workload in workloads
    ]


def _pillow_blurs(
    kind: type[ImageFilter.GaussianBlur | ImageFilter.BoxBlur], mode: str
) -> list[Case]:
    cases = (
        beside_both(f"{kind.__name__} {radius}", filtering(kind(radius)), None, mode)
        for radius in RADII
    )
    return [replace(case, name=f"radius: {case.name}", variants=False) for case in cases]


# By chart, then by line.
RADIUS_CURVES = {
    "gaussian_filter": {name: _blurs("Gaussian", picture) for name, picture in PICTURES.items()},
    "mean_filter": {name: _blurs("mean", picture) for name, picture in PICTURES.items()},
    "The drop-in": {
        "GaussianBlur, RGB": _pillow_blurs(ImageFilter.GaussianBlur, "RGB"),
        "GaussianBlur, L": _pillow_blurs(ImageFilter.GaussianBlur, "L"),
        "BoxBlur, RGB": _pillow_blurs(ImageFilter.BoxBlur, "RGB"),
    },
}

CURVES = [
    *(case for lines in RADIUS_CURVES.values() for line in lines.values() for case in line),
    *(_window(dtype, content, size) for dtype in TYPES for content in CONTENTS for size in WINDOWS),
    *(
        _output(move, size, reused)
        for move in MOVES
        for reused in (False, True)
        for size in MEBIBYTES
    ),
]
