"""What the command and the scripts share: the options about files, signals and exit codes."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import get_args

import imgops
from imgops.batch import _formats, _hints, _terminal
from imgops.batch._document.policy import Policy
from imgops.batch._jobs import side_inputs
from imgops.batch._jobs.job import Job, Steps
from imgops.batch._jobs.report import Reporter, printable
from imgops.batch._jobs.result import explain
from imgops.batch._options import STANDARD_STREAM, Options

_DONE, _FAILED, _WRONG_USAGE, _INTERRUPTED = 0, 1, 2, 130
_ONLY_IN_THE_COMMAND = {"to", "name", "update", "depth", "frame", *_formats.CONTROLS}


def run_command(
    parser: argparse.ArgumentParser,
    make_steps: Callable[[argparse.Namespace], Steps],
    argv: Sequence[str] | None = None,
) -> int:
    """Be the main function of a batch program, and return its exit code.

    Parameters
    ----------
    parser : argparse.ArgumentParser
        With the program's own options. INPUT, -o and the other options about files are added.
    make_steps : callable
        Takes the parsed arguments, and returns steps as `run` takes them. A ValueError from it
        counts as wrong usage.
    argv : sequence of str, optional
        The arguments, if not the program's own.

    Returns
    -------
    int
        0 all done, 1 some file failed, 2 wrong usage or no input, 130 interrupted.

    Examples
    --------
    >>> import argparse
    >>> from PIL import Image
    >>> from imgops import batch
    >>> Image.new("RGB", (64, 48)).save("photo.png")
    >>> parser = argparse.ArgumentParser()
    >>> _ = parser.add_argument("--gain", type=float)
    >>> argv = ["photo.png", "-o", "brighter", "--gain", "1.2", "--quiet"]
    >>> batch.run_command(parser, lambda arguments: [batch.Multiply(arguments.gain)], argv)
    0
    """
    return run_parsed(parser, make_steps, argv, add_options(parser, is_command=False))


def run_parsed(
    parser: argparse.ArgumentParser,
    make_steps: Callable[[argparse.Namespace], Steps],
    argv: Sequence[str] | None,
    option_names: Sequence[str],
) -> int:
    _terminal.open_standard_streams()

    def stop(code: int, message: str) -> int:
        with suppress(OSError):
            print(printable(f"{parser.prog}: {message}"), file=sys.stderr)
        return code

    try:
        with _terminal.Interrupts() as interrupts, _terminal.libraries_silenced():
            arguments = _parse(parser, sys.argv[1:] if argv is None else argv)
            options = Options(**{name: getattr(arguments, name) for name in option_names})
            if options.to == STANDARD_STREAM and arguments.json:
                raise ValueError("--json and --to - would both write to standard output")
            if arguments.output is None and options.to is None and not options.in_place:
                parser.error(f"give -o DIR, {'--to FILE, ' * ('to' in option_names)}or --in-place")
            imgops.info()  # a bad environment variable stops the job, not each file
            with side_inputs.collected(options.max_pixels) as masks:
                steps = make_steps(arguments)
            job = Job(arguments.inputs, arguments.output, steps, options, masks)
            with Reporter(len(job), quiet=arguments.quiet, as_json=arguments.json) as reporter:
                job.run(reporter, interrupts.deferred)
    except KeyboardInterrupt:
        return stop(_INTERRUPTED, "interrupted")
    except BrokenPipeError:
        # The reader has gone. Python would complain again when it flushes stdout at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except ValueError as error:
        return stop(_WRONG_USAGE, f"error: {error}")
    except Exception as error:
        return stop(_FAILED, f"error: {explain(error)}")
    return _FAILED if reporter.any_failed else _DONE


def _parse(parser: argparse.ArgumentParser, argv: Sequence[str]) -> argparse.Namespace:
    """Take inputs from anywhere among the options, and everything after "--" as an input."""
    end = argv.index("--") if "--" in argv else len(argv)
    known = parser._option_string_actions
    if mistake := _hints.misspelling(argv[:end], known):
        parser.error(printable(mistake))
    arguments, unknown = parser.parse_known_intermixed_args(argv[:end])
    if unknown:
        parser.error(printable(_hints.unknown(unknown[0], known)))
    arguments.inputs = [*arguments.inputs, *argv[end + 1 :]]
    if not arguments.inputs:
        parser.error("name at least one INPUT")
    return arguments


def add_options(parser: argparse.ArgumentParser, *, is_command: bool) -> list[str]:
    """Return the names of the Options among them.

    A program may have flags of its own, such as --name, so it gets only those that it always got.
    """
    files = parser.add_argument_group("files")
    add = files.add_argument
    add("inputs", nargs="*", metavar="INPUT", help="a picture, or a folder of them")
    add("-r", "--recursive", action="store_true", help="search subfolders too")
    add = files.add_mutually_exclusive_group().add_argument
    add("-o", "--output", metavar="DIR", help="the folder to write; it mirrors the input folder")
    add("--in-place", action="store_true", help="replace each input, atomically")
    if is_command:
        add(
            "--to", metavar="FILE", help="one input to one file; - is stdout, and as an input stdin"
        )
        files.add_argument(
            "--name", metavar="TEMPLATE", help="of each output, from {stem} {width} {height} {ext}"
        )
    add = files.add_mutually_exclusive_group().add_argument
    for flag, action, purpose in (
        ("--overwrite", "overwrite", "replace outputs that exist"),
        ("--skip-existing", "skip", "leave outputs that exist, which resumes a job"),
    ):
        add(flag, dest="existing", action="store_const", const=action, help=purpose)
    if is_command:
        add("--update", action="store_true", help="redo only outputs older than their source")

    add = parser.add_argument_group("reading and writing").add_argument
    add("--format", help=f"any of {_formats.NAMES}, with commas (default: as the input)")
    add("--quality", type=int, metavar="Q", help="1 to 100, for lossy formats")
    add(
        "--background",
        metavar="COLOUR",
        help="what shows through where a format has no transparency (default: %(default)s)",
    )
    add(
        "--metadata",
        choices=get_args(Policy),
        help="web keeps only credits and the colour profile; none converts to sRGB"
        " (default: %(default)s)",
    )
    add(
        "--max-pixels",
        type=int,
        metavar="N",
        help="refuse larger files, all frames counted (default: %(default)s)",
    )
    add("--full-decode", action="store_true", help="never decode a JPEG at reduced size")
    if is_command:
        add("--progressive", action="store_true", help="for JPEG")
        add("--subsampling", choices=("420", "422", "444"), help="for JPEG, AVIF and HEIC")
        add("--lossless", action="store_true", help="for WebP")
        add("--depth", type=int, choices=[8], help="reduce deeper files as they are read")
        add("--colors", type=int, metavar="N", help="at most so many, from 2 to 256")
        add("--frame", type=int, metavar="N", help="take one frame or page, counted from 0")

    add = parser.add_argument_group("running").add_argument
    add("-j", "--jobs", type=int, metavar="N", help="files at a time (default: one for each CPU)")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster that shares these folders")
    add("--dry-run", action="store_true", help="list what would be written, and write nothing")
    add("--json", action="store_true", help="print a line of JSON for each output")
    add("-q", "--quiet", action="store_true", help="print only errors")
    defaults = asdict(Options())
    names = [name for name in defaults if is_command or name not in _ONLY_IN_THE_COMMAND]
    parser.set_defaults(**{name: defaults[name] for name in names})
    return names
