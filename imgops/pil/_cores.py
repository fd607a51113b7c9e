"""The ImagingCore behind an Image, as Pillow's own methods treat it."""

from PIL import Image

from imgops._core.pillow_memory import Core, ensure_room, imaging

Size = tuple[int, int]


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
