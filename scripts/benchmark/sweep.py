"""Cases with random arguments, which find the slow ones between the tables' rows."""

import math
from dataclasses import replace
from random import Random

from .blur import BlurWorkload
from .case import Case, Prepare, Trial
from .inputs import MODES, InputSpec, Size
from .memory import DepthWorkload, MultiplyWorkload, UpsampleWorkload
from .rank import PAD_MODES, RankWorkload
from .resize import ResizeWorkload
from .warps import NormalizeWorkload, WarpWorkload

FEWEST_PIXELS, MOST_PIXELS = 64 * 64, 24_000_000
MOST_BYTES = 400 << 20  # of an input or a result
LARGEST_WINDOW = 101

_TYPES = {"uint8": 8, "uint16": 3, "float32": 4, "int16": 1, "float16": 1, "float64": 1}
_CHANNELS = {1: 6, 2: 1, 3: 7, 4: 2, 5: 1}

_Workload = (
    RankWorkload
    | BlurWorkload
    | ResizeWorkload
    | MultiplyWorkload
    | UpsampleWorkload
    | DepthWorkload
    | WarpWorkload
    | NormalizeWorkload
)
_Drawn = tuple[_Workload, dict[str, _Workload]]  # and its neighbours


def case(seed: int, number: int) -> Case:
    rng = Random(f"{seed} {number}")
    draws = {_filter: 9, _resize: 7, _blur: 5, _product: 2, _upsample: 1, _depth_move: 1}
    draws |= {_warp: 2, _normalize: 1}
    draw = rng.choices(list(draws), list(draws.values()))[0]
    workload, others = draw(rng, _picture(rng))
    neighbours = {step: _per_sample(other, workload) for step, other in others.items()}
    return Case(
        f"sweep {seed} {number}: {workload}",
        workload.imgops,
        workload.peers(),
        0.8,
        False,
        neighbours,
    )


def named(name: str) -> Case:
    return case(*map(int, name.partition(":")[0].split()[1:]))


def _per_sample(neighbour: _Workload, workload: _Workload) -> Prepare:
    return lambda: Trial(neighbour.imgops().call, None, _channels(neighbour) / _channels(workload))


def _channels(workload: _Workload) -> int:
    if isinstance(workload, UpsampleWorkload):
        return workload.shape[int(workload.layout.index("C"))]
    return workload.channels if isinstance(workload, DepthWorkload) else workload.picture.channels


