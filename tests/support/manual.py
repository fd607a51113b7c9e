"""Run the manual's examples, as printed."""

import re

from .samples import ROOT


def run_examples(page):
    """Return the names that the page's Python blocks define between them."""
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S):
        exec(example, names)
    return names
