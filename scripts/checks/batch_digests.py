"""Print a digest of what the command writes for a folder of every format, to compare commits.

    python batch_digests.py FOLDER

The folder is filled first if it does not exist. Only the documented command line is used.
"""

import contextlib
import hashlib
import io
import json
import re
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import Image

from imgops.batch.command import main

DATA = Path(__file__).resolve().parents[2] / "data"
FORMATS = ("jpeg", "png", "tiff", "webp", "avif", "heic", "gif", "bmp")
JOBS = [
    *(f"--format {format}" for format in FORMATS),
    *(f"--resize 40x --format {format} --metadata none --background teal" for format in FORMATS),
    *(f"--metadata {policy}" for policy in ("web", "none")),
    *("--name {stem}.{ext}", "--quality 60", "--progressive", "--subsampling 422", "--lossless"),
    *("--depth 8", "--colors 16", "--colors 7 --format gif", "--frame 0", "--frame 1"),
    *("--resize 5000x5000", "--resize 30x30 --fit crop --gravity north", "--resize 45% --linear"),
    *("--resize 50% --filter nearest", "--resize 30x --full-decode", "--resize 20x --frame 0"),
    *("--widths 20,50 --sharpen 0.6 --format png,jpeg", "--median 3 --widths 30,9000"),
    *("--crop 20x10+3+4", "--rotate 90", "--flip horizontal", "--upsample 2 --max-pixels 999999"),
    *("--median 5 --footprint disk", "--min 3x5", "--max 3x3x3", "--top-hat 5", "--top-hat 3x3x3"),
    *("--hot-pixels 20", "--blur 1.5", "--sharpen 1,0.5", "--multiply 1.2", "--bin 2"),
    "--overlay {mark} --opacity 0.6 --overlay-at northwest+2+3",
    "--overlay {mark} --overlay-at east+9000+0",
]


def fill(folder: Path) -> None:
    folder.mkdir(parents=True)
    with Image.open(DATA / "coffee.png") as file:
        large = file.convert("RGB").resize((1200, 800))
    photo = large.resize((96, 64))
    clear = photo.copy()
    clear.putalpha(Image.linear_gradient("L").resize(photo.size))
    moving: Any = {"save_all": True, "append_images": [photo.rotate(30)], "duration": [30, 70]}
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x0110: "A camera", 0x8298: "Some rights"})
    profile = imagecodecs.cms_profile("adobergb")
    described: Any = {"exif": exif.tobytes(), "icc_profile": profile}
    modes = {"jpg": "L CMYK", "png": "1 L LA P", "tif": "1 L P CMYK F", "gif": "L", "bmp": "1 L P"}
    for suffix in ("jpg", "png", "tif", "webp", "avif", "gif", "bmp"):
        for mode in ("RGB", *modes.get(suffix, "").split()):
            photo.convert(mode).save(folder / f"{mode}-{suffix}.{suffix}", dpi=(300, 200))
        photo.save(folder / f"described-{suffix}.{suffix}", **described)
        if suffix not in ("jpg", "bmp"):
            clear.save(folder / f"clear-{suffix}.{suffix}")
            photo.save(folder / f"moving-{suffix}.{suffix}", **moving)
    photo.save(folder / "poster.png", default_image=True, **moving)
    photo.save(folder / "lossless.webp", lossless=True)
    photo.save(folder / "misnamed.jpg", "PNG")
    clear.quantize(20).save(folder / "clear-palette.png")
    large.save(folder / "large.jpg")
    large.save(folder / "large-turned.jpg", progressive=True, **described)
    pillow_heif.from_pillow(clear).save(folder / "clear-heic.heic")
    deep = np.asarray(clear) * np.uint16(257)
    pillow_heif.from_bytes("RGBA;16", clear.size, deep.tobytes()).save(folder / "deep-heic.heic")
    (folder / "deep-png.png").write_bytes(imagecodecs.png_encode(deep))
    (folder / "deep-avif.avif").write_bytes(imagecodecs.avif_encode(deep >> 6, bitspersample=10))
    stack, axes = np.moveaxis(deep, 2, 0), {"axes": "ZYX"}
    tifffile.imwrite(folder / "imagej.tif", stack, imagej=True, metadata=axes)
    tifffile.imwrite(folder / "ome.tif", stack, ome=True, photometric="minisblack", metadata=axes)
    tifffile.imwrite(folder / "tiled.tif", deep, tile=(32, 32), compression="zlib")
    tifffile.imwrite(folder / "streamed.tif", np.tile(stack, (9, 8, 11)), photometric="minisblack")


def digest_of(data: bytes) -> str:
    undated = re.sub(rb"(?s)(mvhd|tkhd|mdhd)\x01.{19}", rb"\1", data)  # libavif dates an animation
    return hashlib.sha256(undated).hexdigest()[:16]


def digests(folder: Path, job: str) -> list[str]:
    lines = []
    with tempfile.TemporaryDirectory() as output, contextlib.redirect_stdout(io.StringIO()) as told:
        words = shlex.split(job.replace("{mark}", shlex.quote(str(folder / "clear-png.png"))))
        with contextlib.redirect_stderr(io.StringIO()):
            main([str(folder), "-o", output, "--json", *words])
        for result in map(json.loads, told.getvalue().splitlines()):
            path = Path(result["output"])
            digest = digest_of(path.read_bytes()) if path.exists() else ""
            lines.append(f"{job}: {path.name} {result['status']} {digest}")
    if not any("written" in line for line in lines):
        raise SystemExit(f"{job} wrote nothing")
    return sorted(lines)


if __name__ == "__main__":
    if not (inputs := Path(sys.argv[1])).exists():
        fill(inputs)
    for each in JOBS:
        print(*digests(inputs, each), sep="\n")
