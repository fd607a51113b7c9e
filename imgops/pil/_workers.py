"""Carry the drop-in into a process that starts afresh."""

from . import install


class Installed:
    """Making one installs the drop-in, and so does unpickling one."""

    def __init__(self) -> None:
        install()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Installed, ()
