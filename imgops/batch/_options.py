"""Every option of a job. Its keyword, flag, default, check and help are declared here, once."""

import inspect
import math
import os
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, partial
from pathlib import PurePath
from typing import (
    Annotated,
    Any,
    Literal,
    TypeAlias,
    TypedDict,
    TypeVar,
    cast,
    get_args,
    get_type_hints,
)

from imgops._core import arguments
from imgops.batch import _formats
from imgops.batch._document import colour
from imgops.batch._document.modes import Mode
from imgops.batch._document.policy import Policy
from imgops.batch._formats import Format, FormatName
from imgops.batch._terms import term

PathLike: TypeAlias = str | os.PathLike[str]
Function = TypeVar("Function", bound=Callable[..., object])

STANDARD_STREAM = "-"
DEFAULT_MAX_PIXELS = 500_000_000
DEFAULT_BACKGROUND = "white"

_BYTE_COUNT = re.compile(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmg])(i?))?b?", re.IGNORECASE)


@dataclass(frozen=True)
class Option:
    kind: str  # its type, as the docstring gives it
    help: str
    check: Callable[[str, Any], object]  # takes the option's name and a value other than None
    _: KW_ONLY
    default: object = None
    metavar: str | None = None  # a flag without one is a switch
    parse: Callable[[str], object] = str
    short_flag: str | None = None
    switches: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # value: flag and help


def _switch(help: str, short_flag: str | None = None) -> Option:
    return Option("bool", help, arguments.flag, default=False, short_flag=short_flag)


def _integer(help: str, lowest: int, highest: float = math.inf, **more: Any) -> Option:
    check = partial(arguments.integer, lowest=lowest, highest=highest)
    return Option("int", help, check, parse=int, metavar=more.pop("metavar", "N"), **more)


def _choice(help: str, choices: tuple[object, ...], **more: Any) -> Option:
    def check(name: str, value: object) -> None:
        if str(value) not in map(str, choices):
            raise ValueError(arguments.refusal(name, arguments.listing(map(repr, choices)), value))

    kind, metavar = f"{{{', '.join(map(repr, choices))}}}", "|".join(map(str, choices))
    return Option(kind, help, check, metavar=metavar, parse=type(choices[0]), **more)


def _text(help: str, metavar: str, **more: Any) -> Option:
    return Option("str", help, _check_text, metavar=metavar, **more)


