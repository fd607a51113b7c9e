"""Run steps over folders of pictures, on this machine or a Dask cluster."""

from imgops.batch._cli import run_command
from imgops.batch._convert import read
from imgops.batch._pictures import Picture, Step
from imgops.batch._result import Result
from imgops.batch._run import run
from imgops.batch._steps import Multiply, Resize

__all__ = ["Multiply", "Picture", "Resize", "Result", "Step", "read", "run", "run_command"]
