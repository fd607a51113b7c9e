"""The settings of a job, checked once."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Literal, get_args

from PIL import ImageColor

from imgops.batch import _formats
from imgops.batch._document.policy import Policy

Existing = Literal["fail", "overwrite", "skip"]
Subsampling = Literal[420, 422, 444, "420", "422", "444"]

STANDARD_STREAM = "-"


_FLAGS = {"in_place": "--in-place", "existing": "--overwrite or --skip-existing"}
_CONTRADICTIONS = [
    *(("in_place", other) for other in ("to", "name", "update", "frame")),
    ("lossless", "colors"),
    ("update", "existing"),
    ("to", "name"),
]


@dataclass(frozen=True, kw_only=True)
class Options:
    """These defaults are those of `run` and of the command."""

    recursive: bool = False
    in_place: bool = False
    existing: Existing = "fail"
    update: bool = False
    to: str | os.PathLike[str] | None = None
    name: str | None = None
    format: str | Sequence[str] | None = None
    quality: int | None = None
    background: str = "white"
    metadata: Policy = "keep"
    max_pixels: int = 500_000_000
    full_decode: bool = False
    progressive: bool = False
    subsampling: Subsampling | None = None
    lossless: bool = False
    depth: int | None = None
    colors: int | None = None
    frame: int | None = None
    jobs: int | None = None
    scheduler: str | None = None
    dry_run: bool = False

    def __post_init__(self) -> None:
        require_choice("existing", self.existing, get_args(Existing))
        require_choice("metadata", self.metadata, get_args(Policy))
        _require_count("max_pixels", self.max_pixels)
        if self.jobs is not None:
            _require_count("jobs", self.jobs)
        if self.quality is not None and self.quality not in range(1, 101):
            raise ValueError(f"quality must be from 1 to 100, not {self.quality!r}")
        if self.subsampling is not None:
            require_choice("subsampling", str(self.subsampling), ("420", "422", "444"))
        if self.depth not in (None, 8):
            raise ValueError(f"depth can only be 8, not {self.depth!r}")
        if self.colors is not None and self.colors not in range(2, 257):
            raise ValueError(f"colors must be from 2 to 256, not {self.colors!r}")
        if self.frame is not None and not (isinstance(self.frame, int) and self.frame >= 0):
            raise ValueError(f"frame must be a whole number from 0 up, not {self.frame!r}")
        self._check_formats()
        for pair in _CONTRADICTIONS:
            if all(getattr(self, name) != getattr(Options, name) for name in pair):
                flags = (_FLAGS.get(name, f"--{name}") for name in pair)
                raise ValueError("{} and {} contradict each other".format(*flags))
        if self.lossless and self.quality and len(self.formats) < 2:
            raise ValueError("--lossless and --quality contradict each other")
        if self.in_place and self.format:
            raise ValueError("a file cannot change format in place: give an output folder")
        if self.in_place and self.existing == "skip":
            raise ValueError("in place every output exists, so skipping them would do nothing")
        try:
            ImageColor.getrgb(self.background)
        except ValueError:
            raise ValueError(
                f"background must be a colour such as white or #336699, not {self.background!r}"
            ) from None

    @cached_property
    def formats(self) -> tuple[str, ...]:
        """The names of those that were asked for."""
        if self.format is None:
            return ()
        names = self.format.split(",") if isinstance(self.format, str) else self.format
        if not names:
            raise ValueError("give at least one format")
        return tuple(dict.fromkeys(_formats.named(name.strip()).name.lower() for name in names))

    @property
    def chroma(self) -> str | None:
        return None if self.subsampling is None else str(self.subsampling)

    @property
    def controls(self) -> list[str]:
        return [name for name in _formats.CONTROLS if getattr(self, name)]

    @property
    def format_by_name(self) -> _formats.Format | None:
        """The one that `to` or `name` asks for."""
        return _formats.for_suffix(PurePath(self._given_name or "").suffix)

    @property
    def _given_name(self) -> str | os.PathLike[str] | None:
        return self.name if self.to in (None, STANDARD_STREAM) else self.to

    def _check_formats(self) -> None:
        chosen, by_suffix = [_formats.named(name) for name in self.formats], self.format_by_name
        if self.to is not None and len(chosen) > 1:
            raise ValueError("--to names one file, so it takes one format")
        if by_suffix and chosen not in ([], [by_suffix]):
            raise ValueError(f"the name {self._given_name} and --format contradict each other")
        if self.to not in (None, STANDARD_STREAM) and not (by_suffix or chosen):
            raise ValueError(f"{self.to} has no picture's suffix: add one, or --format")
        chosen = [by_suffix] if by_suffix else chosen
        for format in chosen:
            format.codec()  # a missing library stops the job, not each file
        for control in self.controls if chosen else ():
            if not any(control in format.controls for format in chosen):
                takers = ", ".join(_formats.CONTROLS[control])
                raise ValueError(f"--{control} applies only to {takers}")


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _require_count(name: str, value: object) -> None:
    if not isinstance(value, int) or value < 1:
        raise ValueError(f"{name} must be a whole number from 1 up, not {value!r}")
