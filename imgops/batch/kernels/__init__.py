"""The compiled parts of the codecs."""

from typing import TYPE_CHECKING

from imgops._core.dispatch import lazy_kernels

if TYPE_CHECKING:
    from . import flatten as flatten
    from . import jpeg_scans as jpeg_scans
    from . import palette as palette
    from . import png_rows as png_rows
    from . import predictor as predictor
    from . import tally as tally
else:
    __getattr__ = lazy_kernels(__name__)
