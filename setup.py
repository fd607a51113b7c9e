"""Build the kernels: translate each .pyx once, then compile it for every instruction set.

IMGOPS_OPENMP=0 builds without threads, and IMGOPS_DEBUG=1 checks every index in the kernels.

What is made stays in build/, and is used again while its inputs have the same contents. Times would
not do, since pip installs Cython afresh for each build.
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import Cython
from Cython.Build import cythonize
from Cython.Build.Dependencies import DependencyTree
from Cython.Compiler.Main import CompilationOptions, Context
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

CORE = Path("imgops/_core/kernels")
MEMORYVIEW_CODE = "imgops._core.kernels.cyutility"  # shared, rather than in every build
DEBUG = os.environ.get("IMGOPS_DEBUG") == "1"
BUILD = Path("build/debug" if DEBUG else "build/release")
GENERATED, COMPILED = BUILD / "generated", BUILD / "compiled"

SYSTEM, *_, MACHINE = sysconfig.get_platform().split("-")
if SYSTEM == "macosx":
    # A module has one architecture's kernels, so a universal Python builds only for one.
    MACHINE = os.environ.setdefault("ARCHFLAGS", f"-arch {platform.machine()}").split()[-1]

AVX2 = ["-mavx2", "-mf16c", "-mbmi", "-mbmi2", "-mpopcnt"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"]
VNNI = [*AVX512, "-mavx512vnni"]
X86_LEVELS = {"baseline": [], "avx2": AVX2, "avx512": AVX512, "avx512vnni": VNNI}
ARM_LEVELS = {"neon": []}
LEVELS = {"x86_64": X86_LEVELS, "aarch64": ARM_LEVELS, "arm64": ARM_LEVELS, "amd64": X86_LEVELS}
OPTIONAL_LEVELS = {"avx512vnni"}  # for a kernel that says "# imgops: also build for LEVEL"
LIBOMP_HOMES = ["/opt/homebrew/opt/libomp", "/usr/local/opt/libomp"]  # Homebrew's, on macOS

FLAGS = [
    *(["-O1", "-g1"] if DEBUG else ["-O3", "-g0"]),
    "-ffp-contract=off",  # a fused multiply-add would round differently on some levels
    "-fno-math-errno",  # these two let sqrt, floor and selects vectorise, and change no value
    "-fno-trapping-math",
    "-Wno-unused-function",  # Cython's own helpers raise these two
    "-Wno-uninitialized",
    "-Wno-stringop-overflow",  # GCC imagines that a borrowed view counts its users in None
    "-Wno-unknown-warning-option",  # and Clang does not know that warning
    # Kernels specialise by passing constants to inline functions, so inline must mean it.
    "-DCYTHON_INLINE=inline __attribute__((always_inline, unused))",
    f"-I{CORE}",
]

LINK_FLAGS, MATH_LIBRARY = [], []
if SYSTEM == "win":  # with MinGW, since MSVC has no vector extensions
    # Windows aligns the stack to 16 bytes only, and GCC does not align it further.
    FLAGS += ["-DMS_WIN64", "-Wa,-muse-unaligned-vector-move"]
    LINK_FLAGS += ["-static", "-s"]
    # Pillow's weights need the UCRT's sine. The core, which allocates, must have only MinGW's own
    # C runtime, or memory would come from one heap and go back to another.
    MATH_LIBRARY += ["-lucrtbase"]

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": DEBUG,
    "initializedcheck": DEBUG,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "autotestdict": False,
    "binding": False,
    "show_performance_hints": not DEBUG,
}

# Each process that translates runs this first. It is text, since under pip they cannot import us.
SET_UP_CYTHON = """
import gc
from Cython.Compiler import Options

