"""Series of cases for the charts: along the window's size, and along the output's."""

from .case import Case
from .inputs import Picture
from .memory import DepthMove, Upsample
from .rank import TYPES, Filter

WINDOWS = (3, 5, 7, 9, 11, 13, 15, 17, 21, 25, 31, 41, 51, 61, 81, 101, 131, 161, 201)
CONTENTS = ("photo", "noise", "flat")
MEBIBYTES = (1, 2, 4, 8, 16, 24, 32, 64, 256, 1024)
MOVES = ("upsample", "depth_to_space", "space_to_depth")


def window_name(dtype: str, content: str, size: int) -> str:
    return f"window {size}, {dtype} {content}"


def output_name(move: str, mebibytes: int, reused: bool) -> str:
    return f"output of {mebibytes} MiB, {'reused' if reused else 'fresh'}, {move}"


def _window(dtype: str, content: str, size: int) -> Case:
    job = Filter(Picture(dtype=dtype, content=content), (size, size))
    peers = job.peers() | {"SciPy": job.scipy} if content == "photo" else {}
    if size > 15:
        peers.pop("SciPy", None)
    return Case(window_name(dtype, content, size), job.imgops, peers, variants=False)


def _output(move: str, mebibytes: int, reused: bool) -> Case:
    job: Upsample | DepthMove = Upsample((4, 32 * mebibytes, 512), "float32", "CHW", 2, reused)
    if move != "upsample":
        size = 512, 32 * mebibytes
        job = DepthMove(move == "depth_to_space", "NCHW", "DCR", size, 4, reused=reused)
    name = output_name(move, mebibytes, reused)
    return Case(name, job.imgops, {"NumPy copy": job.copy}, variants=False)


CURVES = [
    *(_window(dtype, content, size) for dtype in TYPES for content in CONTENTS for size in WINDOWS),
    *(
        _output(move, size, reused)
        for move in MOVES
        for reused in (False, True)
        for size in MEBIBYTES
    ),
]
