"""The manual's examples run, and print what the manual says."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
run = runpy.run_path(ROOT / "docs" / "refresh.py")["run"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    text = page.read_text(encoding="utf-8")
    assert run(page) == text
    for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+\.\w+)[^)]*\)", text):
        assert (page.parent / target).exists(), target


def test_quickstart(capsys):
    runpy.run_path(ROOT / "docs" / "examples" / "quickstart.py", run_name="__main__")
    coverage = re.search(r"90% intervals cover +(\d+)%", capsys.readouterr().out)
    assert 80 <= int(coverage[1]) <= 97
