"""The step that the `mode` option adds."""

from dataclasses import dataclass, replace

from imgops.batch._document import Document, modes
from imgops.batch._document.frames import Frame
from imgops.batch._errors import UnsupportedError
from imgops.batch._steps.base import Context, DocumentStep, sample_types_explained


@dataclass(frozen=True)
class ToMode(DocumentStep):
    mode: modes.Mode

    def process(self, document: Document, context: Context) -> Document:
        if document.needs_tiff:
            raise UnsupportedError(f"{document.needs_tiff} cannot be converted to {self.mode}")

        def converted(frame: Frame) -> Frame:
            if frame.auxiliary:
                return frame
            with sample_types_explained():
                return modes.converted(frame, self.mode, context.background)

        structure = document.structure and document.structure.without_tables()
        coding = replace(document.coding, palette_bits=None)  # or a PNG would get a palette again
        return replace(document.as_shown().map(converted), structure=structure, coding=coding)
