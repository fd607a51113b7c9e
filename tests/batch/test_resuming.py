"""A job that is run again does what is left or has changed, and nothing twice."""

import hashlib
import itertools
import json
import os
import shutil
import signal
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import imgops
from imgops import batch
from imgops.batch._jobs import fingerprint
from imgops.batch._options import checked
from imgops.batch.command import main
from tests.batch.support import fill, finish, photo, pixels, python, tree
from tests.support.marks import needs_fork

NAMES = [f"in/{folder}{name}.png" for folder in ("", "sub/", "sub/more/") for name in "abc"]
DOUBLING = ["in", "-r", "--in-place", "--multiply", "2", "--quiet"]


def make_tens():
    shutil.rmtree("in")
    Path("in/sub/more").mkdir(parents=True)
    for name in NAMES:
        Image.new("L", (4, 4), 10).save(name)


def levels():
    return [int(pixels(name)[0, 0]) for name in NAMES]


def journals():
    return list(Path("in").rglob("*.journal"))


def run_until_killed(events=None, seconds=None):
    """Run the job in a child, which dies before so many changes of the disk, or after so long."""
    if not (child := os.fork()):
        count = itertools.count(1)

        def watch(event, _):
            if event in ("os.rename", "os.remove", "os.utime") and next(count) == events:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(watch)
        os._exit(main(DOUBLING))
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def kill_again_and_again():
    rng = np.random.default_rng(0)
    make_tens()
    started = time.monotonic()
    assert main(DOUBLING) == 0
    duration, partly_done = time.monotonic() - started, 0
    moments = [{"events": each} for each in range(1, 70)]
    for first in moments + [{"seconds": duration * rng.random()} for _ in range(30)]:
        make_tens()
        run_until_killed(**first)
        partly_done += len(set(levels())) > 1
        while journals() or levels() != [20] * len(NAMES):
            assert max(levels()) <= 20, first
            assert run_until_killed(events=int(rng.integers(1, 80))) in (0, -signal.SIGKILL)
    assert partly_done > 20


@needs_fork
def test_an_in_place_job_killed_at_any_moment_changes_each_file_once():
    finish(python("-c", f"from {__name__} import kill_again_and_again as kill; kill()"))


@pytest.fixture
def interrupted(monkeypatch):
    make_tens()
    count, rename = itertools.count(), Path.replace

    def replace(path, target):
        if target.suffix == ".png" and next(count) == 2:
            raise KeyboardInterrupt
        rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        assert main([*DOUBLING, "-j", "1"]) == 130
    assert levels().count(20) == 2
    return Path("in").glob("*.journal").__next__()


def test_the_rest_is_done_with_other_workers_and_the_journal_goes(interrupted, command):
    assert "7 written, 2 skipped" in command("--multiply 2 -j 2", files="in -r --in-place").err
    assert levels() == [20] * 9 and len(tree("in")) == 9
    command("--multiply 2", files="in -r --in-place")
    assert levels() == [40] * 9


def test_a_part_of_the_job_may_be_resumed_first(interrupted):
    for name in NAMES[:2]:
        assert main([name, *DOUBLING[1:]]) == 0
    assert main(DOUBLING) == 0
    assert levels() == [20] * 9 and not journals()


@pytest.mark.parametrize("part", ["in", "in/sub -r", "in/sub/more", "in in/sub/more"])
def test_a_run_over_some_folders_does_not_forget_them_while_others_wait(command, part):
    make_tens()
    Path(NAMES[4]).write_bytes(Path(NAMES[4]).read_bytes() + b"an archive")
    command("--multiply 2", files="in -r --in-place", code=1)
    for files in (part, part, "in -r"):
        command("--multiply 2 --allow-loss", files=f"{files} --in-place")
    assert levels() == [20] * 9 and not journals()


def test_a_result_that_was_renamed_is_still_done(interrupted):
    done = Path(NAMES[levels().index(20)])
    renamed = done.rename(done.with_stem("new"))
    assert main(DOUBLING) == 0
    renamed.rename(done)
    assert levels() == [20] * 9 and not journals()


def test_what_another_program_saves_meanwhile_is_not_overwritten():
    fill(1)

    def step(picture):
        Path("in/000.png").write_bytes(b"newer")
        return picture

    (result,) = batch.run("in", None, [step], in_place=True)
    assert "another program changed it" in result.error
    assert tree("in") == {"000.png": b"newer"}


