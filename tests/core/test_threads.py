"""The helpers that OpenMP gives a call."""

import ctypes.util
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import imgops
from imgops._core import threads

from ..support.marks import needs_linux, needs_openmp
from ..support.operations import OPERATIONS
from ..support.processes import run_python
from ..support.samples import noise, noise_image

pytestmark = needs_openmp
needs_gomp = pytest.mark.skipif(not ctypes.util.find_library("gomp"), reason="needs GCC's OpenMP")

BEFORE_IMPORT = """
        import ctypes, os, subprocess, threading, time
        from pathlib import Path
        import numpy as np, psutil
        def all_threads():
            return {str(thread.id) for thread in psutil.Process().threads()}
        first_threads = all_threads()
        def new_threads():
            return all_threads() - first_threads
        def states():
            tasks = [Path("/proc/self/task", task, "stat") for task in new_threads()]
            return [task.read_text().split()[2] for task in tasks]
        def eventually(condition):
            deadline = time.monotonic() + 60
            while not condition():
                assert time.monotonic() < deadline
                time.sleep(0.001)
"""
IMPORT = """
        import imgops
        image = np.random.default_rng(0).integers(0, 256, (90, 120), "u1")
        imgops.set_num_threads(1)
        expected = imgops.median_filter(image, 7)
        imgops._core.kernels.plans.forget()
        imgops.set_num_threads(3)
        imgops._core.threads.SERIAL_NANOSECONDS = 0
        def call():
            assert np.array_equal(imgops.median_filter(image, 7), expected)
"""
START = BEFORE_IMPORT + IMPORT


@needs_linux
def test_idle_helpers_sleep():
    run_python(
        START
        + """
        call()
        eventually(lambda: states() == ["S", "S"])
        """
    )


@needs_linux
@pytest.mark.parametrize(
    ("chosen", "policy"), [({}, "PASSIVE"), ({"OMP_WAIT_POLICY": "active"}, "ACTIVE")]
)
def test_the_runtime_alone_sees_our_policy_and_the_users_wins(chosen, policy):
    done = run_python(
        BEFORE_IMPORT
        + """
        before = subprocess.check_output("env"), dict(os.environ)
        """
        + IMPORT
        + """
        call()
        assert (subprocess.check_output("env"), dict(os.environ)) == before
        """,
        OMP_DISPLAY_ENV="verbose",
        **chosen,
    )
    settings = done.stderr.replace(" ", "")
    assert f"OMP_WAIT_POLICY='{policy}'" in settings
    # GCC's runtime calls its default passive too, and spins 300,000 times.
    assert "GOMP_SPINCOUNT" not in settings or ("SPINCOUNT='1000'" in settings) == (not chosen)


@needs_linux
@needs_gomp
def test_after_another_library_has_used_the_runtime():
    run_python(
        BEFORE_IMPORT
        + """
        import ctypes.util
        openmp = ctypes.CDLL(ctypes.util.find_library("gomp"))
        def other_library():
            openmp.GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0)
        other_library()
        """
        + IMPORT
        + """
        for _ in range(20):
            other_library(), call()
        eventually(lambda: set(states()) == {"S"})
        """
    )


@needs_linux
def test_the_import_does_not_pin_the_program_to_one_cpu():
    run_python(
        """
        import os
        cpus = os.sched_getaffinity(0)
        import imgops
        assert os.sched_getaffinity(0) == cpus
        """,
        OMP_PROC_BIND="true",
    )


@pytest.mark.parametrize(
    "setting", ["OMP_THREAD_LIMIT=1", "OMP_THREAD_LIMIT=2", "OMP_DYNAMIC=true"]
)
def test_fewer_threads_than_were_asked_for(setting):
    run_python(
        START
        + """
        for threads in 2, 3, 7, 40:
            imgops.set_num_threads(threads)
            call()
        """,
        **dict([setting.split("=")]),
    )


def test_the_same_helpers_serve_any_number_of_tiles():
    run_python(
        START
        + """
        imgops.set_num_threads(5)
        call()
        helpers = new_threads()
        assert len(helpers) == 4
        for planes in [*range(1, 60), 2, 3]:
            pixels = np.arange(1, planes + 1, dtype="u1").reshape(-1, 1, 1)
            assert np.array_equal(imgops.median_filter(pixels, 3, layout="NHW"), pixels)
        call()
        assert new_threads() == helpers
        """
    )


