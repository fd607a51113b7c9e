"""One file's way, for jobs and `convert` alike: survey, decide, load, steps, fit, encode, account.

Each stage takes what the one before it gave, and changes none of it.
"""

from collections.abc import Collection, Mapping
from typing import BinaryIO, NamedTuple

from imgops.batch._document import Document, Draft, Notify, Remark
from imgops.batch._document.pictures import Size, has_palette, size_of
from imgops.batch._formats import Format
from imgops.batch._formats.codec import OutputOf, Writing
from imgops.batch._limits import require_within
from imgops.batch._options import Options, format_by_name
from imgops.batch._pipeline import account, encoding, fitting, loading, reuse
from imgops.batch._pipeline.branches import Branch, Recipe, Run
from imgops.batch._steps.base import Context
from imgops.batch._steps.depth import as_unsigned, in_full_range
from imgops.batch._steps.resize import Resize


class Written(NamedTuple):
    size: Size
    length: int  # in bytes
    notices: tuple[str, ...]
    is_reshaped: bool  # or each pixel is where it was stored
    is_edited: bool


class _Stage(NamedTuple):
    content: Document | Draft
    notices: list[str]  # a streamed stack adds to them while it is written


class Pipeline:
    """It decodes the file once, and runs each step once for all the branches that share it."""

    def __init__(
        self,
        file: BinaryIO,
        recipes: Mapping[str, Recipe],
        branches: Collection[Branch],
        options: Options,
        to_disk: bool = False,  # so a stack that streams is never all in memory
    ) -> None:
        self._recipes, self._options, self._to_disk = recipes, options, to_disk
        self._is_shared = len({(branch.recipe, branch.width) for branch in branches}) > 1
        first_steps = [recipes[branch.recipe].first_step(branch.width) for branch in branches]
        notices: list[str] = []
        content, self._original = loading.load(file, first_steps, options, to_disk, notices.append)
        self.format = self._original.format
        self.is_streamed = isinstance(content, Document) and content.frames.is_streamed
        self._loaded = _Stage(content, notices)
        self._done: dict[Branch, _Stage] = {}

    def write(
        self, branch: Branch, format: Format, file: BinaryIO, output_of: OutputOf | None = None
    ) -> Written:
        """`file` is empty, and can be read back."""
        options, notices = self._options, list[str]()
        stages = self._stages(branch)
        edited = stages[-1].content
        assert isinstance(edited, Document)  # a draft is loaded only for a step that takes it
        runs = self._recipes[branch.recipe].runs(branch.width).values()
        only_moved = all(step.only_moves for steps in runs for step in steps)
        if format != self.format and not (branch.format or format_by_name(options)):
            notices.append(f"a {self.format.name} file, written in the format that its name gives")
        with format.in_use("writing") as codec:
            fitted = fitting.fit(self._for_format(edited, format), format, options, notices.append)
            main = fitted.frames[fitted.main_frames()[0]]
            bits = account.bits_of(fitted)

            def decide(options: Options, notify: Notify) -> Writing:
                pictures = self._original, edited, fitted, only_moved
                writing = reuse.decide(*pictures, format, options, notify)
                return writing._replace(output_of=output_of)

            writing, noticed, length = encoding.encode(file, fitted, format, options, decide)
            found = account.read_back(file, codec)
        notices += *noticed, *account.losses(fitted, bits, found, format, writing)
        earlier = (notice for stage in stages for notice in stage.notices)
        is_reshaped = not main.metadata.reshaping.changes_nothing
        told = tuple(dict.fromkeys([*earlier, *notices]))
        return Written(size_of(main.picture), length, told, is_reshaped, not writing.is_unedited)

    def _for_format(self, document: Document, format: Format) -> Document:
        options = self._options
        is_held = "pages" in format.holds and (options["colors"] or not format.streams)
        if document.frames.is_streamed and is_held:
            width, height = size_of(document.frames[0].picture)
            require_within(options["max_pixels"], width * height * len(document.frames))
        if options["colors"] or format.name not in ("TIFF", "PNG"):
            return document.map(in_full_range)
        return document.map(as_unsigned) if format.name == "PNG" else document

    def _stages(self, branch: Branch) -> list[_Stage]:
        """Branches come in order, so only the last one's documents are kept."""
        stages, done = [self._loaded], {}
        for width, steps in self._recipes[branch.recipe].runs(branch.width).items():
            key = Branch(branch.recipe, width)
            done[key] = self._done.get(key) or self._after(steps, stages[-1].content)
            stages.append(done[key])
        self._done = done
        return stages

    def _after(self, steps: Run, source: Document | Draft) -> _Stage:
        notices: list[str] = []
        limit, background = self._options["max_pixels"], self._options["background"]
        context = Context(limit, notices.append, self._is_shared, self._to_disk, background)
        if isinstance(source, Draft):
            assert isinstance(steps[0], Resize)
            document, steps = steps[0].process_draft(source, context), steps[1:]
        else:
            document = source
        # Indices may be labels, though hardly in a GIF.
        had_palette = has_palette(document.frames[0].picture) and self.format.name != "GIF"
        for step in steps:
            document = step.process(document, context)
        if had_palette and not has_palette(document.frames[0].picture):
            notices.append(Remark("palette indices not kept: the steps worked on the colours"))
        return _Stage(document, notices)
