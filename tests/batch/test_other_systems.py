"""Names that are safe on Linux, but not on the disks of Windows and macOS."""

import os
from pathlib import Path

import pytest

from imgops._core import system
from tests.batch.support import fill, photo, pictures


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


@pytest.mark.parametrize("again", ["--overwrite", "--update", "--skip-existing"])
def test_a_disk_that_ignores_case_loses_no_output_in_silence(
    command, monkeypatch, namesakes, again
):
    def folded(call):
        def on_disk(path, *arguments, **options):
            is_output = str(path).endswith(".webp")
            return call(str(path)[:-6] + "b.webp" if is_output else path, *arguments, **options)

        return on_disk

    monkeypatch.setattr(system, "IGNORES_CASE", False)
    for name in ("stat", "lstat", "unlink"):
        monkeypatch.setattr(os, name, folded(getattr(os, name)))
    monkeypatch.setattr(Path, "replace", lambda staged, to: folded(moving(staged))(to))
    for _ in range(2):
        assert "are one file on this disk" in command(f"--format webp {again}", code=1).err
        assert len(pictures("out")) == 1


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
