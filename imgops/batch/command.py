"""The ``imgops`` command."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import imgops
from imgops import batch
from imgops.batch import _terms
from imgops.batch._options import Options, declared
from imgops.batch._steps.base import BaseStep, Flag

__all__ = ["main"]

_EXAMPLES = """\
examples:
  imgops shoot -o site -r --widths 320,640,1280 --sharpen 0.6 --format webp,jpeg --update
  imgops me.heic --to avatar.webp --resize 256x256 --fit crop
  imgops photos -o marked --resize 1600x1600 --overlay logo.png --overlay-size 20%
  imgops raw -o train -r --resize 256x256 --fit pad --mode rgb
  imgops stacks -o clean --subtract dark.tif --divide flat.tif --median 3x3x3
  imgops stacks -o figures --project max --channel 0 --stretch 0.5,99.8 --format png
  imgops - --to - --resize 50% --format png <in.jpg >out.png

exit codes: 0 all done, 1 some file failed, 2 wrong usage or no input, 130 interrupted
"""
_TOPICS = {
    "shape": "steps for size and shape",
    "pixels": "steps that filter or paint",
    "data": "steps for stacks and measurements",
}
# Any of these changes a file without a step.
_RECODING = (
    *("format", "quality", "effort", "metadata", "progressive", "subsampling", "lossless"),
    *("depth", "colors", "frame", "to", "name", "mode", "no_orient", "max_bytes"),
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the ``imgops`` command.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments to parse. The default is the program's own.

    Returns
    -------
    int
        The exit code, as for `imgops.batch.run_command`.

    Examples
    --------
    >>> from PIL import Image
    >>> from imgops.batch.command import main
    >>> Image.new("RGB", (64, 48)).save("scan.png")
    >>> main(["scan.png", "-o", "clean", "--median", "3", "--quiet"])
    0
    """
    exported = (value for _, value in sorted(vars(batch).items()) if isinstance(value, type))
    steps = [each for each in exported if issubclass(each, BaseStep)]
    modifiers = list(dict.fromkeys(flag for step in steps for flag in step.modifiers))
    with _terms.using({flag.keyword: flag.name for flag in modifiers}):
        parser = _parser(steps, modifiers)
        return batch.run_command(parser, partial(_make_steps, modifiers), argv)


def _parser(steps: list[type[BaseStep]], modifiers: list[Flag]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="imgops",
        usage="%(prog)s INPUT... (-o DIR | --to FILE | --in-place) STEP... [OPTION...]",
        description="Resize, filter and convert pictures, keeping depth, frames and metadata.\n"
        "Steps run in the order given.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,
    )
    add = parser.add_argument
    add("-h", "--help", action="help", help="Show this help.")
    add("--version", action=_About, nargs=0, help="Show the version.")
    add("--info", action=_About, nargs=0, help="Show the instruction set and threads in use.")
    groups = {topic: parser.add_argument_group(title) for topic, title in _TOPICS.items()}
    for step in steps:
        flag, add = step.flag, groups[step.topic].add_argument
        add(flag.name, action=_AppendStep, const=step, dest="steps", default=(), **flag.settings)
    add = parser.add_argument_group("options of the steps").add_argument
    for flag in modifiers:
        add(flag.name, **flag.settings)
    return parser


class _AppendStep(argparse.Action):
    def __call__(self, _: Any, given: argparse.Namespace, value: Any, flag: Any = None) -> None:
        given.steps = (*given.steps, (self.const, value))


class _About(argparse.Action):
    def __call__(
        self, parser: argparse.ArgumentParser, _: Any, __: Any, flag: str | None = None
    ) -> None:
        from importlib.metadata import version

        print(f"imgops {version('imgops')}")
        if flag == "--info":
            for name, value in imgops.info().items():
                print(f"{name}: {' '.join(value) if isinstance(value, (list, tuple)) else value}")
        parser.exit()


def _make_steps(modifiers: list[Flag], given: argparse.Namespace) -> list[BaseStep]:
    _check_together(given, [step.flag.name for step, _ in given.steps])
    steps = []
    for step, value in given.steps:
        try:
            steps.append(step.from_command(value, given))
        except ValueError as error:
            if str(error).startswith("--"):
                raise
            raise ValueError(f"{step.flag.name}: {error}") from error
    used = {flag for step, _ in given.steps for flag in step.modifiers}
    for flag in (each for each in modifiers if each not in used and not given.quiet):
        value = flag.value_in(given)
        if value and value != flag.settings.get("default"):
            with suppress(OSError):
                print(f"notice: {flag.name} has no effect, since no step uses it", file=sys.stderr)
    return steps


def _check_together(given: argparse.Namespace, flags: list[str]) -> None:
    recodes = any(getattr(given, name) != declared(Options)[name].default for name in _RECODING)
    if not (flags or recodes):
        raise ValueError("nothing to do: give a step such as --resize 50%, or --format")
    for flag in batch.Overlay.modifiers:
        if values := flag.value_in(given):
            if "--overlay" not in flags:
                raise ValueError(f"{flag.name} needs --overlay")
            if len(values) not in (1, flags.count("--overlay")):
                raise ValueError(f"give {flag.name} once, or once for each --overlay")
    if given.enlarge and "--widths" in flags and "--resize" not in flags:
        raise ValueError("--widths never enlarges: --enlarge is for --resize")
    if given.gravity and "--crop" not in flags and given.fit not in ("crop", "pad"):
        raise ValueError(
            "--gravity needs --crop, --fit crop or --fit pad; --overlay-at places an overlay"
        )