def spoilt(data):
    """Cut, changed, and whole but of another version."""
    line = data.partition(b"\n")[0].replace(b'"version":1', b'"version":2')
    yield line + b"\n" + hashlib.sha256(line).hexdigest().encode()
    for place in range(0, len(data) - 1, 13):
        yield data[:place]
        yield data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


def test_a_spoilt_journal_stops_the_job(interrupted, command):
    before = levels()
    for data in spoilt(interrupted.read_bytes()):
        interrupted.write_bytes(data)
        assert "delete the journal" in command("--multiply 2", files="in -r --in-place", code=2).err
    assert levels() == before


def test_other_steps_wait_for_the_interrupted_job(interrupted, command):
    assert "was interrupted" in command("--multiply 3", files="in -r --in-place", code=2).err


def test_files_whose_times_were_lost_are_not_guessed_at(interrupted, command):
    before = levels()[:3]
    for name in NAMES[:3]:
        os.utime(name, (1, 1))
    assert "may have changed it" in command("--multiply 2", files="in --in-place", code=1).err
    assert levels()[:3] == before


def test_a_second_run_for_the_files_that_failed_spares_the_others(command):
    make_tens()
    Path(NAMES[0]).write_bytes(Path(NAMES[0]).read_bytes() + b"an archive")
    assert "--allow-loss" in command("--multiply 2", files="in -r --in-place", code=1).err
    assert levels() == [10] + [20] * 8
    command("--multiply 2 --allow-loss", files="in -r --in-place")
    assert levels() == [20] * 9 and not journals()


def test_a_job_that_ended_with_failures_does_not_hold_up_another(command):
    fill(2)
    Path("in/bad.png").touch()
    for step in ("--rotate 90", "--flip vertical", "--rotate 90"):
        assert "2 written" in command(step, files="in --in-place", code=1).err
    assert len(journals()) == 1


def statuses(command, arguments):
    return [
        json.loads(line)["status"]
        for line in command(f"{arguments} --update --json").out.splitlines()
    ]


