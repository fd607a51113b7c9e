"""The settings of a job, checked once."""

from dataclasses import dataclass
from typing import Literal, get_args

from PIL import ImageColor

from imgops.batch import _formats
from imgops.batch._document.policy import Policy

Existing = Literal["fail", "overwrite", "skip"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """These defaults are those of `run` and of the command."""

    recursive: bool = False
    in_place: bool = False
    existing: Existing = "fail"
    format: str | None = None
    quality: int | None = None
    background: str = "white"
    metadata: Policy = "keep"
    max_pixels: int = 500_000_000
    full_decode: bool = False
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
        if self.format is not None:
            _formats.named(self.format).codec()  # a missing library stops the job, not each file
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


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _require_count(name: str, value: object) -> None:
    if not isinstance(value, int) or value < 1:
        raise ValueError(f"{name} must be a whole number from 1 up, not {value!r}")
