"""Resize cases."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from . import inputs
from .case import Case, Prepare, Section, Trial
from .inputs import FULL_HD, MODES, TWELVE_MP, Array, InputSpec, Size

_CYKOOZ_FILTERS = {
    "box": "box",
    "bilinear": "bilinear",
    "bicubic": "catmull_rom",
    "lanczos": "lanczos3",
}
_CYKOOZ_TYPES = {"uint8": "U8", "uint16": "U16", "float32": "F32"}
_LIBVIPS_FILTERS = {"bilinear": "linear", "bicubic": "cubic", "lanczos": "lanczos3"}


@dataclass(frozen=True)
class ResizeWorkload:
    picture: InputSpec
    size: Size = (1024, 768)
    filter: Any = "lanczos"
    antialias: bool = True
    linear: bool = False
    drop_in: bool = False
    like_pillow: bool = True

    def __str__(self) -> str:
        how = self.filter + ("" if self.antialias else " without antialiasing")
        how += "" if self.like_pillow else " with one rounding"
        call = "imgops.pil.resize" if self.drop_in else "resize"
        return f"{call} to {self.size[0]}×{self.size[1]}, {how}, of {self.picture}"

    def has_alpha(self) -> bool:
        return self.picture.layout == "Image" and self.picture.channels == 4

    def pillows_filter(self) -> Image.Resampling:
        return Image.Resampling[self.filter.upper()]

    def expected(self) -> Array:
        """The first channel, by Pillow."""
        source = self.picture.samples()
        if self.has_alpha():
            resized = Image.fromarray(source).resize(self.size, self.pillows_filter())
            return np.asarray(resized.getchannel(0))
        plane = source[..., 0].astype(np.uint8 if source.itemsize == 1 else np.float32)
        image = Image.fromarray(plane)
        if self.antialias:
            return np.asarray(image.resize(self.size, self.pillows_filter()))
        whole = 0, 0, *image.size
        return np.asarray(
            image.transform(self.size, Image.Transform.EXTENT, whole, self.pillows_filter())
        )

    def is_close(self, result: Any) -> bool:
        """For results that are not meant to be Pillow's. Those of libvips are even shifted."""
        expected = self.expected().astype(np.float32)
        error = np.abs(self.picture.channels_last(result)[..., 0] - expected).mean()
        return bool(error < 0.05 * expected.max())

    def is_exact(self, result: Any) -> bool:
        """To the bit, or to the precision of a deeper type."""
        expected, dtype = self.expected(), self.picture.dtype
        tolerance = {"uint8": 0, "float16": 1e-3, "int32": 2e4}.get(dtype, 1e-5)
        if "int16" in dtype:
            expected, tolerance = expected.clip(np.iinfo(dtype).min, np.iinfo(dtype).max), 1
        elif dtype == "int32":
            expected = expected.clip(max=2**31)
        first = self.picture.channels_last(result)[..., 0]
        return np.allclose(first, expected, rtol=0, atol=tolerance)

    def imgops(self) -> Trial:
        import imgops

        source = self.picture.given()
        if self.drop_in:
            return Trial(
                lambda: imgops.pil.resize(source, self.size, self.pillows_filter()), self.is_exact
            )
        options = self.picture.options(antialias=self.antialias, linear=self.linear)
        options |= {} if self.like_pillow else {"like_pillow": False}
        is_plain = self.like_pillow and self.antialias and not (self.has_alpha() or self.linear)
        return Trial(
            lambda: imgops.resize(source, self.size, self.filter, **options),
            self.is_exact if is_plain else self.is_close,
        )

    def pillow(self) -> Trial:
        source, filter = self.picture.given(), self.pillows_filter()
        return Trial(lambda: source.resize(self.size, filter), self.is_close)

    def cykooz(self) -> Trial:
        import cykooz_resizer as peer

        kernel = getattr(peer.FilterType, _CYKOOZ_FILTERS[self.filter])
        resizer = peer.Resizer()
        options = peer.ResizeOptions(peer.ResizeAlg.convolution(kernel), use_alpha=self.has_alpha())
        if self.picture.layout == "Image":
            image = self.picture.given()

            def to_image() -> Image.Image:
                result = Image.new(MODES[self.picture.channels], self.size, None)
                resizer.resize_pil(image, result, options)
                return result

            return Trial(to_image, self.is_close)

        # Its own buffers stand in for arrays, and copying to and from them is not timed.
        parts = self.picture.parts()
        channels = f"x{parts[0].shape[2]}" if parts[0].ndim == 3 else ""
        kind = getattr(peer.PixelType, _CYKOOZ_TYPES[self.picture.dtype] + channels)
        sources = [peer.ImageData(*self.picture.size, kind, part.tobytes()) for part in parts]

        def to_buffers() -> list[Any]:
            results = [peer.ImageData(*self.size, kind) for _ in sources]
            for source, result in zip(sources, results, strict=True):
                resizer.resize(source, result, options)
            return results

        return Trial(to_buffers, lambda made: self._buffers_close([r.get_buffer() for r in made]))

    def libvips(self) -> Trial:
        import pyvips

        pyvips.cache_set_max(0)
        sources = [pyvips.Image.new_from_array(part) for part in self.picture.parts()]
        across, down = (new / old for new, old in zip(self.size, self.picture.size, strict=True))

        def resized(picture: Any) -> Any:
            if self.linear:
                picture = picture.copy(interpretation="srgb").colourspace("scrgb")
            kernel = _LIBVIPS_FILTERS[self.filter]
            picture = picture.resize(across, vscale=down, kernel=kernel, gap=0)
            return (picture.colourspace("srgb") if self.linear else picture).write_to_memory()

        return Trial(lambda: list(map(resized, sources)), self._buffers_close)

    def _buffers_close(self, buffers: list[Any]) -> bool:
        shape = *self.size[::-1], -1
        parts = [np.frombuffer(buffer, self.picture.dtype).reshape(shape) for buffer in buffers]
        return self.is_close(parts)

    def opencv(self) -> Trial:
        import cv2

        parts = self.picture.parts()
        how = cv2.INTER_NEAREST_EXACT if self.filter == "nearest" else cv2.INTER_LINEAR
        return Trial(
            lambda: [cv2.resize(part, self.size, interpolation=how) for part in parts],
            self.is_close,
        )

    def peers(self) -> dict[str, Prepare]:
        picture, is_image = self.picture, self.picture.layout == "Image"
        if picture.dtype == "float16":  # which none of them takes
            return replace(self, picture=replace(picture, dtype="float32")).peers()
        is_enlarged = self.size[0] >= picture.size[0] and self.size[1] >= picture.size[1]
        interpolates = self.filter == "bilinear" and (is_enlarged or not self.antialias)
        convolves = self.antialias and self.filter != "nearest"
        able = {
            ("cykooz.resizer", self.cykooz): convolves
            and picture.dtype in _CYKOOZ_TYPES
            and (picture.channels <= 4 or picture.layout == "CHW"),
            ("libvips", self.libvips): convolves
            and self.filter in _LIBVIPS_FILTERS
            and not self.has_alpha(),
            ("Pillow-SIMD", self.pillow): is_image and self.antialias,
            ("OpenCV", self.opencv): not is_image
            and (self.filter == "nearest" or (interpolates and picture.dtype != "int32")),
        }
        return dict(peer for peer, can in able.items() if can)


