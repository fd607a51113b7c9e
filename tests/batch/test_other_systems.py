"""What is safe on Linux, but not on the disks of Windows and macOS."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from imgops import batch
from imgops._core import system
from tests.batch.support import fill, photo, pictures, tree
from tests.support.marks import needs_windows


@pytest.mark.parametrize(
    "name",
    [
        *("/x/{stem}.png", r"\x\{stem}.png", "C:{stem}.png", r"\\host\share\{stem}.png"),
        *(r"..\{stem}.png", r"a\.. \{stem}.png", "{stem}.png:stream", "{stem}\\"),
    ],
)
def test_a_name_cannot_leave_the_folder_on_any_system(command, name):
    fill(1)
    assert "inside the output folder" in command("--name", name, code=2).err


@pytest.fixture
def namesakes():
    photo((8, 8)).save("in/b.jpg")
    photo((9, 9)).save("in/B.png")


def test_names_that_differ_in_case_are_told_apart(command, monkeypatch, namesakes):
    monkeypatch.setattr(system, "IGNORES_CASE", True)
    command("--format webp")
    assert sorted(pictures("out")) == ["B.png.webp", "b.jpg.webp"]


@pytest.mark.skipif(system.IGNORES_CASE, reason="here every disk is taken to ignore case")
@pytest.mark.parametrize("again", ["--overwrite", "--update", "--skip-existing"])
def test_a_disk_that_ignores_case_loses_no_output_in_silence(
    command, monkeypatch, namesakes, again
):
    def folded(call):
        def on_disk(path, *arguments, **options):
            is_output = str(path).endswith(".webp")
            return call(str(path)[:-6] + "b.webp" if is_output else path, *arguments, **options)

        return on_disk

    for name in ("stat", "lstat", "unlink"):
        monkeypatch.setattr(os, name, folded(getattr(os, name)))
    monkeypatch.setattr(Path, "replace", lambda staged, to: folded(moving(staged))(to))
    for _ in range(2):
        assert "are one file on this disk" in command(f"--format webp {again}", code=1).err
        assert len(pictures("out")) == 1


@pytest.mark.parametrize("subfolder", ["..", "a/../../b", "{here}/b", "/b"])
def test_a_subfolder_outside_the_output_folder_is_refused(subfolder):
    fill(1)
    with pytest.raises(ValueError, match="must be inside the output folder"):
        batch.run("in", "out", {"a": [], subfolder.format(here=Path.cwd()): []}, dry_run=True)


def moving(staged):
    return lambda target: os.replace(staged, target)  # noqa: PTH105


def test_wildcards_are_expanded_where_the_shell_does_not(command, monkeypatch):
    monkeypatch.setattr(system, "IS_WINDOWS", True)
    Path("in/[x]").mkdir()
    for name in ("a.png", "b.png", "c.jpg"):
        photo((8, 8)).save(f"in/[x]/{name}")
    command("--median 3", files="in/[x]/*.png -o out")
    assert sorted(pictures("out")) == ["a.png", "b.png"]
    assert "no such file" in command("--median 3", files="in/*.gif -o out", code=2).err


def test_inputs_that_differ_only_in_case_are_refused_before_any_work(command, monkeypatch):
    monkeypatch.setattr(system, "IGNORES_CASE", True)
    Path("more").mkdir()
    for name in ("in/IMG.PNG", "more/img.png"):
        photo((8, 8)).save(name)
    errors = command("--median 3", files="in more -o out", code=2).err
    assert f"would both be written as {Path('out/img.png')}" in errors
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "where",
    [
        *(["-o", "out."], ["-o", "out "], ["-o", "aux/more"], ["--to", "NUL"]),
        *(["-o", "out", "--name", name] for name in ("nul.{ext}", "{stem}?.png", "{stem}.png.")),
    ],
)
def test_a_name_that_windows_cannot_hold_is_refused_there(command, monkeypatch, where):
    monkeypatch.setattr(system, "IS_WINDOWS", True)
    fill(1)
    errors = command("--format png", *where, files="in/000.png", code=2).err
    assert "Windows does not allow" in errors
    command("--format png", files="in -o ../in.a.console --dry-run")


def test_a_backslash_that_swallowed_a_quote_is_named(command, monkeypatch):
    monkeypatch.setattr(system, "IS_WINDOWS", True)
    assert "backslash" in command("-o", 'my out" --resize 50%', files="in", code=2).err


def test_deleted_pictures_are_passed_over(command):
    fill(1)
    Path("in/$Recycle.Bin").mkdir()
    photo((8, 8)).save("in/$Recycle.Bin/$R1.png")
    command("--median 3 -r")
    assert tree("out").keys() == {"000.png"}


@needs_windows
def test_what_windows_hides_is_passed_over(command):
    import ctypes

    fill(2)
    Path("in/private").mkdir()
    photo((8, 8)).save("in/private/a.png")
    for name in ("in/001.png", "in/private"):
        assert ctypes.windll.kernel32.SetFileAttributesW(name, 2)
    command("--median 3 -r")
    assert tree("out").keys() == {"000.png"}


@needs_windows
def test_redirected_text_is_utf8():
    photo((8, 8)).save("in/写真.png")
    job = "in", "-o", "out", "--median", "3", "--dry-run"
    assert "写真.png".encode() in subprocess.check_output([sys.executable, "-m", "imgops", *job])


@needs_windows
@pytest.mark.parametrize("files", ["in --in-place", "in -o out --overwrite"])
def test_a_file_that_another_program_has_open_is_named_and_kept(command, files):
    fill(2)
    command("--flip vertical")
    held = Path("out" if "out" in files else "in", "000.png")
    before = held.read_bytes()
    with held.open("rb"):
        errors = command("--median 3", files=files, code=1).err
    assert f"{held}: another program has it open" in errors
    assert "1 written, 1 failed" in errors
    assert held.read_bytes() == before
    assert pictures(held.parent).keys() == {"000.png", "001.png"}


@needs_windows
def test_a_scanner_that_opens_a_new_file_is_waited_for():
    Path("in/new").write_bytes(b"new")
    Path("in/old").write_bytes(b"old")
    with Path("in/new").open("rb") as scanned:
        threading.Timer(0.1, scanned.close).start()
        system.replace(Path("in/new"), Path("in/old"))
    assert tree("in") == {"old": b"new"}


@needs_windows
def test_a_record_names_a_folder_on_another_drive():
    assert system.relative(Path(r"D:\b\c"), Path(r"C:\a")) == "D:/b/c"
    assert system.relative(Path(r"C:\b\c"), Path(r"C:\a")) == "../b/c"


@needs_windows
def test_a_read_only_file_is_kept(command):
    fill(1)
    before = tree("in")
    Path("in/000.png").chmod(0o444)
    assert "read-only" in command("--median 3", files="in --in-place", code=1).err
    assert tree("in") == before
