"""Run the examples of the README and the manual. A block fenced as ``py`` is shown but not run."""

import re
import sys
import textwrap
import types
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```python\b.*\n((?s:.*?))^\1```$", re.MULTILINE)


def examples(page):
    """Each block's source, padded so that a traceback gives the line in the page."""
    text = page.read_text(encoding="utf-8")
    return [
        "\n" * text.count("\n", 0, match.start(2)) + textwrap.dedent(match[2])
        for match in BLOCK.finditer(text)
    ]


PAGES = [page for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))] if examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SKTOPIC_HOME", str(tmp_path / "cache"))
    plt.switch_backend("agg")
    # A real module, since dataclasses and pickle look an example's definitions up by module.
    script = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, script.__name__, script)
    try:
        for source in examples(page):
            exec(compile(source, str(page), "exec"), vars(script))
    finally:
        plt.close("all")


def test_only_python_blocks_are_found_and_keep_their_line_numbers(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```py\nshown\n```\n\n```python\na = 1\n```\n- item\n  ```python\n  b = 2\n  ```\n")
    assert examples(page) == ["\n" * 5 + "a = 1\n", "\n" * 9 + "b = 2\n"]
