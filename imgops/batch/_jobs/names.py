"""The names of outputs, and of their subfolders."""

from dataclasses import dataclass
from pathlib import Path, PurePath, PureWindowsPath
from string import Formatter

from imgops._core import system
from imgops.batch._document.pictures import Size

FIELDS = ("stem", "width", "height", "ext")


@dataclass(frozen=True)
class Template:
    text: str

    def __post_init__(self) -> None:
        try:
            parts = list(Formatter().parse(self.text))
        except ValueError:
            raise ValueError(
                f"the name {self.text!r} has a lone brace: write {{{{ or }}}} for a plain one"
            ) from None
        for _, field, style, conversion in parts:
            if field is not None and (field not in FIELDS or style or conversion):
                known = ", ".join(f"{{{name}}}" for name in FIELDS)
                raise ValueError(f"the name {self.text!r} has an unknown field: use {known}")
        # By Windows's rules on every system, since its disks are mounted on the others too.
        sample = PureWindowsPath(text := self.text.format(stem="a", width=1, height=1, ext="b"))
        if sample.anchor or ":" in text or text.endswith("\\") or any(map(_is_dots, sample.parts)):
            raise self._leaves_folder()
        system.check_name(self.filled(PurePath("a.b"), "b", (1, 1)))

    @property
    def needs_size(self) -> bool:
        return any(field in ("width", "height") for _, field, _, _ in Formatter().parse(self.text))

    def filled(self, source: PurePath, ext: str, size: Size | None) -> PurePath:
        """Beside `source`, which is relative to the output folder."""
        width, height = size or (0, 0)
        text = self.text.format(stem=source.stem, width=width, height=height, ext=ext)
        if _escapes(name := PurePath(text)) or "\0" in text or text.split("/")[-1] in ("", "."):
            raise self._leaves_folder()
        return source.parent / name

    def _leaves_folder(self) -> ValueError:
        return ValueError(
            f"the name {self.text!r} must give a file inside the output folder, and have no colon"
        )


def subfolder(output: Path, name: str) -> Path:
    """For one key of a mapping of steps."""
    if _escapes(PurePath(name)):
        raise ValueError(f"the subfolder {name!r} must be inside the output folder")
    system.check_name(folder := output / name)
    return folder


def _escapes(name: PurePath) -> bool:
    return bool(name.anchor) or ".." in name.parts


def _is_dots(part: str) -> bool:
    """Windows drops the dots and spaces that end a name, so it may take this for ".."."""
    return not part.strip(". ")
