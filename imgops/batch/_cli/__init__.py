"""What the command and the scripts share: the options of a job, signals and exit codes."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from imgops._core import dispatch, system, threads
from imgops._core.arguments import listing
from imgops.batch import _terms
from imgops.batch._cli import hints, terminal
from imgops.batch._cli.flags import JobFlags
from imgops.batch._errors import explain
from imgops.batch._jobs.job import Job, Steps
from imgops.batch._jobs.report import Reporter, printable
from imgops.batch._jobs.stdout import StdoutError
from imgops.batch._options import STANDARD_STREAM, checked
from imgops.batch._read import side_inputs

_DONE, _FAILED, _WRONG_USAGE, _INTERRUPTED = 0, 1, 2, 130


def run_command(
    parser: argparse.ArgumentParser,
    make_steps: Callable[[argparse.Namespace], Steps],
    argv: Sequence[str] | None = None,
) -> int:
    """Be the main function of a batch program, and return its exit code.

    Parameters
    ----------
    parser : argparse.ArgumentParser
        A parser with the program's own options. This adds INPUT, -o and all the command's other
        options. Where the program has an option of the same name, its own wins.
    make_steps : callable
        A function that takes the parsed arguments, and returns steps as `run` takes them. A
        ValueError from it counts as wrong usage.
    argv : sequence of str, optional
        The arguments to parse. The default is the program's own.

    Returns
    -------
    int
        It is 0 if all is done, 1 if a file failed, 2 for wrong usage or no input, and 130 after
        an interrupt.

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
    flags = JobFlags(parser)
    terminal.open_standard_streams()

    def stop(code: int, message: str) -> int:
        with suppress(OSError):
            print(printable(f"{parser.prog}: {message}"), file=sys.stderr)
        return code

    try:
        with (
            terminal.Interrupts() as interrupts,
            terminal.libraries_silenced(),
            _terms.using(flags.terms),
        ):
            arguments = _parse(parser, sys.argv[1:] if argv is None else argv, flags)
            given = flags.values(arguments)
            inputs, output, as_json, quiet = map(given.pop, ("inputs", "output", "json", "quiet"))
            options = checked(given)
            if options["to"] == STANDARD_STREAM and as_json:
                raise ValueError("--json and --to - would both write to standard output")
            if output is None and options["to"] is None and not options["in_place"]:
                ways = {"output": "-o DIR", "to": "--to FILE", "in_place": "--in-place"}
                usable = (way for name, way in ways.items() if name in flags.terms)
                parser.error(f"say where to write: give {listing(usable)}")
            dispatch.checked_isa()  # a bad environment variable stops the job, not each file
            threads.from_environment()
            with side_inputs(options["max_pixels"]) as masks:
                steps = make_steps(arguments)
            inputs = [path for given in inputs for path in system.expanded(given)]
            job = Job(inputs, output, steps, options, masks)
            with Reporter(len(job), job.passed_over, quiet=quiet, as_json=as_json) as reporter:
                job.run(reporter, interrupts.deferred)
    except KeyboardInterrupt:
        return stop(_INTERRUPTED, "interrupted")
    except StdoutError as error:
        # Or Python would complain again when it flushes stdout at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        has_gone = error.errno in system.BROKEN_PIPE  # the reader wanted no more
        return _FAILED if has_gone else stop(_FAILED, f"error: {explain(error)}")
    except ValueError as error:
        return stop(_WRONG_USAGE, f"error: {error}")
    except Exception as error:  # perhaps the program's own
        return stop(_FAILED, f"error: {explain(error, is_ours=False)}")
    return _FAILED if reporter.any_failed else _DONE


def _parse(
    parser: argparse.ArgumentParser, argv: Sequence[str], flags: JobFlags
) -> argparse.Namespace:
    """Take inputs from anywhere among the options, and everything after "--" as an input."""
    for argument in argv:
        system.check_quoting(argument)
    end = argv.index("--") if "--" in argv else len(argv)
    if mistake := hints.misspelling(argv[:end], flags.known):
        parser.error(printable(mistake))
    arguments, unknown = parser.parse_known_intermixed_args(argv[:end])
    if unknown:
        parser.error(printable(hints.unknown(unknown[0], flags.known)))
    inputs = flags.values(arguments)["inputs"]
    inputs += argv[end + 1 :]
    if not inputs:
        parser.error("name at least one INPUT")
    return arguments