def _batch() -> Array:
    planes = np.moveaxis(inputs.array((640, 480), "RGB", "float32"), 2, 0)
    return np.stack([planes] * 8).copy(order="C")


def _batch_by_opencv() -> Trial:
    import cv2

    planes = _batch().reshape(-1, 480, 640)
    return Trial(lambda: np.stack([cv2.resize(plane, (224, 224)) for plane in planes]))


def _batch_by_imgops() -> Trial:
    import imgops

    batch = _batch()
    return Trial(
        lambda: imgops.resize(batch, (224, 224), "bilinear", antialias=False, layout="NCHW"),
        lambda result: np.allclose(
            result.reshape(-1, 224, 224), _batch_by_opencv().call(), atol=1e-4
        ),
    )


def _of_view(view: Any) -> Trial:
    import imgops

    call = partial(imgops.resize, size=(640, 360), filter="lanczos")
    source = inputs.array(FULL_HD, "RGB")[view]
    return Trial(partial(call, source), partial(np.array_equal, call(source.copy())))


def _of_channels_last(layout: Any) -> Trial:
    import imgops

    batch = np.moveaxis(_batch(), 1, 3).copy()
    seen = np.moveaxis(batch, 3, 1) if layout == "NCHW" else batch
    call = partial(imgops.resize, size=(224, 224), filter="bilinear", layout=layout)
    return Trial(partial(call, seen), partial(np.allclose, call(seen.copy()), atol=1e-5))


def _case(name: str, workload: ResizeWorkload, target: float | None) -> Case:
    return Case(name, workload.imgops, workload.peers(), target)


def _image(channels: int = 3, size: Size = TWELVE_MP) -> InputSpec:
    return InputSpec(size, channels, layout="Image")


