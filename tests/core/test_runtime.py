"""Instruction sets, threads and memory."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest

import imgops

from ..support.marks import measures_memory, needs_openmp
from ..support.operations import OPERATIONS
from ..support.processes import run_python
from ..support.samples import noise, noise_image

MEMORY = """
        import numpy as np, imgops
        from PIL import Image
        def status(field):
            lines = dict(line.split(":", 1) for line in open("/proc/self/status"))
            return int(lines[field].split()[0]) * 1024
"""


def test_the_fastest_instruction_set_is_the_default():
    run_python("import imgops; info = imgops.info(); assert info['isa'] == info['isas'][-1]")


def test_the_environment_chooses_the_instruction_set(isa):
    code = "import imgops; print(imgops.info()['isa'])"
    assert run_python(code, IMGOPS_ISA=isa).stdout.strip() == isa


def test_a_bad_instruction_set_is_refused_on_use_and_not_on_import():
    run_python(
        """
        import numpy as np, pytest, imgops, imgops.pil
        from PIL import Image
        for use in (
            imgops.info,
            lambda: imgops.median_filter(np.ones((9, 9))),
            lambda: imgops.resize(Image.new("L", (9, 9)), (4, 4)),
            imgops.pil.install,
        ):
            with pytest.raises(ValueError, match="IMGOPS_ISA must be .*'(baseline|neon)'.*'mmx'"):
                use()
        """,
        IMGOPS_ISA="mmx",
    )


@needs_openmp
def test_the_environment_chooses_the_threads():
    code = "import imgops; print(imgops.get_num_threads())"
    assert run_python(code, IMGOPS_NUM_THREADS="3", OMP_NUM_THREADS="5").stdout == "3\n"
    assert run_python(code, OMP_NUM_THREADS="5,2").stdout == "5\n"
    assert run_python(code, LOKY_MAX_CPU_COUNT="1").stdout == "1\n"
    assert "IMGOPS_NUM_THREADS must" in run_python(code, check=False, IMGOPS_NUM_THREADS="0").stderr


def test_each_kernel_comes_from_the_best_build_that_is_allowed(isa):
    without_dot_products = isa.removesuffix("vnni")
    assert Path(imgops.resample.kernels.separable.__file__).parent.name == isa
    for stub in Path(imgops.__file__).parent.glob("[!_]*/kernels/*.pyi"):
        kernels = import_module(f"imgops.{stub.parts[-3]}.kernels")
        folder = Path(getattr(kernels, stub.stem).__file__).parent.name
        assert folder in (isa, without_dot_products, "kernels"), stub.stem


def test_importing_is_light():
    heavy = {"tifffile", "imagecodecs", "tqdm", "imgops.batch", "imgops.pil"}
    run_python(f"import sys, imgops; assert not {heavy} & set(sys.modules)")


def test_eight_python_threads_at_once(every_build, rng):
    pictures = noise(rng, (90, 120, 3), "u2"), noise_image(rng, "RGBA", (120, 90))
    calls = [(operation, picture) for operation in OPERATIONS.values() for picture in pictures]
    expected = [operation(picture).tobytes() for operation, picture in calls]
    with ThreadPoolExecutor(8) as pool:
        actual = pool.map(lambda call: call[0](call[1]).tobytes(), calls * 8)
        assert list(actual) == expected * 8


@measures_memory
def test_100_000_calls_leak_nothing():
    run_python(
        MEMORY
        + """
        array, image = np.ones((8, 8, 4), "f4"), Image.new("RGBA", (8, 8))
        def calls(rounds):
            for i in range(rounds):
                for picture in array, image:
                    imgops.median_filter(picture, 3 + i % 14)
                    imgops.resize(picture, (1 + i % 50, 5))
                    imgops.multiply(picture, picture)
                    imgops.upsample(picture)
                imgops.depth_to_space(array, 2), imgops.to_half(array)
        calls(1000)
        before = status("VmRSS")
        calls(10_000)
        assert status("VmRSS") - before < 500_000
        """
    )


@measures_memory
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_extra_memory_is_within_16_mb_a_thread(dtype):
    run_python(
        MEMORY
        + f"""
        imgops.set_num_threads(2)
        image = (np.random.default_rng(0).random((600, 4000)) * 255).astype("{dtype}")
        out, small = image.copy(), image[:40, :50].copy()
        open("/proc/self/clear_refs", "w").write("5")
        before = status("VmRSS")
        for footprint in "box", "cross", "disk":
            imgops.median_filter(image, 101, footprint=footprint, out=out)
            imgops.min_filter(image, 101, footprint=footprint, out=out)
        imgops.resize(image, (50, 40), "lanczos", out=small)
        imgops.resize(small, (4000, 600), "lanczos", out=out)
        assert status("VmHWM") - before < 2 * 16e6
        """
    )


@measures_memory
def test_a_failed_allocation_is_a_memory_error():
    run_python(
        MEMORY
        + """
        import resource, pytest
        imgops.set_num_threads(1)
        array, image = np.ones((300, 300), "f8"), Image.new("RGB", (300, 300))
        row = np.empty((1, 5_000_000))
        # Loading a kernel needs memory too.
        from imgops.rank.kernels import bitset, network, network_3x3
        from imgops.rearrange.kernels import upsample
        from imgops.resample.kernels import separable
        resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + 30_000_000, -1))
        for call in (
            lambda: imgops.upsample(array, 20),
            lambda: imgops.upsample(image, 20),
            lambda: imgops.median_filter(array, 2001, footprint="cross"),  # in its scratch
            lambda: imgops.resize(array, (5_000_000, 1), out=row),  # in its weights
        ):
            pytest.raises(MemoryError, call)
        assert (imgops.median_filter(array) == 1).all()
        """
    )
