"""Run the examples of a manual page. As a script, write their output and pictures into it.

    python docs/refresh.py docs/inference.md

The ``python`` blocks of a page run in order in one namespace. A ``text`` block right after one
holds what it prints, and an image right after that is the figure that it draws.
"""

import contextlib
import io
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt

EXAMPLE = re.compile(
    r"```python\n(?P<code>.*?)```\n"
    r"(?:\n```text\n(?P<printed>.*?)```\n)?"
    r"(?P<link>\n!\[[^\]]*\]\((?P<image>[^)]*)\))?",
    re.DOTALL,
)


def run(page, save_images=False):
    """The text of the page, with the output that its examples give today."""
    namespace = {}

    def rewrite(example):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(compile(example["code"], str(page), "exec"), namespace)
        if example["image"] and save_images:
            plt.savefig(page.parent / example["image"], dpi=90)
        plt.close("all")
        printed = f"\n```text\n{output.getvalue()}```\n" if output.getvalue() else ""
        return f"```python\n{example['code']}```\n{printed}{example['link'] or ''}"

    plt.switch_backend("agg")
    return EXAMPLE.sub(rewrite, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:]):
        page.write_text(run(page, save_images=True), encoding="utf-8")