_PLAIN = {"imgops RGB": ResizeWorkload(_image()).imgops}
_LINEAR = ResizeWorkload(_image(), linear=True)

RESIZE = Section(
    "Resize",
    "4000×3000 → 1024×768 with Lanczos, Image to Image, unless stated. The peer is the fastest of"
    " cykooz.resizer, Pillow-SIMD and libvips (`gap=0`), none of which gives Pillow's bytes.",
    [
        _case("resize RGB", ResizeWorkload(_image()), 1.2),
        _case("resize RGB, bilinear", ResizeWorkload(_image(), filter="bilinear"), 1),
        _case("resize RGB → 224×224", ResizeWorkload(_image(), (224, 224)), 1),
        _case("resize RGB 512×512 → 227×227", ResizeWorkload(_image(3, (512, 512)), (227, 227)), 1),
        _case(
            "resize RGB 500×375 → 224×224, bilinear",
            ResizeWorkload(_image(3, (500, 375)), (224, 224), "bilinear"),
            1,
        ),
        _case(
            "resize RGB 1920×1080 → 3840×2160", ResizeWorkload(_image(3, FULL_HD), (3840, 2160)), 1
        ),
        *(
            _case(
                f"resize RGB {source[0]}×{source[1]} → {size[0]}×{size[1]}, {filter},"
                " `like_pillow=False`",
                ResizeWorkload(_image(3, source), size, filter, like_pillow=False),
                1.3 if source == TWELVE_MP else 1.15,
            )
            for source, size, filter in [
                *((TWELVE_MP, (1024, 768), filter) for filter in _CYKOOZ_FILTERS),
                (TWELVE_MP, (1600, 1200), "lanczos"),
                (TWELVE_MP, (224, 224), "lanczos"),
                (FULL_HD, (3840, 2160), "lanczos"),
                ((512, 512), (227, 227), "lanczos"),
                ((500, 375), (224, 224), "bilinear"),
            ]
        ),
        _case("resize L", ResizeWorkload(_image(1)), 1.5),
        _case("resize RGB array", ResizeWorkload(InputSpec(TWELVE_MP, 3)), 1.2),
        _case("resize uint16 array", ResizeWorkload(InputSpec(TWELVE_MP, 1, "uint16")), 1.2),
        _case("resize float16 array", ResizeWorkload(InputSpec(TWELVE_MP, 1, "float16")), None),
        _case("resize float32 array", ResizeWorkload(InputSpec(TWELVE_MP, 1, "float32")), 1.2),
        _case("resize RGBA, `imgops.pil`", ResizeWorkload(_image(4), drop_in=True), 1),
        _case("resize RGBA, full-precision alpha", ResizeWorkload(_image(4)), 1.15),
        Case("resize RGB, `linear=True`", _LINEAR.imgops, _PLAIN, 0.25),
        Case("… the same, beside libvips", _LINEAR.imgops, {"libvips": _LINEAR.libvips}),
        *(
            _case(
                f"resize RGB {dtype} array {source[0]}×{source[1]} → {size[0]}×{size[1]},"
                " bilinear, `antialias=False`",
                ResizeWorkload(InputSpec(source, 3, dtype), size, "bilinear", antialias=False),
                1,
            )
            for dtype in ("uint8", "float32")
            for source, size in [
                ((500, 375), (224, 224)),
                (FULL_HD, (224, 224)),
                (FULL_HD, (1280, 720)),
                ((640, 480), (1600, 1200)),
            ]
        ),
        _case(
            "resize uint16 array 1920×1080 → 1280×720, bilinear, `antialias=False`",
            ResizeWorkload(InputSpec(dtype="uint16"), (1280, 720), "bilinear", antialias=False),
            1,
        ),
        *(
            Case(
                f"resize RGB array 1920×1080 → 640×360, {name}",
                partial(_of_view, view),
                {"imgops, plain array": partial(_of_view, ...)},
                0.6,
            )
            for name, view in [("mirrored", np.s_[:, ::-1]), ("as BGR", np.s_[..., ::-1])]
        ),
        Case(
            "resize float32 8×480×640×3 → 224×224, bilinear, seen as NCHW",
            partial(_of_channels_last, "NCHW"),
            {"imgops, as NHWC": partial(_of_channels_last, "NHWC")},
            0.9,
        ),
        Case(
            "resize NCHW float32 8×3×480×640 → 224×224, bilinear, `antialias=False`",
            _batch_by_imgops,
            {"OpenCV": _batch_by_opencv},
        ),
    ],
)