def test_update_redoes_what_any_setting_changes(command):
    fill(1)
    photo((8, 8)).save("logo.png")
    Image.new("L", (32, 24), 99).save("mask.png")
    jobs = ["--resize 20x", "--resize 10x", "--resize 10x --linear", "--resize 10x --colors 4"]
    for job in [
        *jobs,
        "--overlay logo.png",
        "--overlay logo.png --opacity 0.5",
        "--multiply mask.png",
    ]:
        assert statuses(command, job) + statuses(command, f"{job} -j 1") == ["written", "skipped"]
    for name, job in {"logo.png": "--overlay logo.png", "mask.png": "--multiply mask.png"}.items():
        statuses(command, job)
        Image.open(name).point(lambda value: value // 2).save(name)
        assert statuses(command, job) == ["written"]


def test_update_gives_the_sizes_of_what_it_skips_and_adds_only_new_widths():
    fill(1)
    (first,) = batch.run("in", "out", [batch.Widths([8])], update=True)
    new, old = batch.run("in", "out", [batch.Widths([8, 16])], update=True)
    assert (new.status, old.status) == ("written", "skipped")
    assert (old.width, old.height, old.bytes) == (8, 6, first.bytes)


def test_update_redoes_an_output_that_it_does_not_list_or_that_was_replaced(command):
    fill(1)
    command("--rotate 90")
    assert tree("out").keys() == {"000.png"}
    assert statuses(command, "--rotate 90") == ["written"]
    command("--rotate 180 --overwrite")
    assert statuses(command, "--rotate 90") == ["written"]
    os.utime("in/000.png", (1, 1))  # as when an older version is restored
    assert statuses(command, "--rotate 90") == ["written"]


def test_a_spoilt_record_causes_a_redo(command):
    fill(1)
    statuses(command, "--rotate 90")
    record = Path("out/.imgops-record")
    for at in range(len(list(spoilt(record.read_bytes())))):
        record.write_bytes(list(spoilt(record.read_bytes()))[at - 2])
        assert statuses(command, "--rotate 90") == ["written"]


PROGRAM = """
import sys, imgops
from imgops import batch
GAIN, MODES = {gain}, {{"L", "RGB", "RGBA"}}
class Brighten:
    def __call__(self, picture):
        return imgops.multiply(picture, GAIN) if picture.mode in MODES | {{"a", "b"}} else picture
def step(picture):
    return Brighten()(picture).{turn}
print(batch.run("in", "out", [step, batch.Median(3)], update=True)[0].status)
"""


def test_update_follows_a_users_function_from_process_to_process():
    fill(1)
    told = []
    for gain, turn in [(1, "rotate(1)")] * 2 + [
        (2, "rotate(1)"),
        (2, "rotate(2)"),
        (2, "rotate(2)"),
    ]:
        Path("job.py").write_text(PROGRAM.format(gain=gain, turn=turn))
        told += finish(python("job.py"))[0].split()
    assert told == ["written", "skipped", "written", "written", "skipped"]


def test_update_follows_a_users_modules_and_cached_functions():
    fill(1)
    Path("own").mkdir()
    Path("job.py").write_text(
        "import own.sums\nfrom imgops import batch\n"
        "step = lambda picture: picture.rotate(own.sums.ANGLE + own.sums.more())\n"
        "print(batch.run('in', 'out', [step], update=True)[0].status)"
    )
    told = []
    for angle, more in [(1, 1), (1, 1), (22, 1), (22, 33), (22, 33)]:
        Path("own/sums.py").write_text(
            f"import functools, time\nANGLE, STARTED = {angle}, time.time()\n"
            f"@functools.cache\ndef more(): return {more}"
        )
        told += finish(python("job.py"))[0].split()
    assert told == ["written", "skipped", "written", "written", "skipped"]


def test_update_follows_arguments_and_redoes_a_step_whose_state_is_hidden():
    fill(1)

    def status(step):
        return batch.run("in", "out", [step], update=True)[0].status

    medians = [partial(imgops.median_filter, size=size) for size in (3, 3, 5)]
    assert [*map(status, medians)] == ["written", "skipped", "written"]
    locked = partial(lambda _, picture: picture, threading.Lock())
    assert [status(locked), status(locked)] == ["written"] * 2


@pytest.mark.parametrize("resume", ["--update", "--skip-existing"])
@pytest.mark.parametrize("job", ["--name small_{stem}.png", "--widths 8", "--format webp"])
def test_a_job_among_its_inputs_does_not_take_its_outputs_for_inputs(command, job, resume):
    fill(2)
    command(f"{job} {resume}", files="in -o in")
    before = tree("in")
    assert "2 skipped" in command(f"{job} {resume}", files="in -o in").err
    assert tree("in") == before


def test_update_does_not_take_an_original_in_another_format_for_its_output(command):
    for name in ("a.png", "a.webp"):
        photo((8, 8)).save(f"in/{name}")
    before = tree("in")
    command("--format webp --update", files="in -o in", code=2)
    assert tree("in") == before


def test_a_digest_that_a_release_recorded_still_matches():
    steps = batch.Resize("50%"), batch.Median(3)
    recorded = "97064d6b07587533e4262540dbf0ff24"
    assert fingerprint.of(steps, checked({"quality": 80})).digest == recorded
    assert fingerprint.of(steps, checked({"quality": 80, "effort": 9})).digest != recorded


def test_a_file_that_failed_can_be_repaired_and_done_alone(command):
    make_tens()
    Path(NAMES[1]).write_bytes(b"damaged")
    command(" ".join(DOUBLING), files="", code=1)
    Image.new("L", (4, 4), 10).save(NAMES[1])
    command("--in-place --multiply 2", files=NAMES[0])  # a run without it must not forget it
    command(" ".join(DOUBLING), files="")
    assert levels() == [20] * len(NAMES) and not journals()


def test_a_journal_stays_while_a_file_is_in_doubt(command):
    make_tens()
    Path(NAMES[1]).write_bytes(b"damaged")
    command(" ".join(DOUBLING), files="", code=1)
    Path(NAMES[1]).unlink()
    os.utime(NAMES[0], (1e9, 1e9))
    for _ in range(3):
        assert "modified after" in command(" ".join(DOUBLING), files="", code=1).err
    assert {int(pixels(name)[0, 0]) for name in NAMES[:1] + NAMES[2:]} == {20}
