"""Build the kernels: translate each .pyx once, then compile it for every instruction set.

IMGOPS_OPENMP=0 builds without threads, and IMGOPS_DEBUG=1 checks memoryview bounds.
"""

import os
import platform
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

PACKAGE = "imgops._kernels"
KERNELS = Path("imgops/_kernels")
DEBUG = os.environ.get("IMGOPS_DEBUG") == "1"
GENERATED = Path("build/generated-debug" if DEBUG else "build/generated")

# These have no vector loops, so one build serves every CPU. So does Cython's memoryview code.
SCALAR_MODULES = {"cpu", "cyutility", "pillow_rows", "raster", "tiles", "weights", "window"}

AVX2 = ["-mavx2", "-mf16c", "-mbmi", "-mbmi2", "-mpopcnt"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"]
VNNI = [*AVX512, "-mavx512vnni"]
X86_LEVELS = {"baseline": [], "avx2": AVX2, "avx512": AVX512, "avx512vnni": VNNI}
ARM_LEVELS = {"neon": []}
LEVELS = {"x86_64": X86_LEVELS, "aarch64": ARM_LEVELS, "arm64": ARM_LEVELS}

FLAGS = [
    "-O3",
    "-g1" if DEBUG else "-g0",
    "-ffp-contract=off",  # a fused multiply-add would round differently on some levels
    "-fno-math-errno",  # these two let sqrt, floor and selects vectorise, and change no value
    "-fno-trapping-math",
    "-Wno-unused-function",  # Cython's own helpers raise these two
    "-Wno-uninitialized",
    # Kernels specialise by passing constants to inline functions, so inline must mean it.
    "-DCYTHON_INLINE=inline __attribute__((always_inline, unused))",
    f"-I{KERNELS}",
]

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": DEBUG,
    "initializedcheck": DEBUG,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "binding": False,
}


def generate_networks() -> None:
    sys.path.insert(0, str(KERNELS))
    from codegen.emit import cython_source

    path, source = GENERATED / "networks.pxi", cython_source()
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != source:
        path.write_text(source)


def translate() -> list[Extension]:
    generate_networks()
    modules = [
        Extension(f"{PACKAGE}.{path.stem}", [str(path)]) for path in sorted(KERNELS.glob("*.pyx"))
    ]
    return cythonize(
        [*modules, Extension(f"{PACKAGE}.cyutility", [])],
        build_dir=str(GENERATED),
        include_path=[".", str(GENERATED)],
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=f"{PACKAGE}.cyutility",
    )


def variants(module: Extension) -> list[Extension]:
    """The builds of one translated module: itself, or one for each instruction set."""
    name = module.name.rpartition(".")[2]
    if name in SCALAR_MODULES:
        return [Extension(module.name, module.sources, extra_compile_args=[*FLAGS])]
    machine = sysconfig.get_platform().rpartition("-")[2].replace("universal2", platform.machine())
    headers = [str(path) for path in sorted(KERNELS.glob("simd/*.h"))]
    builds = []
    for level, flags in LEVELS.get(machine, {"baseline": []}).items():
        if flags is VNNI and name != "resample":  # no other kernel has dot products
            continue
        # An object file is named after its source, so each level needs a copy of its own.
        source = GENERATED / level / f"{name}.c"
        source.parent.mkdir(exist_ok=True)
        shutil.copy2(module.sources[0], source)
        builds.append(
            Extension(
                f"{PACKAGE}.{level}.{name}",
                [str(source)],
                extra_compile_args=[*FLAGS, *flags],
                depends=headers,
            )
        )
    return builds


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or True

    def build_extensions(self) -> None:
        if self.has_openmp():
            (tiles,) = (module for module in self.extensions if module.name.endswith(".tiles"))
            tiles.extra_compile_args.append("-fopenmp")
            tiles.extra_link_args.append("-fopenmp")
        else:
            self.warn("building without OpenMP: imgops will use one thread")
        super().build_extensions()

    def copy_extensions_to_source(self) -> None:
        for module in self.extensions:
            Path(*module.name.split(".")[:-1]).mkdir(exist_ok=True)
        super().copy_extensions_to_source()

    def has_openmp(self) -> bool:
        if os.environ.get("IMGOPS_OPENMP") == "0":
            return False
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <omp.h>\nint main(void) { return omp_get_thread_num(); }\n")
            try:
                objects = self.compiler.compile([str(probe)], folder, extra_postargs=["-fopenmp"])
                # Linked as a module is, because an executable would not get LDFLAGS.
                self.compiler.link_shared_lib(objects, "probe", folder, extra_postargs=["-fopenmp"])
            except (CompileError, LinkError):
                return False
        return True


setup(
    ext_modules=[build for module in translate() for build in variants(module)],
    cmdclass={"build_ext": BuildKernels},
)