def test_short_lived_threads_leave_no_helpers_behind():
    run_python(
        START
        + """
        from concurrent.futures import ThreadPoolExecutor
        for _ in range(50):
            with ThreadPoolExecutor(4) as pool:
                ids = set(pool.map(lambda _: call() or str(threading.get_native_id()), range(8)))
            # A joined thread holds its helpers until the system has ended it.
            eventually(lambda: not ids & all_threads())
        # LLVM's runtime keeps those of one round for the next.
        eventually(lambda: len(new_threads()) <= 4 * 2)
        """
    )


def thread_states_made():
    """A helper would need a new thread state each time that it took the GIL."""
    current = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_Get", ctypes.pythonapi))
    number = ctypes.PYFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p)(
        ("PyThreadState_GetID", ctypes.pythonapi)
    )
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: number(current())).result()


@pytest.mark.parametrize("name", OPERATIONS)
def test_helpers_never_take_the_gil(monkeypatch, rng, name):
    monkeypatch.setattr(threads, "_chosen", 2)
    monkeypatch.setattr(threads, "SERIAL_NANOSECONDS", 0)
    pictures = noise(rng, (600, 800, 3), "u2"), noise_image(rng, "RGBA", (800, 600))
    before = thread_states_made()
    for picture in pictures:
        OPERATIONS[name](picture)
    assert thread_states_made() == before + 1


def test_a_helper_does_its_share_while_another_thread_holds_the_gil():
    run_python(
        START
        + """
        imgops.set_num_threads(2)
        planes = np.broadcast_to(np.ones(1500, "f4"), (2, 1500, 1500))
        out = np.zeros(planes.shape, "f4")
        caller = threading.Thread(
            target=lambda: imgops.median_filter(planes, 101, layout="NHW", out=out)
        )
        caller.start()
        eventually(lambda: out[1, 0, 0])
        import sys
        sys.setswitchinterval(1000)  # so the loop below never gives up the GIL
        deadline = time.monotonic() + 100
        while not out[1, -1, -1]:
            assert time.monotonic() < deadline
        caller.join()
        assert out.all()
        """
    )


@needs_linux
@pytest.mark.parametrize("delay", [0, 0.05, 0.1, 0.25])
def test_exit_is_clean_while_daemon_threads_are_in_calls(delay):
    done = run_python(
        START
        + f"""
        import atexit, sys
        rows, callers = np.broadcast_to(np.ones(1000, "f4"), (1 << 20, 1000)), []
        for memory in np.zeros((2, 1 << 21), "f4"):
            out = np.lib.stride_tricks.as_strided(memory, rows.shape, (4, 4))
            caller = threading.Thread(
                target=imgops.median_filter, args=(rows, 101), kwargs=dict(out=out), daemon=True
            )
            caller.start()
            eventually(lambda: out[0, 0])
            callers.append(os.open(f"/proc/self/task/{{caller.native_id}}/stat", os.O_RDONLY))
        class Dawdler:  # keeps the interpreter finalising while the callers would look for signals
            def __del__(self, sleep=time.sleep, read=os.pread, write=os.write, callers=callers):
                sleep(0.3)
                for stat in callers:  # a caller that was ended has left its stack to its helpers
                    assert any(sleep(0.001) or b") R " in read(stat, 99, 0) for _ in range(1000))
                write(1, b"checked")
        sys.modules["dawdler"] = Dawdler()
        # Exit may find them waiting for the GIL already.
        atexit.register(ctypes.PyDLL(None).usleep, {int(delay * 1e6)})
        """
    )
    assert (done.stdout, done.stderr) == ("checked", "")


def test_only_short_calls_do_without_helpers_on_a_crowded_machine(monkeypatch):
    monkeypatch.setattr(threads, "_chosen", 2)
    for crowded, team in (True, 1), (False, 2):
        monkeypatch.setattr(threads, "is_crowded", crowded.__bool__)
        assert threads.threads_for(1e6) == threads.threads_for(threads.time_to_move(10**7)) == team
        assert threads.threads_for(1e8) == 2


def test_waiting_for_a_helper_counts_as_crowding_for_a_while(monkeypatch):
    monkeypatch.setattr(threads, "_chosen", 2)
    monkeypatch.setattr(threads, "SERIAL_NANOSECONDS", 0)
    planes = np.ones((2, 500, 1024))
    planes[1, :, ::2] = np.nan  # which makes the helper's plane far slower

    def is_crowded_after_a_call():
        imgops.median_filter(planes, 5, nan="omit", layout="NHW")
        return threads.is_crowded()

    assert any(is_crowded_after_a_call() for _ in range(100))
    time.sleep(0.3)
    assert not threads.is_crowded()
