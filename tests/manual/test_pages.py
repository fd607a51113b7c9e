import re

import pytest

from imgops import pil

from ..support.manual import run_examples
from ..support.samples import ROOT


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)
    yield
    pil.uninstall()


def test_the_readme():
    names = run_examples("README.md")
    assert (names["small"].size, names["photo"].size) == ((300, 200), (200, 133))
    assert names["background"].dtype == "uint16"


@pytest.mark.parametrize("page", ["api.md", "drop-in.md", "other-libraries.md"])
def test_pages_that_check_their_own_results(page):
    assert "imgops" in run_examples(f"docs/{page}")


def test_every_link_leads_to_a_file():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
        for target in re.findall(r"\]\(([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
