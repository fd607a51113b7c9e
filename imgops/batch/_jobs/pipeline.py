"""From one file's bytes to those of its outputs: the path that jobs and `convert` share."""

import io
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import BinaryIO, NamedTuple

from imgops.batch import _formats
from imgops.batch._document import Document, Frame, Reading
from imgops.batch._document.lazy import Lazy, remade
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import Size, size_of
from imgops.batch._formats import Format, account, controls
from imgops.batch._formats.adapt import adapt
from imgops.batch._jobs.branches import Branch, Recipe
from imgops.batch._options import Options
from imgops.batch._steps.process import process


class Written(NamedTuple):
    size: Size
    notices: tuple[str, ...]


class Pipeline:
    """It decodes the file once, and runs each step once for all the branches that share it."""

    def __init__(
        self,
        file: BinaryIO,
        recipes: Mapping[str, Recipe],
        branches: Collection[Branch],
        options: Options,
    ) -> None:
        self._recipes, self._options = recipes, options
        self._is_shared = len({(branch.recipe, branch.width) for branch in branches}) > 1
        openings = [recipes[branch.recipe].opening(branch.width) for branch in branches]
        shrinks = [each.size_for for each in openings if each.smooth_filter and each.size_for]
        may_shrink = len(shrinks) == len(openings) and not options.full_decode
        reading = Reading(options.max_pixels, tuple(shrinks) * may_shrink, streams=True)
        self.format, source = _formats.read(file, reading)
        self._source = controls.on_reading(replace(source, is_transcribed=True), options)
        self._done: dict[Branch, Document] = {}

    @property
    def streams(self) -> bool:
        return isinstance(self._source.frames, Lazy)

    def write(self, branch: Branch, format: Format, file: BinaryIO) -> Written:
        """`file` is empty, and can be read back."""
        document = self._result(branch)
        document = replace(document, notices=list(document.notices))
        if format != self.format and not (branch.format or self._options.format_by_name):
            document.notices.append(f"a {self.format.name} file, written as its name says")
        if format != self.format or self._options.quality:
            document.coded, document.is_transcribed = None, False
        size = self._encode(document, format, file)
        # A lazy stack's steps have run only now.
        notices = *document.notices, *(n for each in self._done.values() for n in each.notices)
        return Written(size, tuple(dict.fromkeys(notices)))

    def _result(self, branch: Branch) -> Document:
        """Branches come in order, so only the last one's documents are kept."""
        recipe, document, done = self._recipes[branch.recipe], self._source, {}
        for width in (None, branch.width) if branch.width else (None,):
            steps = recipe.own_steps(width) if width else recipe.shared
            key, limit = Branch(branch.recipe, width), self._options.max_pixels
            document = self._done.get(key) or process(document, steps, limit, self._is_shared)
            done[key] = document
        self._done = done
        return document

    def _encode(self, document: Document, format: Format, file: BinaryIO) -> Size:
        options, wanted = self._options, dict[int, Metadata]()
        with format.in_use("writing") as codec:
            if isinstance(document.frames, Lazy) and not isinstance(codec, _formats.Streaming):
                document.frames = list(document.frames)
            adapt(document, format, options)
            controls.on_writing(document, format, options)
            frames = document.frames

            def noted(index: int) -> Frame:
                wanted[index] = frames[index].metadata
                return frames[index]

            document.frames = remade(frames, noted)
            size = size_of(frames[document.main_frames()[0]].picture)
            bits = account.bits_of(document)
            if isinstance(document.frames, Lazy) and isinstance(codec, _formats.Streaming):
                codec.write_to(file, document, options)
                file.seek(0)
                written = codec.survey(file)
            else:
                file.write(data := codec.write(document, options))
                written = codec.survey(io.BytesIO(data))
        was_asked = options.formats and options.metadata == "keep"
        if document.is_transcribed and document.is_lossy and not (document.coded or was_asked):
            document.notices.append("re-encoded, which loses some detail")
        metadata = [wanted[index] for index in range(len(frames))]
        expected = written._replace(metadata=metadata, animation=document.animation, bits=bits)
        document.notices += account.differences(expected, written, format, options.in_place)
        return size
