"""What a job is, and the ones that have targets."""

import sys
from dataclasses import dataclass
from pathlib import Path

from .pictures import SIDE_FILES, Source

COMMAND, CONVERT = "command", "batch.convert"

_PROGRAMS = Path(__file__).with_name("programs.py")
_QUALITIES = {"jpg": 85, "webp": 85, "avif": 60}


@dataclass(frozen=True)
class Job:
    source: Source
    step: str  # as the command takes it, less the dashes: "median 5". It may be empty.
    suffix: str  # of the outputs
    files: int = 40
    target: float = 1  # for the peer's time over ours
    peer: str = "libvips"
    interface: str = COMMAND
    title: str = ""
    flags: str = ""  # the command's, if they are more than the step. The peer then sets the result.

    def __str__(self) -> str:
        step = f", `{self.flags or '--' + self.step}`" if self.step else ""
        return self.title or f"{self.files} × {self.source}{step} → .{self.suffix}"

    def ours(self, source: Path, target: Path) -> list[str]:
        quality = str(_QUALITIES.get(self.suffix, ""))
        if self.interface == CONVERT:
            return self._program(CONVERT, source, target, quality, self.step)
        options = ["--format", self.suffix, "-j", "2", "--quiet"]
        options += ["--quality", f"{self.suffix}={quality}"] * bool(quality)
        options += ["--fit", "exact"] * self.step.endswith("!")
        step = f"--{self.step.rstrip('!')}".split() if self.step else []
        if self.flags:
            step = [
                f"{source} {word}" if word in SIDE_FILES else word for word in self.flags.split()
            ]
        return [sys.executable, "-m", "imgops", str(source), "-o", str(target), *step, *options]

    def theirs(self, source: Path, target: Path) -> list[str]:
        """The peer is asked for the same kind of file as imgops writes."""
        is_deep, is_photo = self.source.bits > 8, self.source.content == "photo"
        settings = [f"Q={_QUALITIES[self.suffix]}"] if self.suffix in _QUALITIES else []
        settings += {
            "png": ["filter=all"] * is_photo + ["bitdepth=16"] * is_deep,
            "tif": ["compression=deflate,predictor=horizontal"],
            "avif": [f"bitdepth={12 if is_deep else 8}"],
        }.get(self.suffix, [])
        if self.source.channels % 2 == 0 and self.suffix == "jpg":
            settings.append(f"background={2**self.source.bits - 1}")
        keeps_depth = is_deep and self.suffix in ("png", "tif", "avif")
        step = self.step.replace("resize ", "resize-deep ") if keeps_depth else self.step
        return self._program(self.peer, source, target, ",".join(settings), step)

    def _program(
        self, name: str, source: Path, target: Path, settings: str, step: str
    ) -> list[str]:
        arguments = name, source, target, self.suffix, settings, *step.split()
        return [sys.executable, "-P", *map(str, (_PROGRAMS, *arguments))]


_JPEG, _FOUR_MP = Source("jpg", (4000, 3000)), (2560, 1600)
_PNG, _HALF = Source("png", _FOUR_MP), "resize 1280x800"

TARGETS = [
    Job(_JPEG, "resize 1600x1600", "jpg", target=1.5, title="JPEG to 1600 px"),
    Job(_JPEG, "resize 320x320", "jpg", target=1.1, title="JPEG to 320 px"),
    Job(_JPEG, "median 5", "jpg", target=1.5, peer="OpenCV", title="JPEG, `--median 5`"),
    Job(
        *(Source("jpg", (500, 375)), "resize 224x224!", "jpg", 1100, 1.3, "OpenCV"),
        title="1,100 JPEGs of 500×375 to 224×224",
    ),
    Job(_JPEG, "resize 1280x1280", "webp", target=1.1, title="JPEG to 1280 px WebP"),
    Job(_JPEG, "resize 1600x1600", "png", target=2.5, title="JPEG to 1600 px PNG"),
    Job(_PNG, _HALF, "png", target=2, title="PNG to half size"),
    Job(_PNG, "", "jpg", target=1.2, title="PNG to JPEG"),
    Job(
        *(Source("png", _FOUR_MP, "screenshot"), _HALF, "png", 40, 1.5),
        title="Screenshots to half size",
    ),
    Job(
        *(Source("png", _FOUR_MP, channels=1, bits=16), "median 3", "png", 40, 3),
        title="16-bit PNG, `--median 3`",
    ),
    Job(
        *(Source("tif", _FOUR_MP, bits=16), _HALF, "tif", 40, 2),
        title="16-bit Deflate TIFF to half size",
    ),
    Job(Source("webp", _FOUR_MP), "resize 400x400", "jpg", title="WebP to a 400 px JPEG"),
    Job(
        *(Source("gif", (480, 360), "animation"), "resize 240x180", "gif", 30, 5),
        title="30 animated GIFs to half size",
    ),
    Job(_JPEG, "resize 1024x1024", "jpg", 1, 0.7, title="One JPEG to 1024 px"),
    Job(
        *(Source("png", (15000, 10000)), "resize 2000x2000", "png", 1),
        title="One 150 MP PNG to 2000 px",
    ),
]
