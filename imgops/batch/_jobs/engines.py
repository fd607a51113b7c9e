"""Where files are converted: on this process's threads, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from PIL import Image

import imgops
from imgops.batch import _formats
from imgops.batch._jobs.convert import Converter, Outcome

_CLUSTER_PATIENCE_SECONDS = 30


class Engine(NamedTuple):
    submit: Callable[[Path, Mapping[str, Path]], Future[dict[str, Outcome]]]
    workers: Callable[[], int]


@contextmanager
def local(converter: Converter, files: int) -> Iterator[Engine]:
    """Share the CPUs between files and kernels. Codecs and kernels both release the GIL."""
    cpus = imgops.get_num_threads()
    workers = max(1, min(converter.options.jobs or cpus, files))
    with _formats.pixel_limit(converter.options.max_pixels):
        pool = ThreadPoolExecutor(workers, thread_name_prefix="imgops")
        imgops.set_num_threads(max(1, cpus // workers))
        try:
            yield Engine(lambda *task: pool.submit(converter, *task), lambda: workers)
        finally:
            pool.shutdown(cancel_futures=True)
            imgops.set_num_threads(cpus)


@contextmanager
def cluster(converter: Converter, address: str) -> Iterator[Engine]:
    try:
        distributed = import_module("distributed")
    except ImportError as error:
        raise ValueError("a scheduler needs Dask: pip install 'imgops[dask]'") from error
    try:
        # A client that fails on a malformed address then hangs for a minute at exit.
        distributed.comm.resolve_address(address)
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler answers at {address}: {error}") from error
    with client, client.get_executor(pure=False) as pool:
        try:
            client.wait_for_workers(1, timeout=_CLUSTER_PATIENCE_SECONDS)
        except TimeoutError as error:
            raise ValueError(f"the Dask scheduler at {address} has no workers") from error
        # Sent once, as it may hold a large mask. Unlike scattered data, a task outlives a worker.
        shared = client.submit(lambda: converter, pure=False)
        yield Engine(
            partial(pool.submit, _convert_remotely, shared),
            lambda: converter.options.jobs or max(1, sum(client.nthreads().values())),
        )


def _convert_remotely(
    converter: Converter, source: Path, targets: Mapping[str, Path]
) -> dict[str, Outcome]:
    # Not restored afterwards, since the worker's other threads may be in the middle of a file.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, converter.options.max_pixels)
    return converter(source, targets)