gc.set_threshold(1_000_000)  # or collecting takes a third of Cython's time
Options.buffer_max_dims = 4  # with the usual 8, passing a memoryview costs as much as a row
"""


class Product:
    """A file that the build makes, with a digest beside it of what it was made from."""

    def __init__(self, path: Path, inputs: Iterable[str], *settings: object) -> None:
        contents = sorted((file.name, file.read_bytes()) for file in map(Path, inputs))
        self.digest = hashlib.sha256(repr([contents, settings]).encode()).hexdigest()
        self.path, self.stamp = path, path.with_name(f"{path.name}.sha256")
        if not (self.stamp.exists() and self.stamp.read_text() == self.digest):
            self.stamp.unlink(missing_ok=True)
            path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)

    def keep(self) -> None:
        self.stamp.write_text(self.digest)


def generate_networks() -> None:
    sys.path.insert(0, "imgops/rank/kernels")
    from codegen.emit import cython_source

    path, source = GENERATED / "networks.pxi", cython_source()
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != source:
        path.write_text(source)


def translate() -> list[Extension]:
    generate_networks()
    options = {
        "include_path": [".", str(GENERATED)],
        "compiler_directives": DIRECTIVES,
        "shared_utility_qualified_name": MEMORYVIEW_CODE,
    }
    tree = DependencyTree(Context.from_options(CompilationOptions(**options)))
    sources = {
        ".".join(path.with_suffix("").parts): [str(path)]
        for path in sorted(Path("imgops").glob("*/kernels/*.pyx"))
    } | {MEMORYVIEW_CODE: []}
    products = []
    for name, pyx in sources.items():
        path = GENERATED / f"{name.replace('.', '/')}.c"
        inputs = tree.all_dependencies(*pyx) if pyx else []
        products.append(Product(path, inputs, Cython.__version__, options, SET_UP_CYTHON))
        if path.exists():
            path.touch()  # for cythonize, which goes by times
    modules = [Extension(name, pyx) for name, pyx in sources.items()]
    with ProcessPoolExecutor(None, get_context("spawn"), exec, (SET_UP_CYTHON,)) as pool:
        translated = pool.map(partial(cythonize, build_dir=str(GENERATED), **options), modules)
        modules = [module for (module,) in translated]
    for product in products:
        product.keep()
    return modules


def variants(module: Extension) -> list[Extension]:
    """The builds of one translated module: itself, or one for each instruction set."""
    package, _, name = module.name.rpartition(".")
    pyx = Path(*package.split("."), f"{name}.pyx")
    # What other modules cimport, they find by one name.
    if pyx.parent == CORE or pyx.with_suffix(".pxd").exists():
        return [build_of(module, module.name, [])]
    return [
        build_of(module, f"{package}.{level}.{name}", flags)
        for level, flags in LEVELS.get(MACHINE, {"baseline": []}).items()
        if level not in OPTIONAL_LEVELS or f"# imgops: also build for {level}" in pyx.read_text()
    ]


def build_of(module: Extension, name: str, flags: list[str]) -> Extension:
    # An object file is named after its source, so each build needs a copy of its own.
    source = shutil.copy2(module.sources[0], GENERATED / f"{name}.c")
    headers = [str(path) for path in sorted(CORE.rglob("*.h"))]
    flags = [*FLAGS, *flags, *module.extra_compile_args]
    return Extension(
        name,
        [str(source)],
        extra_compile_args=flags,
        extra_link_args=LINK_FLAGS
        + ([] if Path(*name.split(".")).parent == CORE else MATH_LIBRARY),
        depends=headers,
    )


def openmp_flags() -> tuple[list[str], list[str]]:
    """For compiling and for linking. Apple's clang has OpenMP, but not its runtime."""
    if SYSTEM != "macosx":
        return ["-fopenmp"], ["-fopenmp"]
    homes = [os.environ.get("LIBOMP"), os.environ.get("CONDA_PREFIX"), *LIBOMP_HOMES]
    home = next((each for each in homes if each and Path(each, "include/omp.h").exists()), "/usr")
    linking = [f"-L{home}/lib", f"-Wl,-rpath,{home}/lib", "-lomp"]
    return ["-Xpreprocessor", "-fopenmp", f"-I{home}/include"], linking


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        self.compiler = self.compiler or ("mingw32" if os.name == "nt" else None)
        super().finalize_options()
        self.parallel = self.parallel or True

    def build_extensions(self) -> None:
        compiling, linking = openmp_flags()
        if self.has_openmp(compiling, linking):
            (tiles,) = (module for module in self.extensions if module.name.endswith(".tiles"))
            tiles.extra_compile_args += compiling
            tiles.extra_link_args += linking
        else:
            self.warn("building without OpenMP: imgops will use one thread")
        super().build_extensions()

    def build_extension(self, module: Extension) -> None:
        settings = module.extra_compile_args, module.extra_link_args
        product = self.product(module.name, [*module.sources, *module.depends], settings)
        built = Path(self.get_ext_fullpath(module.name))
        built.parent.mkdir(parents=True, exist_ok=True)
        if product.path.exists() and not self.force:
            shutil.copy(product.path, built)
        else:
            built.unlink(missing_ok=True)  # or setuptools might take it to be up to date
            super().build_extension(module)
            shutil.copy(built, product.path)
            product.keep()

    def product(self, name: str, inputs: list[str], *settings: object) -> Product:
        tools = self.compiler.compiler_so, self.compiler.linker_so  # with CC, CFLAGS and LDFLAGS
        python = sys.version, self.get_ext_filename(name)
        return Product(COMPILED / name, inputs, tools, python, self.define, self.undef, settings)

    def copy_extensions_to_source(self) -> None:
        # Some may be of another kind of build, or of a kernel that has gone.
        for in_place in Path("imgops").glob(f"*/kernels/**/{self.get_ext_filename('*')}"):
            in_place.unlink()
        for module in self.extensions:
            Path(self.get_ext_filename(module.name)).parent.mkdir(exist_ok=True)
        super().copy_extensions_to_source()

    def has_openmp(self, compiling: list[str], linking: list[str]) -> bool:
        if os.environ.get("IMGOPS_OPENMP") == "0":
            return False
        if SYSTEM == "win" and self.thread_model() == "win32":
            self.warn("use a MinGW with POSIX threads: with this one, OpenMP can crash")
            return False
        product = self.product("openmp", [], compiling)
        if product.path.exists():
            return True
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <omp.h>\nint main(void) { return omp_get_thread_num(); }\n")
            try:
                objects = self.compiler.compile([str(probe)], folder, extra_postargs=compiling)
                # Linked as a module is, because an executable would not get LDFLAGS.
                self.compiler.link_shared_object(objects, str(product.path), extra_postargs=linking)
            except (CompileError, LinkError):
                return False
        product.keep()
        return True

    def thread_model(self) -> str:
        about = subprocess.check_output(
            [self.compiler.linker_so[0], "-v"], stderr=subprocess.STDOUT
        )
        return about.decode().partition("Thread model:")[2].split()[0]


if __name__ == "__main__":  # and not in the processes that translate
    # A wheel takes all that it finds in this folder, so each build starts with an empty one.
    with tempfile.TemporaryDirectory() as staging:
        setup(
            ext_modules=[build for module in translate() for build in variants(module)],
            cmdclass={"build_ext": BuildKernels},
            options={"build": {"build_base": staging}},
        )
