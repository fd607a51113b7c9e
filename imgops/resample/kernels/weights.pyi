from typing import final

SUPPORTS: tuple[float, ...]

@final
class Taps:
    def __init__(
        self,
        region: tuple[int, int],
        group: int,
        origin: float,
        extent: float,
        outputs: int,
        filter: int,
        antialias: bool,
        form: int,
    ) -> None: ...