def _check_text(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise ValueError(arguments.refusal(name, "text", value))


def _check_path(name: str, value: object) -> None:
    if not isinstance(value, (str, os.PathLike)):
        raise ValueError(arguments.refusal(name, "a path", value))


def _check_colour(name: str, value: object) -> None:
    try:
        colour.named(value if isinstance(value, str) else "")
    except ValueError:
        accepted = "a colour such as white, #336699 or transparent"
        raise ValueError(arguments.refusal(name, accepted, value)) from None


def _named_formats(name: str, value: Any) -> list[Format]:
    names = value.split(",") if isinstance(value, str) else value
    if not (names and isinstance(names, (list, tuple))):
        names = [value]
    for each in names:
        if not (isinstance(each, str) and _formats.named(each)):
            raise ValueError(arguments.refusal(name, f"one of {_formats.NAMES}", each))
    return list(dict.fromkeys(filter(None, map(_formats.named, names))))


def _parse_quality(text: str) -> object:
    """What is neither form stays text, for the check to refuse."""
    try:
        if "=" not in text:
            return int(text)
        return {name: int(value) for name, value in (each.split("=") for each in text.split(","))}
    except ValueError:
        return text


def _check_quality(name: str, value: object) -> None:
    if isinstance(value, str):
        accepted = "a number from 1 to 100, or one for each format, as in webp=80,avif=55"
        raise ValueError(arguments.refusal(name, accepted, value))
    if not isinstance(value, Mapping):
        arguments.integer(name, value, 1, 100)
        return
    for key, each in value.items():
        if not (isinstance(key, str) and (format := _formats.named(key)) and format.quality):
            lossy = arguments.listing(
                each.name.lower() for each in _formats.FORMATS if each.quality
            )
            raise ValueError(arguments.refusal(f"a format in {name}", lossy, key))
        arguments.integer(f"{name} for {key}", each, 1, 100)


def bytes_in(value: object, name: str = "") -> int:
    """Read a number of bytes, such as 150k. As on a disk, k is 1000, and Ki is 1024."""
    if not isinstance(value, str):
        return arguments.integer(name, value, 1)
    if match := _BYTE_COUNT.fullmatch(value):
        unit: int = (1024 if match[3] else 1000) ** " kmg".index((match[2] or " ").lower())
        if count := round(float(match[1]) * unit):
            return count
    raise ValueError(arguments.refusal(name, "a size such as 150k, 2M or 80000", value))


class FileOptions(TypedDict, total=False):
    """How one file is read and written. These are the keywords of `convert`."""

    format: Annotated[
        FormatName | list[FormatName] | tuple[FormatName, ...] | None,
        Option(
            "str or list of str",
            f"The format to write: {_formats.NAMES}. A job can write several. By default a file"
            " keeps its format.",
            _named_formats,
            metavar="NAME[,NAME...]",
        ),
    ]
    quality: Annotated[
        int | Mapping[str, int] | None,
        Option(
            "int, or a mapping from formats to ints",
            "The quality of a lossy format, from 1 to 100. Each format can have its own, as in"
            " webp=80,avif=55.",
            _check_quality,
            metavar="Q",
            parse=_parse_quality,
        ),
    ]
    max_bytes: Annotated[
        int | str | None,
        Option(
            "int or str",
            "Lower the quality until the file fits this size, such as 150k. Fail if it cannot.",
            lambda name, value: bytes_in(value, name),
            metavar="SIZE",
        ),
    ]
    effort: Annotated[
        int | None,
        _integer(
            "How hard to compress, from 0 for the fastest to 9 for the smallest files. The usual"
            " effort is 5.",
            0,
            9,
        ),
    ]
    background: Annotated[
        str,
        Option(
            "str",
            "The colour of padding, of a turn's corners, and under transparency that is removed."
            " A plain number is a sample's value, or a palette's index.",
            _check_colour,
            default=DEFAULT_BACKGROUND,
            metavar="COLOUR",
        ),
    ]
    metadata: Annotated[
        Policy,
        _choice(
            "Which metadata to keep. 'keep' keeps all of it. 'safe' does too in place, but leaves"
            " the location out of a copy. 'web' keeps only the credits and the colour profile."
            " 'none' converts the colours to sRGB and keeps nothing.",
            get_args(Policy),
            default="safe",
        ),
    ]
    max_pixels: Annotated[
        int,
        _integer(
            "Refuse a file or a result with more pixels than this, counting all its frames.",
            1,
            default=DEFAULT_MAX_PIXELS,
        ),
    ]
    full_decode: Annotated[
        bool, _switch("Decode a JPEG at full size even when it is about to be shrunk.")
    ]
    progressive: Annotated[bool, _switch("Write progressive JPEG.")]
    subsampling: Annotated[
        Literal[420, 422, 444, "420", "422", "444"] | None,
        _choice("The chroma subsampling of JPEG, AVIF and HEIC.", (420, 422, 444)),
    ]
    lossless: Annotated[bool, _switch("Write WebP without loss.")]
    depth: Annotated[
        Literal[8] | None, _choice("Reduce a deeper file to 8 bits, after the steps.", (8,))
    ]
    mode: Annotated[
        Mode | None,
        _choice("Convert every picture to sRGB or to grey, without alpha.", get_args(Mode)),
    ]
    no_orient: Annotated[
        bool, _switch("Take the pixels as they are stored, and drop the orientation tag.")
    ]
    colors: Annotated[
        int | None,
        _integer("Limit PNG, GIF, WebP, TIFF and BMP to this many colours, from 2 to 256.", 2, 256),
    ]
    frame: Annotated[int | None, _integer("Take only this frame or page. The first is 0.", 0)]


class Options(FileOptions, total=False):
    """And which files, where they go and what runs them. These are the keywords of `run`."""

    recursive: Annotated[bool, _switch("Search subfolders too.", "-r")]
    in_place: Annotated[bool, _switch("Replace each input with its result.")]
    allow_loss: Annotated[
        bool, _switch("Replace a file in place even if its result cannot keep all that it holds.")
    ]
    to: Annotated[
        PathLike | None,
        Option(
            "path",
            "Write one input to this file. The name '-' means standard output here, and standard"
            " input as the input.",
            _check_path,
            metavar="FILE",
        ),
    ]
    name: Annotated[
        str | None,
        _text(
            "A template for each output's name. It may use {stem}, {width}, {height} and {ext}.",
            "TEMPLATE",
        ),
    ]
    existing: Annotated[
        Literal["fail", "overwrite", "skip"],
        _choice(
            "What to do with an output that already exists.",
            ("fail", "overwrite", "skip"),
            default="fail",
            switches={
                "overwrite": ("--overwrite", "Replace outputs that already exist."),
                "skip": ("--skip-existing", "Skip outputs that already exist, to resume a job."),
            },
        ),
    ]
    update: Annotated[
        bool,
        _switch(
            "Write only the outputs that are missing, or whose source or settings have changed."
        ),
    ]
    jobs: Annotated[
        int | None,
        _integer(
            "How many files to work on at once. The default is one for each CPU.",
            1,
            short_flag="-j",
        ),
    ]
    scheduler: Annotated[
        str | None,
        _text("Run on the Dask cluster at this address. It must see the same folders.", "ADDRESS"),
    ]
    dry_run: Annotated[bool, _switch("List the outputs without writing them.")]


_CONTRADICTIONS = [
    *(("in_place", other) for other in ("to", "name", "update", "frame")),
    ("lossless", "colors"),
    ("update", "existing"),
    ("to", "name"),
]


@cache
def declared(keywords: type) -> dict[str, Option]:
    hints = get_type_hints(keywords, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items()}


def documenting(keywords: type) -> Callable[[Function], Function]:
    """Put the options in the place of ``**options``, in a function's signature and docstring."""

    def decorate(function: Function) -> Function:
        signature, entries = inspect.signature(function), ""
        parameters = list(signature.parameters.values())[:-1]
        for name, option in declared(keywords).items():
            default = option.default
            parameters += [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)]
            usage = "optional" if default is None else f"default {default!r}"
            entries += f"{name} : {option.kind}, {usage}\n"
            entries += textwrap.indent(textwrap.fill(option.help, 92), "    ") + "\n"
        vars(function)["__signature__"] = signature.replace(parameters=parameters)
        function.__doc__ = (inspect.getdoc(function) or "").replace("**options\n", entries)
        return function

    return decorate


