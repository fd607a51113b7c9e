"""A real Dask scheduler and two workers, each a process on loopback."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import dask
import psutil
import pytest
from distributed import Client
from PIL import Image

from imgops import batch
from imgops._core.system import KILL
from tests.batch.support import (
    OWN_TERMINAL,
    fill,
    finish,
    pictures,
    press_ctrl_c,
    python,
    tree,
    wait_until,
)
from tests.support.marks import needs_posix

# Holds each file on its worker until the file `go` exists.
HELD = """
import argparse, pathlib, sys, time
from imgops import batch

started, go = (pathlib.Path(name).absolute() for name in ("started", "go"))

def hold(picture):
    started.touch()
    while not go.exists():
        time.sleep(0.01)
    return picture

sys.exit(batch.run_command(argparse.ArgumentParser(), lambda _: [hold]))
"""


@contextmanager
def running_cluster(home, nanny="--no-nanny"):
    """Yield the scheduler's address, and the processes, the scheduler's first."""
    contact = home / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", nanny, "--local-directory", home]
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
        yield address, processes
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                children = psutil.Process(process.pid).children(recursive=True)
                process.kill()
                for child in children:
                    child.kill()
            process.wait()


@pytest.fixture
def scheduler(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as (address, _):
        yield address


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


def test_a_cluster_branches_and_updates_as_a_local_run_does(command, scheduler):
    fill(3, size=(320, 240), suffix="jpg")
    Image.new("RGBA", (8, 8), "#ff000080").save("logo.png")
    steps = "--crop 200x200 --rotate 90 --widths 20,40 --sharpen 0.6 --overlay logo.png"
    steps += " --format webp,png --name {width}/{stem}.{ext} --update"
    command(steps, files="in -o local")
    assert "12 written" in command(f"{steps} --scheduler {scheduler}").err
    next(Path("out").rglob("*.png")).unlink()
    assert "1 written, 11 skipped" in command(f"{steps} --scheduler {scheduler}").err
    assert pictures("out") == pictures("local")


@pytest.mark.parametrize("in_place", [False, True])
def test_a_worker_killed_midway_changes_nothing(scheduler, in_place):
    fill(30)
    batch.run("in", "local", [batch.Multiply(0.5)])
    watched, grave = Path("in/010.png").absolute(), Path("killed").absolute()
    marked = Image.open(watched).tobytes()

    def die_once(picture):
        if picture.tobytes() == marked and not grave.exists():
            grave.touch()
            os.kill(os.getpid(), KILL)
        return picture

    if in_place:
        shutil.copytree("in", "out")
    source, output = ("out", None) if in_place else ("in", "out")
    steps = [die_once, batch.Multiply(0.5)]
    results = batch.run(source, output, steps, in_place=in_place, scheduler=scheduler)
    assert grave.exists()
    assert [result.status for result in results] == ["written"] * 30
    assert tree("out") == tree("local")


def held_job(address):
    fill(6)
    job = python("-c", HELD, "in", "-o", "out", "--scheduler", address, **OWN_TERMINAL)
    wait_until(Path("started").exists)
    return job


@pytest.mark.parametrize(
    "stop", [press_ctrl_c, pytest.param(subprocess.Popen.terminate, marks=needs_posix("SIGTERM"))]
)
def test_a_job_whose_workers_have_all_died_can_be_stopped(tmp_path_factory, stop):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as (address, (_, *workers)):
        job = held_job(address)
        for worker in workers:
            worker.kill()
            worker.wait()
        stop(job)
        finish(job, code=130, patience=60)
    assert not tree("out")


def test_a_scheduler_that_dies_is_named_and_nothing_is_left(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as (address, (head, *workers)):
        job = held_job(address)
        head.kill()
        errors = finish(job, code=1)[1]
        Path("go").touch()  # the workers now finish files that nobody will rename
        for worker in workers:
            worker.wait(timeout=300)
    assert errors == f"-c: error: lost the Dask scheduler at {address}\n"
    assert not tree("out")


def test_a_file_that_kills_its_workers_fails_alone(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    fill(8)
    marked = Image.open("in/002.png").tobytes()

    def die(picture):
        if picture.tobytes() == marked:
            os.kill(os.getpid(), KILL)
        time.sleep(0.2)  # so that other files wait on the same worker
        return picture

    with running_cluster(tmp_path_factory.mktemp("cluster"), "--nanny") as (address, _):
        results = batch.run("in", "out", [die], scheduler=address, jobs=4)
    assert [result.source.name for result in results if result.error] == ["002.png"]
    assert "worker that took it died" in results[2].error
    assert len(tree("out")) == 7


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
