"""Runs the Python examples of each page, in order and in one namespace."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# An example that is cut from a test says so on the line before, and runs there.
EXAMPLE = re.compile(r"^(<!-- from .* -->\n)?```python\n((?s:.*?))^```$", re.MULTILINE)


def examples(page):
    return [code for origin, code in EXAMPLE.findall(page.read_text()) if not origin]


PAGES = [page for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")] if examples(page)]


def test_the_manual_has_examples():
    assert ROOT / "docs/python.md" in PAGES


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    namespace = {}
    for number, code in enumerate(examples(page), start=1):
        exec(compile(code, f"example {number} of {page.name}", "exec"), namespace)
    namespace.clear()  # `torch.compile` would keep it alive, and a generator's patch with it


def test_the_readmes_script_replays():
    command = "-m shardrand.torch replay --gpu rtx-4090 noise.py"
    arguments = [sys.executable, *command.split()]
    output = subprocess.check_output(arguments, cwd=ROOT / "tests/docs", text=True)
    assert f"$ python {command}\n{output}```" in (ROOT / "README.md").read_text()
