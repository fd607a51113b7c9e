import threading
from contextvars import ContextVar
from typing import final

stop_event: ContextVar[threading.Event | None]

def check() -> None: ...

@final
class Watch: ...
