"""Jobs of many files, whose workers are processes. Each test starts a program without threads."""

import json
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

from .support import (
    KILLED,
    OWN_TERMINAL,
    fill,
    finish,
    kill,
    press_ctrl_c,
    python,
    tree,
    wait_until,
)

# Each worker notes its process, and runs `{hook}` before each file.
PROGRAM = """
import os, signal, sys, threading, time
from pathlib import Path
from imgops import batch
from imgops.batch import command
from imgops.batch._jobs import local, worker

def noted(self, source, opened=worker.Converter._opened):
    Path("workers", str(os.getpid())).touch()
    {hook}
    return opened(self, source)

os.environ["IMGOPS_NUM_THREADS"], worker.Converter._opened = "2", noted
os.cpu_count = lambda: 2
local.FILES_FOR_FORKS = local.FILES_FOR_NEW_PROCESSES = 10
{main}
"""
COMMAND = "sys.exit(command.main('in -o out --resize 50% --json'.split()))"
THREAD = "threading.Thread(target=time.sleep, args=(999,), daemon=True).start()\n"  # so no fork
STALL = "if source.name == '007.png': Path('stalled').touch(); time.sleep(1)"

forks = pytest.mark.skipif(sys.platform != "linux", reason="the workers are forked only on Linux")


@pytest.fixture(autouse=True)
def expected(workspace, command):
    fill(12)
    Path("workers").mkdir()
    command("--resize 50%", files="in -o expected")
    return tree("expected")


def start(hook="pass", main=COMMAND, **options):
    return python("-c", PROGRAM.format(hook=hook, main=main), **options)


def workers():
    return {int(path.name) for path in Path("workers").iterdir()}


def is_running(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@forks
def test_processes_write_what_threads_do(expected):
    finish(job := start())
    assert tree("out") == expected
    assert len(workers() - {job.pid}) == 2


def test_a_program_with_threads_gets_new_processes_and_is_not_run_again(expected):
    output, _ = finish(start(main=THREAD + "print('started', flush=True)\n" + COMMAND))
    assert tree("out") == expected
    assert (workers(), output.count("started")) == (set(), 1)  # they have no hook


def test_a_user_s_function_stays_in_the_program():
    main = "seen = []; batch.run('in', 'out', [lambda p: seen.append(1) or p]); print(len(seen))"
    assert finish(job := start(main=main))[0] == "12\n"
    assert workers() == {job.pid}


@forks
def test_a_file_that_kills_its_worker_fails_alone(expected):
    output, _ = finish(start("if source.name == '004.png': os.kill(os.getpid(), 9)"), 1)
    (error,) = filter(None, (json.loads(line)["error"] for line in output.splitlines()))
    assert "each worker that took it died" in error
    assert tree("out") == {name: data for name, data in expected.items() if name != "004.png"}


@forks
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_to_them_all_leaves_whole_files_and_no_worker(expected, name):
    job = start(STALL.replace("(1)", "(999)"), start_new_session=True)
    wait_until(Path("stalled").exists)
    os.killpg(job.pid, signal.Signals[name])
    finish(job, 130)
    assert tree("out").items() < expected.items()
    assert not any(map(is_running, workers()))


@forks
def test_workers_end_with_a_job_that_is_killed(command, expected):
    job = start(STALL)
    wait_until(Path("stalled").exists)
    job.kill()
    finish(job, -signal.SIGKILL)  # its pipes close with its last worker
    command("--resize 50% --skip-existing")
    assert tree("out") == expected


@pytest.mark.parametrize(("stop", "code"), [(press_ctrl_c, 130), (kill, KILLED)])
def test_new_processes_end_with_their_job(command, stop, code):
    fill(60, (1000, 800))
    job = start(main=THREAD + COMMAND.replace("--resize 50%", "--median 99"), **OWN_TERMINAL)
    wait_until(lambda: any(Path("out").glob("*.png")))
    children = [child.pid for child in psutil.Process(job.pid).children()]
    assert len(children) >= 2
    stop(job)
    finish(job, code)
    wait_until(lambda: not any(map(is_running, children)))
    command("--median 3 --skip-existing")
    assert tree("out").keys() == tree("in").keys()


def test_ctrl_c_while_a_new_process_imports_is_left_to_the_job(expected):
    Path("sitecustomize.py").write_text("""
import pathlib, signal, sys
def press(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        pathlib.Path("pressed").touch()
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(press)
""")
    main = "os.environ['PYTHONPATH'] = os.pathsep.join([os.getcwd(), *sys.path])\n"
    finish(start(main=main + THREAD + COMMAND))
    assert Path("pressed").exists() and tree("out") == expected


def test_more_workers_than_cpus_are_threads():
    finish(job := start(main=COMMAND.replace("--json", "-j 3")))
    assert workers() == {job.pid}


@forks
@pytest.mark.parametrize("allowed", [0, 1])
def test_a_job_makes_do_with_the_processes_that_it_can_start(expected, allowed):
    main = f"""
def fork(real=os.fork, turns=iter(range({allowed}))):
    if next(turns, None) is None:
        raise BlockingIOError
    return real()
os.fork = fork
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
"""
    finish(job := start(main=main + COMMAND))
    assert tree("out") == expected
    assert len(workers() - {job.pid}) == allowed
