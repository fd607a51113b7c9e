"""A worker's task: read one file, run the steps, and stage each output."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from imgops.batch import _formats, _terms
from imgops.batch._document import Remark
from imgops.batch._errors import explain
from imgops.batch._jobs.neighbours import Inputs, side_file_notices
from imgops.batch._jobs.staging import Stage
from imgops.batch._options import STANDARD_STREAM, Options
from imgops.batch._pipeline import Pipeline, Written
from imgops.batch._pipeline.branches import Branch, Recipe


class Staged(NamedTuple):
    content: Path | bytes  # a hidden file or, for standard output, the bytes themselves
    written: Written


Outcome = Staged | str  # or why the output failed


@dataclass(frozen=True)
class Converter:
    """All that a worker needs. `recipes` has the steps for each subfolder of the output."""

    recipes: Mapping[str, Recipe]
    options: Options
    stage: Stage
    piped: bytes | None = None  # the one source, if it came from standard input
    flags: _terms.Flags = field(default_factory=_terms.current)
    inputs: Inputs = field(default_factory=Inputs)

    def __call__(self, source: Path, targets: Mapping[Branch, Path]) -> dict[Branch, Outcome]:
        to_disk = self.options["to"] != STANDARD_STREAM
        # No file's failure may stop the others, not even a bug of ours.
        try:
            with _terms.using(self.flags), self._opened(source) as file:
                pipeline = Pipeline(file, self.recipes, targets, self.options, to_disk)
                return {
                    branch: self._outcome(pipeline, branch, source, target)
                    for branch, target in targets.items()
                }
        except Exception as error:
            return dict.fromkeys(targets, explain(error))

    def _opened(self, source: Path) -> BinaryIO:
        return _formats.opened(source) if self.piped is None else io.BytesIO(self.piped)

    def _outcome(self, pipeline: Pipeline, branch: Branch, source: Path, target: Path) -> Outcome:
        try:
            return self._staged(pipeline, branch, source, target)
        except Exception as error:
            return explain(error)

    def _staged(self, pipeline: Pipeline, branch: Branch, source: Path, target: Path) -> Staged:
        # In place, a misnamed file stays what it is: going by the name could cost depth or alpha.
        by_name = None if self.options["in_place"] else _formats.for_suffix(target.suffix)
        format = branch.format or by_name or pipeline.format
        is_piped = self.options["to"] == STANDARD_STREAM
        output_of = partial(self.inputs.output_of, source, target)
        write = partial(pipeline.write, branch, format, output_of=output_of)
        if pipeline.is_streamed and not is_piped:
            with self._new_file(target) as file:
                return Staged(Path(file.name), self._harmless(source, write(file)))
        # Anything else is made in memory first, so that a file that fails makes no folder.
        written = self._harmless(source, write(held := io.BytesIO()))
        if is_piped:
            return Staged(held.getvalue(), written)
        with self._new_file(target) as file:
            file.write(held.getvalue())
        return Staged(Path(file.name), written)

    def _harmless(self, source: Path, written: Written) -> Written:
        """The only copy of a file must not lose what nobody asked to drop."""
        if beside := side_file_notices(source, written, self.options["in_place"]):
            written = written._replace(notices=(*written.notices, *beside))
        losses = [notice for notice in written.notices if not isinstance(notice, Remark)]
        if losses and self.options["in_place"] and not self.options["allow_loss"]:
            remedy = f"write to a folder, or accept that with {_terms.term('allow_loss')}"
            raise ValueError(f"left untouched, to avoid a loss ({'; '.join(losses)}): {remedy}")
        return written

    @contextmanager
    def _new_file(self, target: Path) -> Iterator[BinaryIO]:
        try:
            with self.stage.opened(target) as file:
                yield file
        except OSError as error:
            raise OSError(f"cannot write in {target.parent}: {explain(error)}") from error
