"""Every example in the docstrings and the manual runs, and prints what it shows."""

import doctest
import importlib
import os
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import lesionkit as lk

ROOT, PACKAGE = Path(__file__).parents[1], Path(lk.__file__).parent
MODULES = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in PACKAGE.rglob("*.py")
    if ">>>" in path.read_text()
)
#: .ci/release points this at the last release, whose examples must still run.
MANUAL = Path(os.environ.get("LESIONKIT_MANUAL", ROOT))
PAGES = [
    path
    for path in [MANUAL / "README.md", *sorted(MANUAL.glob("docs/*.md"))]
    if "```python" in path.read_text()
]


@pytest.mark.parametrize("name", MODULES)
def test_docstring(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testmod(importlib.import_module(name), extraglobs={"np": np, "lk": lk})
    assert tried > failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"^```python\n(.*?)^```", page.read_text(), re.S | re.M):
        exec(block, names)
    assert "lk" in names


def test_page_of_the_api():
    blocks = re.findall(r"^```pycon\n(.*?)^```", (MANUAL / "docs/api.md").read_text(), re.S | re.M)
    examples = doctest.DocTestParser().get_doctest(
        "\n".join(blocks), {"np": np, "lk": lk}, "api", None, 0
    )
    failed, tried = doctest.DocTestRunner().run(examples)
    assert tried > failed == 0


def test_the_api_page_is_current():
    page = runpy.run_path(ROOT / "docs/build_api.py")["page"]()
    assert (ROOT / "docs/api.md").read_text() == page, "run python docs/build_api.py"
