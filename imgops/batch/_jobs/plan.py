"""Finding a job's files and naming their outputs, before any work starts."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from imgops._core import system
from imgops.batch import _formats
from imgops.batch._document.pictures import Size
from imgops.batch._errors import explain
from imgops.batch._jobs import updates
from imgops.batch._jobs.names import Template, subfolder
from imgops.batch._jobs.report import by_suffix
from imgops.batch._jobs.result import Result
from imgops.batch._options import STANDARD_STREAM, Options, formats_of
from imgops.batch._pipeline.branches import Branch, Recipe, branches_of
from imgops.batch._pipeline.loading import loaded_size
from imgops.batch._terms import term

_BY_WIDTH = Template("{stem}-{width}.{ext}")
_SIZES_KEPT = 1024
_RENAMED = "its suffix stays in its output's name, which another file would have too"


class Target(NamedTuple):
    path: Path
    size: Size | None = None  # that its name was made for
    remark: str = ""


File: TypeAlias = tuple[Path, dict[Branch, Target]]  # a source, and its outputs


class Plan:
    """Each source with its target for every branch. Raises ValueError if the job is unsafe."""

    def __init__(
        self,
        inputs: Sequence[Path],
        side_inputs: Sequence[Path],
        output: Path | None,
        recipes: Mapping[str, Recipe],
        options: Options,
        is_piped: bool,
    ) -> None:
        _check_destination(inputs, output, recipes, options, is_piped)
        self._options = options
        # A shoot has few sizes, and the plan is walked several times.
        self._branches_for = lru_cache(_SIZES_KEPT)(partial(branches_of, recipes, options))
        self._forks = any(recipe.fork for recipe in recipes.values())
        self._template = None if options["name"] is None else Template(options["name"])
        self._folders = {recipe: subfolder(output or Path(), recipe) for recipe in recipes}
        self._outputs = {
            _real(path) for path in (output, *self._folders.values()) if output and path
        }
        self.unreadable: list[Result] = []
        # Each source, and the name that mirrors it. Strings, since there may be millions.
        self._sources: list[tuple[str, str, Size | None]] = []
        self._is_piped = is_piped
        self.passed_over: Counter[str] = Counter()  # by suffix
        self.root = output or Path(options["to"] or "").parent  # where the record is kept
        self._renamed: set[str] = set()  # sources
        named: dict[str, str] = {}
        for path in inputs:
            for source, name in [(path, path)] if is_piped else self._find(path):
                self._add(source, name, named)
        if options["update"] or options["existing"] == "skip":
            self._leave_out_own_outputs({str(path) for path in inputs})
        self._tell_namesakes_apart()
        if not self._sources and not self.unreadable:
            others = f", only {by_suffix(self.passed_over)}" if self.passed_over else ""
            hint = "" if options["recursive"] else f" ({term('recursive')} searches subfolders too)"
            raise ValueError(f"no pictures found{others}{hint}")
        self.rivals: dict[Path, Path] = {}  # an earlier output whose name differs only in case
        self.folders: set[Path] = set()  # those that are written in
        targets = self._distinct_targets()
        self.outputs = len(targets)
        self._protect(side_inputs, targets)

    def __len__(self) -> int:
        return len(self._sources)

    def __iter__(self) -> Iterator[File]:
        for source, name, size in self._sources:
            remark = _RENAMED if source in self._renamed else ""
            yield Path(source), self._targets(Path(name), size, remark)

    @property
    def sources(self) -> list[str]:
        return [source for source, _, _ in self._sources]

    def paths(self) -> Iterator[Path]:
        """Those of all the outputs."""
        return (target.path for _, targets in self for target in targets.values())

    def _targets(self, name: Path, size: Size | None, remark: str = "") -> dict[Branch, Target]:
        return {
            branch: Target(self._path_of(branch, name, result), result, remark)
            for branch, result in self._branches_for(size).items()
        }

    def _path_of(self, branch: Branch, name: Path, size: Size | None) -> Path:
        if self._options["to"] is not None:
            return Path(self._options["to"])
        suffix = branch.format.suffixes[0] if branch.format else name.suffix
        template = self._template or (_BY_WIDTH if branch.width else None)
        if template:
            return self._folders[branch.recipe] / template.filled(name, suffix[1:], size)
        return self._folders[branch.recipe] / (name.with_suffix(suffix) if branch.format else name)

    def misnaming(self, branch: Branch, target: Target, size: Size) -> str | None:
        """Return the error, if a custom step gave the output another size than its name states."""
        if target.size is None or size == target.size:
            return None
        if len({self._path_of(branch, Path("a"), each) for each in (target.size, size)}) == 1:
            return None
        return (
            "it was named for {}x{} pixels, but a custom step made it {}x{}:"
            " change the size with imgops's own steps, or leave it out of the name"
        ).format(*target.size, *size)

    def _find(self, path: Path) -> Iterator[tuple[Path, Path]]:
        if not os.path.lexists(path):
            hint = f" (standard input needs {term('to')})" * (str(path) == STANDARD_STREAM)
            raise ValueError(f"{path}: no such file or folder{hint}")
        if not path.is_dir():
            yield path, Path(path.name)
            return
        # Links to folders are not followed, so the walk ends and stays inside the input.
        for parent, folders, files in os.walk(path, onerror=self._note_unreadable):
            folders[:] = sorted(name for name in folders if self._enters(Path(parent, name)))
            folder = Path(parent)
            mirror = folder.relative_to(path)
            for name in sorted(files):
                source = folder / name
                if system.is_hidden(source):
                    continue
                if _formats.for_suffix(source.suffix):
                    yield source, mirror / name
                else:
                    self.passed_over[source.suffix.lower()] += 1

    def _enters(self, folder: Path) -> bool:
        is_wanted = self._options["recursive"] and not system.is_hidden(folder)
        return is_wanted and _real(folder) not in self._outputs

    def _note_unreadable(self, error: OSError) -> None:
        folder = Path(error.filename)
        self.unreadable.append(Result(folder, folder, "failed", explain(error)))

    def _add(self, source: Path, name: Path, named: dict[str, str]) -> None:
        if self._options["in_place"]:
            # The real path: a link stays a link, and a file reached twice is changed once.
            name = Path(_real(source))
        if (rival := named.get(str(name))) and (
            rival == str(source) or _real(rival) == _real(source)
        ):
            return
        named[str(name)], size = str(source), None
        try:
            if self._forks or (self._template and self._template.needs_size):
                with _formats.opened(source) as file:
                    size = loaded_size(file, self._options)
                self._branches_for(size)  # a step may refuse the size
        except Exception as error:  # as in a worker, it must not stop the other files
            # Its outputs have no sizes yet, so one of size 0 stands for them.
            format = next(iter(formats_of(self._options)), None)
            branch = Branch(next(iter(self._folders)), 1 if self._forks else None, format)
            output = self._path_of(branch, name, None)
            self.unreadable.append(Result(source, output, "failed", explain(error)))
        else:
            self._sources.append((str(source), str(name), size))

    def _leave_out_own_outputs(self, named: set[str]) -> None:
        """A job that writes among its inputs finds its earlier outputs when it is resumed."""
        real_folder = lru_cache(None)(_real)

        def real(path: Path) -> str:
            return f"{real_folder(path.parent)}/{path.name}"

        sources = {real(Path(source)): source for source, _, _ in self._sources}
        makers = {
            found: (str(source), target.path)
            for source, targets in self
            for target in targets.values()
            if (found := sources.get(real(target.path)))
            and found != str(source)
            and found not in named
        }
        # Where only the suffix differs, the file may as well be an original of its own.
        is_safe = self._options["existing"] == "skip"
        listed = updates.listed_in(self.root) if makers else {}
        own = {
            found
            for found, (maker, path) in makers.items()
            if maker not in makers
            and (
                is_safe
                or Path(maker).stem != path.stem
                or system.relative(path, self.root) in listed
            )
        }
        self._sources = [each for each in self._sources if each[0] not in own]

    def _tell_namesakes_apart(self) -> None:
        """If a.jpg and a.png would have one output, their stems become "a.jpg" and "a.png"."""
        namesakes: dict[str, list[int]] = defaultdict(list)
        for at, (_, name, _) in enumerate(self._sources):
            namesakes[_as_on_disk(os.path.splitext(name)[0])].append(at)  # noqa: PTH122  (Path is slow)
        for group in (group for group in namesakes.values() if len(group) > 1):
            members = [self._sources[at] for at in group]
            if len({_as_on_disk(name) for _, name, _ in members}) == 1:
                continue  # their suffixes are alike too
            outputs = [
                {_as_on_disk(str(each.path)) for each in self._targets(Path(name), size).values()}
                for _, name, size in members
            ]
            if len(set().union(*outputs)) == sum(map(len, outputs)):
                continue
            paths = {_as_on_disk(_real(path)) for path in set().union(*outputs)}
            if any(_as_on_disk(_real(source)) in paths for source, _, _ in members):
                continue  # one of them would be replaced, and the job is refused for that
            for at, (source, name, size) in zip(group, members, strict=True):
                self._sources[at] = source, name + Path(name).suffix, size
                self._renamed.add(source)

    def _distinct_targets(self) -> list[str]:
        """Names, links and recipes can all lead two outputs to one file."""
        real_folder = lru_cache(None)(_real)
        claims: dict[str, tuple[str, str]] = {}
        folded: dict[str, str] = {}
        for source, targets in self:
            for path, *_ in targets.values():
                self.folders.add(folder := path.parent)
                key = f"{real_folder(folder)}/{path.name}"
                if not self._options["in_place"]:  # or the disk has told the names apart already
                    key = _as_on_disk(key)
                if key in claims:
                    raise ValueError(_clash(*claims[key], str(source), str(path)))
                claims[key] = str(source), str(path)
                if (first := folded.setdefault(_folded(key), key)) != key:
                    self.rivals[path] = Path(claims[first][1])
        return [target for _, target in claims.values()]

    def _protect(self, side_inputs: Sequence[Path], targets: list[str]) -> None:
        """No file that the job reads may be replaced, except a source by its own result."""
        is_safe = self._options["in_place"] or self._is_piped
        sources = [] if is_safe else self.sources
        if self._options["to"] == STANDARD_STREAM or not (sources or side_inputs):
            return
        existing = {_identity(target) for target in targets if os.path.lexists(target)}
        for path in side_inputs:
            if _identity(path) in existing:
                raise ValueError(f"{path} would be replaced, but the steps use it: move it first")
        for source in sources if existing else ():
            if _identity(source) in existing:
                remedy = f"write to another folder, or use {term('in_place')}"
                raise ValueError(f"the input {source} would be replaced: {remedy}")


def _check_destination(
    inputs: Sequence[Path],
    output: Path | None,
    recipes: Mapping[str, Recipe],
    options: Options,
    is_piped: bool,
) -> None:
    has_several = list(recipes) != [""] or recipes[""].fork
    file, to, in_place = options["to"], term("to"), term("in_place")
    if [output is not None, file is not None, options["in_place"]].count(True) != 1:
        folder = term("output")
        raise ValueError(f"say where to write, with exactly one of {folder}, {to} and {in_place}")
    if output and output.exists() and not output.is_dir():
        raise ValueError(f"the output must be a folder, but {output} is a file: {to} names a file")
    if options["in_place"] and has_several:
        raise ValueError("several outputs for each file cannot be written in place")
    if file is None:
        return
    system.check_name(Path(file))
    if len(inputs) != 1 or (inputs[0].is_dir() and not is_piped) or has_several:
        raise ValueError(f"{to} names one file, from one input: give an output folder for several")
    if file != STANDARD_STREAM and Path(file).is_dir():
        raise ValueError(f"{to} names a file, but {file} is a folder: give it as {term('output')}")
    if options["update"] and (is_piped or file == STANDARD_STREAM):
        raise ValueError(f"{term('update')} compares the ages of files, and a pipe has none")


def _folded(name: str) -> str:
    """As a disk that ignores case, and the form of accents, compares it."""
    return unicodedata.normalize("NFC", name).casefold()


def _as_on_disk(name: str) -> str:
    return _folded(name) if system.IGNORES_CASE else name


def _clash(first_source: str, first: str, source: str, target: str) -> str:
    if _folded(first) != _folded(target):
        return f"the outputs {first} and {target} would be the same file"
    if first_source != source:
        return f"{first_source} and {source} would both be written as {target}: rename one"
    advice = f"{term('name')} needs a field that tells them apart, such as {{width}} or {{ext}}"
    return f"two outputs of {source} would be the same file, {target}: {advice}"


def _identity(path: str | Path) -> object:
    """The inode also sees through mounts and letter case, but hard links are replaced singly."""
    with suppress(OSError):
        status = Path(path).stat()
        if status.st_nlink == 1 and status.st_ino:
            return status.st_dev, status.st_ino
    return _real(path)


def _real(path: str | Path) -> str:
    # Unlike Path.resolve before Python 3.13, this does not raise on a loop of links.
    return os.path.realpath(path)
