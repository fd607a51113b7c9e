"""Resize cases."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from . import inputs
from .case import Case, Section, Trial
from .inputs import FULL_HD, TWELVE_MP, Array, Size

_FILTERS = {"lanczos": Image.Resampling.LANCZOS, "bilinear": Image.Resampling.BILINEAR}


@dataclass(frozen=True)
class Job:
    mode: str
    source: Size = TWELVE_MP
    size: Size = (1024, 768)
    filter: Any = "lanczos"
    dtype: str | None = None  # None for an Image
    linear: bool = False
    drop_in: bool = False

    def array(self) -> Array:
        return inputs.array(self.source, self.mode, self.dtype or "uint8")

    def by_pillow(self) -> Array:
        source = self.array()
        picture = Image.fromarray(source if source.itemsize == 1 else source.astype(np.float32))
        return np.asarray(picture.resize(self.size, _FILTERS[self.filter]))

    def is_close(self, result: Any) -> bool:
        """For results that are not meant to be Pillow's: libvips even enlarges with a shift."""
        expected = self.by_pillow().astype(np.float64)
        error = np.abs(np.asarray(result).reshape(expected.shape) - expected).mean()
        return bool(error < 0.02 * expected.max())

    def imgops(self) -> Trial:
        import imgops

        source: Any = self.array() if self.dtype else inputs.image(self.source, self.mode)
        if self.drop_in:
            return Trial(
                lambda: imgops.pil.resize(source, self.size, _FILTERS[self.filter]), self.is_exact
            )
        is_plain = self.mode != "RGBA" and not self.linear
        return Trial(
            lambda: imgops.resize(source, self.size, self.filter, linear=self.linear),
            self.is_exact if is_plain else self.is_close,
        )

    def is_exact(self, result: Any) -> bool:
        """To the bit, or to the precision of a deeper type."""
        expected = self.by_pillow()
        if self.dtype == "uint16":
            expected = expected.clip(0, 65535)
        tolerance = {"uint16": 1, "float16": 1e-3, "float32": 1e-5}.get(self.dtype or "", 0)
        return np.allclose(result, expected, rtol=0, atol=tolerance)

    def pillow(self) -> Trial:
        source = inputs.image(self.source, self.mode)
        return Trial(lambda: source.resize(self.size, _FILTERS[self.filter]), self.is_close)

    def cykooz(self) -> Trial:
        import cykooz_resizer as peer

        kernel = getattr(peer.FilterType, self.filter.replace("lanczos", "lanczos3"))
        resizer, options = peer.Resizer(), peer.ResizeOptions(peer.ResizeAlg.convolution(kernel))
        if not self.dtype:
            image = inputs.image(self.source, self.mode)

            def to_image() -> Image.Image:
                result = Image.new(self.mode, self.size, None)
                resizer.resize_pil(image, result, options)
                return result

            return Trial(to_image, self.is_close)

        # Its own buffers stand in for arrays, and copying to and from them is not timed.
        kind = getattr(
            peer.PixelType, {"uint8": "U8x3", "uint16": "U16", "float32": "F32"}[self.dtype]
        )
        source = peer.ImageData(*self.source, kind, self.array().tobytes())

        def to_buffer() -> Any:
            result = peer.ImageData(*self.size, kind)
            resizer.resize(source, result, options)
            return result

        return Trial(
            to_buffer, lambda made: self.is_close(np.frombuffer(made.get_buffer(), self.dtype))
        )

    def libvips(self) -> Trial:
        import pyvips

        pyvips.cache_set_max(0)
        source = pyvips.Image.new_from_array(self.array()).copy_memory()
        across, down = (new / old for new, old in zip(self.size, self.source, strict=True))
        kernel = {"lanczos": "lanczos3", "bilinear": "linear"}[self.filter]

        def call() -> Any:
            picture = (
                source.copy(interpretation="srgb").colourspace("scrgb") if self.linear else source
            )
            picture = picture.resize(across, vscale=down, kernel=kernel, gap=0)
            return (picture.colourspace("srgb") if self.linear else picture).write_to_memory()

        return Trial(call, lambda made: self.is_close(np.frombuffer(made, self.array().dtype)))

    def peers(self) -> dict[str, Any]:
        peers = {"cykooz.resizer": self.cykooz}
        if self.mode != "RGBA":
            peers["libvips"] = self.libvips
        return peers if self.dtype else peers | {"Pillow-SIMD": self.pillow}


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


def _case(name: str, job: Job, target: float | None) -> Case:
    return Case(name, job.imgops, job.peers(), target)


_LINEAR = Job("RGB", linear=True)

RESIZE = Section(
    "Resize",
    "4000×3000 → 1024×768 with Lanczos, Image to Image, unless stated. The peer is the fastest of"
    " cykooz.resizer, Pillow-SIMD and libvips (`gap=0`), none of which gives Pillow's bytes.",
    [
        _case("resize RGB", Job("RGB"), 1.2),
        _case("resize RGB, bilinear", Job("RGB", filter="bilinear"), 1),
        _case("resize RGB → 224×224", Job("RGB", size=(224, 224)), 1),
        _case(
            "resize RGB 500×375 → 224×224, bilinear",
            Job("RGB", (500, 375), (224, 224), "bilinear"),
            1,
        ),
        _case("resize RGB 1920×1080 → 3840×2160", Job("RGB", FULL_HD, (3840, 2160)), 1),
        _case("resize L", Job("L"), 1.5),
        _case("resize RGB array", Job("RGB", dtype="uint8"), 1.2),
        _case("resize uint16 array", Job("L", dtype="uint16"), 1.2),
        _case("resize float32 array", Job("L", dtype="float32"), 1.2),
        _case("resize RGBA, `imgops.pil`", Job("RGBA", drop_in=True), 1),
        _case("resize RGBA, full-precision alpha", Job("RGBA"), None),
        Case("resize RGB, `linear=True`", _LINEAR.imgops, {"libvips": _LINEAR.libvips}),
        Case(
            "resize float16 array",
            Job("L", dtype="float16").imgops,
            {"cykooz.resizer on float32": Job("L", dtype="float32").cykooz},
        ),
        Case(
            "resize NCHW float32 8×3×480×640 → 224×224, bilinear, `antialias=False`",
            _batch_by_imgops,
            {"OpenCV": _batch_by_opencv},
        ),
    ],
)
