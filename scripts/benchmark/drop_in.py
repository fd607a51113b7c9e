"""Unchanged Pillow calls, before and after imgops.pil.install()."""

from collections.abc import Callable
from functools import cache, partial

from PIL import Image, ImageChops, ImageFilter, ImageOps

from . import inputs
from .case import Case, Section, Trial
from .inputs import FULL_HD, TWELVE_MP, Size

PillowCall = Callable[[Image.Image], Image.Image]


def _quarter(image: Image.Image) -> Size:
    return image.width * 256 // 1000, image.height * 256 // 1000


_CALLS: dict[str, tuple[PillowCall, float]] = {
    "resize, Lanczos": (lambda image: image.resize(_quarter(image), Image.Resampling.LANCZOS), 10),
    "resize, nearest": (lambda image: image.resize(_quarter(image), Image.Resampling.NEAREST), 1),
    "ImageOps.fit": (lambda image: ImageOps.fit(image, (image.width // 8,) * 2), 1),
    "reduce(4)": (lambda image: image.reduce(4), 2),
    "reduce(2)": (lambda image: image.reduce(2), 2),
    "MedianFilter(5)": (lambda image: image.filter(ImageFilter.MedianFilter(5)), 200),
    "MinFilter(3)": (lambda image: image.filter(ImageFilter.MinFilter(3)), 1),
    "ImageChops.multiply": (lambda image: ImageChops.multiply(image, image), 4),
}


def _stock(call: PillowCall, size: Size, mode: str) -> Trial:
    return Trial(partial(call, inputs.image(size, mode)))


def _installed(call: PillowCall, size: Size, mode: str) -> Trial:
    from imgops import pil

    def equals_stock(result: Image.Image) -> bool:
        pil.uninstall()
        expected = call(image)
        pil.install()
        return result == expected

    pil.install()
    image = inputs.image(size, mode)
    return Trial(partial(call, image), equals_stock)


def beside_both(
    name: str, call: PillowCall, target: float | None, mode: str = "RGB", size: Size = FULL_HD
) -> Case:
    """Against Pillow and Pillow-SIMD."""
    peers = dict.fromkeys(("Pillow", "Pillow-SIMD"), partial(_stock, call, size, mode))
    return Case(f"Pillow {name}, {mode}", partial(_installed, call, size, mode), {**peers}, target)


def filtering(filter: ImageFilter.Filter | type[ImageFilter.Filter]) -> PillowCall:
    return lambda image: image.filter(filter)


@cache
def _warming_table() -> ImageFilter.Color3DLUT:
    return ImageFilter.Color3DLUT.generate(
        17, lambda red, green, blue: (red**0.8, green, blue**1.2)
    )


DROP_IN = Section(
    "Drop-in",
    "The same Pillow call with and without `imgops.pil.install()`. Resizes are to a quarter of"
    " each side. The smallest calls are handed back to Pillow, and lose the time taken to decide"
    " that.",
    [
        Case(
            f"Pillow {name}, {mode} {size[0]}×{size[1]}",
            partial(_installed, call, size, mode),
            {"Pillow": partial(_stock, call, size, mode)},
            target if size == TWELVE_MP else None,
            variants=size == TWELVE_MP,
        )
        for size, mode in [(TWELVE_MP, "RGB"), ((128, 128), "RGB"), ((32, 32), "L")]
        for name, (call, target) in _CALLS.items()
    ],
)

FILTERS = Section(
    "Drop-in filters",
    "Of 1920×1080 Images, against the faster of Pillow and Pillow-SIMD. The latter need not give"
    " Pillow's bytes.",
    [
        beside_both("GaussianBlur(2)", filtering(ImageFilter.GaussianBlur(2)), 4),
        beside_both("GaussianBlur(20)", filtering(ImageFilter.GaussianBlur(20)), 4),
        beside_both("GaussianBlur(2)", filtering(ImageFilter.GaussianBlur(2)), 6, "L"),
        beside_both("BoxBlur(5)", filtering(ImageFilter.BoxBlur(5)), 3),
        beside_both("UnsharpMask", filtering(ImageFilter.UnsharpMask), 5),
        beside_both("SHARPEN (3×3)", filtering(ImageFilter.SHARPEN), 1),
        beside_both("SMOOTH_MORE (5×5)", filtering(ImageFilter.SMOOTH_MORE), 1),
        beside_both("Color3DLUT(17)", lambda image: image.filter(_warming_table()), 1),
        beside_both("ModeFilter(5)", filtering(ImageFilter.ModeFilter(5)), 20, "L"),
    ],
)


@cache
def _other(mode: str) -> Image.Image:
    return inputs.image(FULL_HD, mode).transpose(Image.Transpose.FLIP_TOP_BOTTOM)


def _rotating(filter: Image.Resampling) -> PillowCall:
    return lambda image: image.rotate(17, filter)


def _tilted(image: Image.Image) -> Image.Image:
    matrix = 0.9, 0.1, 20, -0.05, 0.95, 30, -5e-5, 4e-5
    return image.transform(
        image.size, Image.Transform.PERSPECTIVE, matrix, Image.Resampling.BILINEAR
    )


def _halved(image: Image.Image) -> Image.Image:
    return image.resize((image.width // 2, image.height // 2))


OTHER_CALLS = Section(
    "Drop-in warps, colours and compositing",
    "Likewise. Rotations are by 17°, and the deep resizes are bicubic, to half of each side.",
    [
        beside_both("rotate, nearest", _rotating(Image.Resampling.NEAREST), 2),
        beside_both("rotate, bilinear", _rotating(Image.Resampling.BILINEAR), 3),
        beside_both("rotate, bicubic", _rotating(Image.Resampling.BICUBIC), 4),
        beside_both("perspective, bilinear", _tilted, 4),
        beside_both(
            "quarter turn of 12 MP",
            lambda image: image.transpose(Image.Transpose.ROTATE_90),
            1.3,
            size=TWELVE_MP,
        ),
        beside_both("convert to HSV", lambda image: image.convert("HSV"), 8),
        beside_both("convert to RGB", lambda image: image.convert("RGB"), 8, "HSV"),
        beside_both("convert to L", lambda image: image.convert("L"), 1.2),
        beside_both("blend", lambda image: Image.blend(image, _other("RGB"), 0.3), 2),
        beside_both(
            "composite", lambda image: Image.composite(image, _other("RGB"), _other("L")), 2
        ),
        beside_both(
            "alpha_composite", lambda image: Image.alpha_composite(image, _other("RGBA")), 1, "RGBA"
        ),
        beside_both("resize", _halved, 2, "F"),
        beside_both("resize", _halved, None, "I;16"),
    ],
)
