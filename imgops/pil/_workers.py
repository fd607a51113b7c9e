"""Carry the drop-in into a process that starts afresh."""

from . import _calls, _report, install


class Installed:
    """Making one installs the drop-in, and so does unpickling one."""

    def __init__(self, log_folder: str | None) -> None:
        self._log_folder = log_folder
        install()
        if log_folder:
            _calls.PILLOW.log = _report.Log(log_folder)

    def __reduce__(self) -> tuple[type, tuple[str | None]]:
        return Installed, (self._log_folder,)