def _log_uniform(rng: Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _weighted(rng: Random, weights: dict[str, int]) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def _picture(rng: Random) -> InputSpec:
    dtype = _weighted(rng, _TYPES)
    channels = rng.choices(list(_CHANNELS), list(_CHANNELS.values()))[0]
    can_be_image = dtype == "uint8" and channels in MODES
    layout = _weighted(rng, {"HWC": 3, "CHW": int(channels > 1), "Image": 4 * can_be_image})
    pixels = _log_uniform(rng, FEWEST_PIXELS, _most_pixels(channels, dtype))
    width = math.sqrt(pixels * _log_uniform(rng, 1 / 2, 2))
    return InputSpec((round(width), round(pixels / width)), channels, dtype, layout)


def _most_pixels(channels: int, dtype: str) -> float:
    sample_bytes = 1 if dtype == "uint8" else int(dtype[-2:]) // 8
    return min(MOST_PIXELS, MOST_BYTES / channels / sample_bytes)


def _as_array(picture: InputSpec) -> InputSpec:
    return replace(picture, layout=picture.layout.replace("Image", "HWC"))


def _one_more_channel(
    workload: RankWorkload | BlurWorkload | ResizeWorkload | MultiplyWorkload,
) -> dict[str, _Workload]:
    """An Image's fourth channel is alpha, which makes it another workload."""
    picture = replace(workload.picture, channels=workload.picture.channels + 1)
    return {} if picture.layout == "Image" else {"channels": replace(workload, picture=picture)}


def _filter(rng: Random, picture: InputSpec) -> _Drawn:
    shape = _weighted(rng, {"box": 5, "oblong": 2, "disk": 2, "cross": 1, "ring": 1})
    width, height = (int(_log_uniform(rng, low, LARGEST_WINDOW)) for low in (2, 1))
    if shape == "oblong":
        window: Size = rng.choice([(width, height), (height, width)])
    else:
        window = (width | (shape != "box" or rng.random() < 0.7),) * 2
    share = rng.choice((0.5, 0.5, 0.5, 0, 1, rng.random(), rng.random()))
    workload = RankWorkload(
        picture, window, shape.replace("oblong", "box"), share, rng.choice([*PAD_MODES])
    )
    step = 2 if shape in ("disk", "ring") else 1  # which are always odd
    cells, rank = workload.mask().sum(), workload.rank()
    next_rank = rank + 1 if rank + 1 < cells else rank - 1
    return workload, _one_more_channel(workload) | {
        "window": replace(workload, window=(window[0] + step, window[1] + step)),
        "rank": replace(workload, share=(next_rank + 0.5) / cells),
    }


def _resize(rng: Random, picture: InputSpec) -> _Drawn:
    (width, height), workload = picture.size, None
    largest = math.sqrt(_most_pixels(picture.channels, picture.dtype) / (width * height))
    while not (workload and workload.peers()):
        scale = _log_uniform(rng, max(1 / 16, 16 / min(width, height)), min(largest, 4))
        stretch = rng.choice((1, 1, 1, _log_uniform(rng, 0.6, 1)))
        size = round(width * scale * stretch), round(height * scale)
        filter = _weighted(rng, {"nearest": 1, "box": 1, "bilinear": 4, "bicubic": 3, "lanczos": 3})
        workload = ResizeWorkload(picture, size, filter, filter != "bilinear" or rng.random() < 0.6)
    # The peers round premultiplied colours to bytes, as only the drop-in does.
    workload = replace(workload, drop_in=workload.has_alpha())
    return workload, _one_more_channel(workload)


def _blur(rng: Random, picture: InputSpec) -> _Drawn:
    kind = _weighted(rng, {"Gaussian": 3, "mean": 1, "correlate": 1})
    size = {
        "Gaussian": _log_uniform(rng, 0.5, LARGEST_WINDOW / 8),
        "mean": int(_log_uniform(rng, 2, LARGEST_WINDOW)),
        "correlate": int(_log_uniform(rng, 2, 16)),
    }[kind]
    picture = replace(picture, dtype=picture.dtype.replace("float16", "float32"))  # for OpenCV
    workload = BlurWorkload(picture, kind, size, rng.choice([*PAD_MODES]))
    wider = size + (0.25 if kind == "Gaussian" else 1)
    return workload, _one_more_channel(workload) | {"window": replace(workload, size=wider)}


def _warp(rng: Random, picture: InputSpec) -> _Drawn:
    dtype = picture.dtype.replace("float16", "float32")  # for OpenCV, as is the limit of 4 channels
    picture = replace(picture, dtype=dtype, channels=min(picture.channels, 4))
    filter = _weighted(rng, {"nearest": 1, "bilinear": 3, "bicubic": 1})
    workload = WarpWorkload(picture, filter, rng.random() < 0.3, rng.uniform(-180, 180))
    return workload, {"angle": replace(workload, degrees=workload.degrees + 5)}


def _normalize(rng: Random, picture: InputSpec) -> _Drawn:
    workload = NormalizeWorkload(picture, "float32" if "16" in picture.dtype else "float16")
    return replace(workload, dtype=rng.choice((workload.dtype, "float32"))), {}


def _product(rng: Random, picture: InputSpec) -> _Drawn:
    factor = rng.choice(("picture", "number"))
    keeps_image = factor == "number" and picture.channels < 4
    workload = MultiplyWorkload(picture if keeps_image else _as_array(picture), factor)
    return workload, _one_more_channel(workload)


def _upsample(rng: Random, picture: InputSpec) -> _Drawn:
    factor, layout = rng.choice((2, 2, 3, 4)), _as_array(picture).layout
    sides = {"W": picture.size[0] // factor, "H": picture.size[1] // factor}
    workload, wider = (
        UpsampleWorkload(
            tuple(sides.get(axis, channels) for axis in layout), picture.dtype, layout, factor
        )
        for channels in (picture.channels, picture.channels + 1)
    )
    return workload, {"channels": wider}


def _depth_move(rng: Random, picture: InputSpec) -> _Drawn:
    block, layout = rng.choice((2, 2, 3, 4)), rng.choice(("NCHW", "NHWC"))
    size = picture.size[0] // block, picture.size[1] // block
    order, to_space = rng.choice(("DCR", "CRD")), rng.random() < 0.5
    workload = DepthWorkload(to_space, layout, order, size, picture.channels, picture.dtype, block)
    return workload, {"channels": replace(workload, channels=workload.channels + 1)}
