"""Run steps over folders of pictures, on this machine or a Dask cluster."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from ._cli import run_command as run_command
from ._convert import Converted as Converted
from ._convert import convert as convert
from ._convert import convert_all as convert_all
from ._document.pictures import Picture as Picture
from ._document.pictures import Step as Step
from ._errors import DamagedError as DamagedError
from ._errors import TooLargeError as TooLargeError
from ._errors import UnsupportedError as UnsupportedError
from ._jobs import run as run
from ._jobs.result import Result as Result
from ._read import read as read
from ._steps.blocks import Bin as Bin
from ._steps.blocks import Upsample as Upsample
from ._steps.calibration import Divide as Divide
from ._steps.calibration import Subtract as Subtract
from ._steps.filters import Blur as Blur
from ._steps.filters import Sharpen as Sharpen
from ._steps.framing import Crop as Crop
from ._steps.framing import Flip as Flip
from ._steps.multiply import Multiply as Multiply
from ._steps.overlay import Overlay as Overlay
from ._steps.planes import Channel as Channel
from ._steps.planes import Project as Project
from ._steps.ranks import HotPixels as HotPixels
from ._steps.ranks import Max as Max
from ._steps.ranks import Median as Median
from ._steps.ranks import Min as Min
from ._steps.ranks import TopHat as TopHat
from ._steps.resize import Resize as Resize
from ._steps.resize import Widths as Widths
from ._steps.rotate import Rotate as Rotate
from ._steps.stretch import Stretch as Stretch

if not _TYPE_CHECKING:
    __all__ = sorted(name for name in vars() if name[0] != "_" and name != "kernels")
