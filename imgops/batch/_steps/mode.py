"""The step that the `mode` option adds."""

from dataclasses import dataclass, replace

from imgops.batch._document import Document, modes
from imgops.batch._document.frames import Frame
from imgops.batch._errors import UnsupportedError
from imgops.batch._steps.base import Context, DocumentStep, sample_types_explained
from imgops.batch._steps.depth import EightBits


@dataclass(frozen=True)
class ToMode(DocumentStep):
    mode: modes.Mode
    reduces: bool  # the job will reduce it to 8 bits

    def process(self, document: Document, context: Context) -> Document:
        if document.needs_tiff:
            raise UnsupportedError(f"{document.needs_tiff} cannot be converted to {self.mode}")
        if self.mode == "rgb" and 1 in (channels := document.channels()):
            count = max(channels) + 1
            raise UnsupportedError(f"its {count} channels are not colours: choose one to make RGB")
        if self.reduces and document.structure:  # ImageJ's colour tables are for 8 bits
            document = EightBits().process(document, context)

        def converted(frame: Frame) -> Frame:
            if frame.auxiliary:
                return frame
            with sample_types_explained():
                return modes.converted(frame, self.mode, context.background)

        structure = document.structure and document.structure.without_tables()
        coding = replace(document.coding, palette_bits=None)  # or a PNG would get a palette again
        return replace(document.as_shown().map(converted), structure=structure, coding=coding)