def checked(given: Mapping[str, Any], keywords: type = Options) -> Options:
    """Check the options that a caller gave, and add the defaults of all the others."""
    for name, value in given.items():
        if (option := declared(keywords).get(name)) is None:
            raise TypeError(f"unknown keyword {name!r}")
        try:
            if value is not option.default:
                option.check(term(name).strip("`"), value)
        except TypeError as error:  # a server need catch only one kind of error
            raise ValueError(str(error)) from None
    defaults = {name: option.default for name, option in declared(Options).items()}
    options = cast(Options, defaults | dict(given))
    _check_combination(options, {name for name in given if given[name] != defaults[name]})
    _check_formats(options)
    if options["in_place"] and options["metadata"] == "safe":
        options["metadata"] = "keep"  # the only copy must not lose its location
    return options


def formats_of(options: Options) -> list[Format]:
    """Return the formats that `format` asks for."""
    return [] if options["format"] is None else _named_formats("format", options["format"])


def format_by_name(options: Options) -> Format | None:
    """Return the format that the suffix of `to` or `name` asks for."""
    return _formats.for_suffix(PurePath(_given_name(options) or "").suffix)


def quality_for(options: Options, format: Format) -> int | None:
    """Return the quality that was asked for this format."""
    if not isinstance(quality := options["quality"], Mapping):
        return quality
    return next((each for name, each in quality.items() if _formats.named(name) == format), None)


def controls_of(options: Options) -> list[str]:
    """Return the options in use that apply only to some formats."""
    return [name for name in _formats.CONTROLS if options.get(name)]


def _given_name(options: Options) -> PathLike | None:
    return options["name"] if options["to"] in (None, STANDARD_STREAM) else options["to"]


def _check_combination(options: Options, changed: set[str]) -> None:
    def contradiction(*names: str) -> ValueError:
        existing = f"existing={options['existing']!r}"
        first, second = (term(existing if name == "existing" else name) for name in names)
        return ValueError(f"{first} and {second} contradict each other")

    for pair in _CONTRADICTIONS:
        if changed.issuperset(pair):
            raise contradiction(*pair)
    if changed >= {"lossless", "quality"} and len(formats_of(options)) < 2:
        raise contradiction("lossless", "quality")
    if options["allow_loss"] and not options["in_place"]:
        raise ValueError(f"{term('allow_loss')} applies only with {term('in_place')}")
    if changed >= {"in_place", "format"}:
        raise ValueError("a file cannot change format in place: give an output folder")
    if options["in_place"] and options["existing"] == "skip":
        raise ValueError("in place every output exists, so skipping them would do nothing")


def _check_formats(options: Options) -> None:
    chosen, by_name, to = formats_of(options), format_by_name(options), options["to"]
    if to is not None and len(chosen) > 1:
        raise ValueError(f"{term('to')} names one file, so it takes one format")
    if by_name and chosen not in ([], [by_name]):
        name = _given_name(options)
        raise ValueError(f"the name {name} and {term('format')} contradict each other")
    if to not in (None, STANDARD_STREAM) and not (by_name or chosen):
        raise ValueError(f"{to} needs a suffix such as .png, or else give {term('format')}")
    chosen = [by_name] if by_name else chosen
    for format in chosen:
        format.codec()  # a missing library stops the job, not each file
    for control in controls_of(options) if chosen else ():
        if not any(control in format.controls for format in chosen):
            takers = [format.name for format in _formats.FORMATS if control in format.controls]
            raise ValueError(f"{term(control)} applies only to {', '.join(takers)}")
