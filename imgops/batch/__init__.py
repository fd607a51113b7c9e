"""Run steps over folders of pictures, on this machine or a Dask cluster."""

import sys as _sys

from imgops.batch._cli import run_command
from imgops.batch._document.pictures import Picture, Step
from imgops.batch._jobs import run
from imgops.batch._jobs.convert import read
from imgops.batch._jobs.in_memory import Converted, convert
from imgops.batch._jobs.result import Result
from imgops.batch._steps import Bin, Multiply, Resize, Widths
from imgops.batch._steps.filters import Blur, Sharpen
from imgops.batch._steps.framing import Crop, Flip, Rotate
from imgops.batch._steps.overlay import Overlay
from imgops.batch._steps.ranks import Max, Median, Min, TopHat

__all__ = [
    "Bin",
    "Blur",
    "Converted",
    "Crop",
    "Flip",
    "Max",
    "Median",
    "Min",
    "Multiply",
    "Overlay",
    "Picture",
    "Resize",
    "Result",
    "Rotate",
    "Sharpen",
    "Step",
    "TopHat",
    "Widths",
    "convert",
    "read",
    "run",
    "run_command",
]

# Released pickles name these modules.
_sys.modules.update(
    (f"{__name__}.{released}", _sys.modules[f"{__name__}.{now}"])
    for released, now in {
        "_convert": "_jobs.convert",
        "_geometry": "_steps.geometry",
        "_result": "_jobs.result",
        "_run": "_jobs",
    }.items()
)
