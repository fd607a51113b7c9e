"""A forked child must not wait for threads, or locks, that only its parent has."""

import ctypes.util

import pytest

from ..support.marks import needs_fork, needs_openmp
from ..support.processes import run_python

pytestmark = needs_fork

IN_A_CHILD = """
        import os, signal, sys, threading, time
        def in_a_child(work):
            if not (child := os.fork()):
                signal.alarm(30)
                work()
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0, "the child hung or failed"
"""


def test_a_forked_pool_after_a_threaded_call():
    run_python(
        """
        import multiprocessing, numpy as np, imgops
        image = np.random.default_rng(0).integers(0, 256, (600, 600), "u1")
        def work(size):
            imgops.set_num_threads(2)
            return imgops.median_filter(image, size).tobytes()
        expected = [work(size) for size in (3, 7, 15, 31)]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(work, (3, 7, 15, 31)) == expected
        assert work(7) == expected[1]
        """
    )


@needs_openmp
@pytest.mark.skipif(not ctypes.util.find_library("gomp"), reason="needs GCC's OpenMP")
def test_the_first_import_in_the_child_of_a_parent_that_used_openmp():
    run_python(
        IN_A_CHILD
        + """
        import ctypes, ctypes.util
        openmp = ctypes.CDLL(ctypes.util.find_library("gomp"))
        openmp.GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0)
        def work():
            import numpy as np, imgops
            imgops.set_num_threads(2)
            assert imgops.median_filter(np.ones((600, 600), "u1"), 7).all()
        in_a_child(work)
        """
    )


@needs_openmp
@pytest.mark.skipif(not ctypes.util.find_library("gomp"), reason="needs GCC's OpenMP")
def test_another_librarys_loop_in_the_child_of_a_threaded_call():
    run_python(
        IN_A_CHILD
        + """
        import ctypes, ctypes.util, numpy as np, imgops
        openmp = ctypes.CDLL(ctypes.util.find_library("gomp"))
        imgops.set_num_threads(2)
        imgops.median_filter(np.ones((900, 900), "u1"), 7)
        in_a_child(lambda: openmp.GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0))
        """
    )


def test_a_child_ends_with_the_thread_that_forked_it_after_a_threaded_call():
    run_python(
        """
        import ctypes, os, signal, threading, numpy as np, imgops
        imgops.set_num_threads(2)
        def fork():
            imgops.median_filter(np.ones((900, 900), "u1"), 7)
            if not os.fork():
                signal.alarm(30)
        thread = threading.Thread(target=fork)
        thread.start(), thread.join()
        status = os.wait()[1]
        assert status != signal.SIGALRM, "the child hung"
        # LLVM 14's runtime crashes in the last thread's destructor.
        is_llvm = hasattr(ctypes.CDLL(imgops._core.tiles.__file__), "__kmpc_fork_call")
        assert status == 0 or is_llvm
        """
    )


def test_a_child_exits_though_another_thread_was_looking_for_signals():
    run_python(
        """
        import os, signal, sys, threading, time, numpy as np, imgops
        looking = threading.Event()
        class Stop:
            def is_set(self):
                looking.set()
                time.sleep(1)
        def work():
            imgops._core.threads.confine(lambda: 2, Stop())
            while True:
                imgops.median_filter(np.ones((3000, 3000), "f4"), 101)
        threading.Thread(target=work, daemon=True).start()
        assert looking.wait(100)
        if not os.fork():
            signal.alarm(30)
            sys.exit()
        assert os.wait()[1] == 0
        """
    )


@pytest.mark.parametrize(
    "call",
    [
        "imgops.median_filter(np.ones((600, 600), 'u1'), 7)",
        "imgops.resize(Image.new('P', (99, 99)), (50, 50))",
        "imgops.pil.resize(Image.new('L', (99, 99)), (50, 50))",
    ],
)
def test_a_fork_during_each_import_of_another_threads_first_call(call):
    run_python(
        IN_A_CHILD
        + f"""
        import queue, numpy as np, imgops
        from PIL import Image
        def work():
            {call}
        parent, imports = os.getpid(), queue.SimpleQueue()
        def dawdle(event, arguments):
            # Both events come while the module is locked: one for extensions, one for Python code.
            loads = event == "exec" or (event == "import" and arguments[1])
            if loads and threading.current_thread() is caller and os.getpid() == parent:
                imports.put(True)
                time.sleep(0.05)
        caller = threading.Thread(target=lambda: (work(), imports.put(False)))
        sys.addaudithook(dawdle)
        caller.start()
        while imports.get(timeout=100):
            in_a_child(work)
        """
    )


def test_a_fork_while_another_thread_probes_pillow():
    run_python(
        IN_A_CHILD
        + """
        from PIL import Image
        parent, stock = os.getpid(), Image.Image.reduce
        probing = threading.Event()
        def reduce(*arguments):
            if os.getpid() == parent:
                probing.set()
                time.sleep(300)
            return stock(*arguments)
        Image.Image.reduce = reduce
        import imgops.pil
        def work():
            imgops.pil.reduce(Image.new("L", (300, 300)), 2)
        threading.Thread(target=work, daemon=True).start()
        assert probing.wait(100)
        in_a_child(work)
        """
    )


def test_a_fork_while_another_thread_imports_the_batch_layer():
    run_python(
        IN_A_CHILD
        + """
        import imgops
        importing = threading.Event()
        def dawdle(event, arguments):
            if event == "exec" and "imgops.batch" in sys.modules and not importing.is_set():
                importing.set()
                time.sleep(0.3)
        sys.addaudithook(dawdle)
        threading.Thread(target=lambda: imgops.batch).start()
        assert importing.wait(100)
        in_a_child(lambda: imgops.batch.run)
        """
    )
