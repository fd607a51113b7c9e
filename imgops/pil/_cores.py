"""The ImagingCore behind an Image, as Pillow's own methods treat it."""

from collections.abc import Callable
from functools import cache

from PIL import Image

from imgops._core import pillow_memory, tensors
from imgops._core.kernels import cpu
from imgops._core.kernels.plans import Plan, Planner
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.pillow_memory import Core, ensure_room, imaging
from imgops._core.replacements import hand_back

Size = tuple[int, int]

# Measured: with fewer samples, Pillow's own loop ends before we could plan one of ours.
FEWEST_SAMPLES = {
    "resize": 4800,
    "nearest resize": 100_000,
    "deep resize": 8000,
    "nearest affine": 140_000,
    "nearest transform": 12_000,
    "transform": 3000,
    "transpose": 110_000,
    "transpose bytes": 16_000,
    "convert": 28_000,
    "convert HSV": 2000,
    "blend": 36_000,
    "alpha composite": 5000,
    "paste": 10_000,
    "paste through bits": 60_000,
    "reduce": 16_384,
    "multiply": 6000,
    "blur": 1600,
    "kernel": 6000,
    "mode filter": 32,
    "colour LUT": 3000,
}


def is_small(core: Core, work: str) -> bool:
    width, height = core.size
    samples = width * height * core.bands
    return samples < FEWEST_SAMPLES[work] and are_few(samples, work)


def are_few(samples: float, work: str) -> bool:
    """If they are, the call must be handed back."""
    if samples >= FEWEST_SAMPLES[work]:
        return False
    hand_back("too small to gain")
    return True


def loaded_core(image: Image.Image, mode: str, size: Size) -> Core | None:
    """None if it is not as it seemed: a few formats learn their size or mode only as they load."""
    image.load()
    core = image.im
    return core if core.mode == mode and core.size == size else None


def blank_like(core: Core, size: Size, keep_palette: bool = False) -> Core:
    mode = core.mode
    ensure_room(mode, size)
    if keep_palette and mode in ("P", "PA"):
        return core.crop((-size[0], -size[1], 0, 0))  # wholly outside, so only the palette
    return imaging.new(mode, size)


class CoreSource:
    """A plan's view of the cores that are like this one."""

    __slots__ = ("core", "raster")

    def __init__(self, like: Core) -> None:
        self.raster = pillow_memory.blank(Raster, like.mode, like.size)

    def attach(self, core: Core) -> None:
        self.core = core
        pillow_memory.attach(self.raster, core)

    def detach(self) -> None:
        self.core = None
        self.raster.detach()


class CoreResult:
    """A new core, of the source's mode."""

    __slots__ = ("_core", "_keep_palette", "raster")

    def __init__(self, mode: str, size: Size, keep_palette: bool = False) -> None:
        ensure_room(mode, size)
        self.raster = pillow_memory.blank(WritableRaster, mode, size)
        self._keep_palette = keep_palette

    def attach(self, out: None, sources: tuple[CoreSource, ...]) -> None:
        self._core = blank_like(sources[0].core, self.raster.size, self._keep_palette)
        pillow_memory.attach_fresh(self.raster, self._core)

    def finish(self) -> Core:
        return self._core

    def detach(self) -> None:
        self._core = None
        self.raster.detach()


def planner(make_plan: Callable[..., Plan | None]) -> Planner:
    """For a function that takes a core, None for `out`, and then other arguments."""
    return Planner(
        ("image",), lambda _, core: (core, (core.mode, core.size)), tensors.call, make_plan
    )


@cache
def pillow_fuses() -> bool:
    """Whether its compiler fused multiplications with additions, as in the wheels for aarch64.

    Output 4 of this resize ends at the centre of pixel 15, so the last bit decides if that counts.
    """
    row = Image.frombytes("L", (92, 1), bytes(255 * (x == 15) for x in range(92)))
    return bool(row.im.resize((50, 1), Image.Resampling.BOX, (7, 0, 92, 1)).getpixel((4, 0)))


@cache
def fuses_as_we_do() -> bool:
    """Whether the kernels that have only one arithmetic were built with this Pillow's."""
    return pillow_fuses() == cpu.CONTRACTS_AS_PILLOW
