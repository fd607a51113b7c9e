from .raster import Raster

def run(
    deep: Raster,
    spatial: Raster,
    channels: int,
    channels_first: bool,
    channel_major: bool,
    to_space: bool,
    threads: int,
    streaming: bool,
) -> None: ...
