"""A real Dask scheduler and two workers, each a process on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import dask
import pytest
from distributed import Client
from PIL import Image

from imgops import batch
from tests.batch.support import fill, python, tree, wait_until


@pytest.fixture
def scheduler(tmp_path_factory):
    home = tmp_path_factory.mktemp("cluster")
    contact = home / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", home]
    processes = [
        python(
            *("-m", "dask", *role, *shared, "--scheduler-file", contact),
            cwd=home,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for role in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        wait_until(lambda: contact.exists() and contact.read_text().strip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=300)
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_writes_the_same_files_as_a_local_run(command, scheduler):
    fill(8)
    fill(8, size=(320, 240), suffix="jpg")
    Path("in/broken.jpg").write_bytes(b"\xff\xd8\xff")
    Image.new("L", (32, 24), 128).save("mask.png")
    steps = "--resize 32x24 --median 3 --multiply mask.png"
    command(steps, files="in -o local", code=1)
    assert "broken.jpg: damaged" in command(f"{steps} --scheduler {scheduler}", code=1).err
    assert len(tree("out")) == 16
    assert tree("out") == tree("local")


@pytest.mark.parametrize("in_place", [False, True])
def test_a_worker_killed_midway_changes_nothing(scheduler, in_place):
    fill(30)
    batch.run("in", "local", [batch.Multiply(0.5)])
    watched, grave = Path("in/010.png").absolute(), Path("killed").absolute()
    marked = Image.open(watched).tobytes()

    def die_once(picture):
        if picture.tobytes() == marked and not grave.exists():
            grave.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return picture

    if in_place:
        shutil.copytree("in", "out")
    source, output = ("out", None) if in_place else ("in", "out")
    steps = [die_once, batch.Multiply(0.5)]
    results = batch.run(source, output, steps, in_place=in_place, scheduler=scheduler)
    assert grave.exists()
    assert [result.status for result in results] == ["written"] * 30
    assert tree("out") == tree("local")


def test_an_address_where_no_scheduler_answers_is_named(command):
    fill(1)
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        errors = command(f"--median 3 --scheduler {address}", code=2).err
    assert f"no Dask scheduler answers at {address}" in errors


def test_a_malformed_address_is_named(command):
    fill(1)
    errors = command("--median 3 --scheduler foo://", code=2).err
    assert "no Dask scheduler answers at foo://" in errors
