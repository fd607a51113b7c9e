"""The manual's examples, run as printed."""

import re
import shlex
from pathlib import Path

import numpy as np

import imgops
from tests.batch.support import ROOT, load, noise, photo
from tests.support.manual import run_examples


def test_the_command_page(command):
    Path("photos").mkdir()
    photo((600, 400)).save("photos/a.jpg")
    run_examples("docs/command.md")
    (line,) = re.findall(r"^imgops (photos .*)", (ROOT / "docs/command.md").read_text(), re.M)
    command("", *shlex.split(line), files="")
    paths = ["small/a.webp", "sizes/large/a.jpg", "sizes/thumb/a.jpg", "web/a.webp"]
    assert [load(path).width for path in paths] == [400, 300, 64, 600]


def test_the_map_overlap_recipe_equals_a_single_call():
    mosaic = noise(2100, 2051)  # two chunks each way, and one narrower than the overlap
    np.save("mosaic.npy", mosaic)
    run_examples("docs/cluster.md")
    np.testing.assert_array_equal(np.load("filtered.npy"), imgops.median_filter(mosaic, 15))
