"""Writes docs/api.md from the docstrings: python docs/build_api.py"""

import importlib
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lesionkit as lk

TOPICS = {
    "Images": "core.images",
    "Geometry": "core.geometry",
    "Files": "io",
    "Resampling": "ops.sampling",
    "Filters": "ops.filters",
    "Intensities": "ops.intensity",
    "Thresholds and clustering": "ops.clustering",
    "Edges": "ops.edges",
    "Wavelets": "ops.wavelets",
    "Band-pass filters": "ops.band_pass",
    "Texture": "ops.texture",
    "Radiomics": "biomarkers",
    "Morphology": "ops.morphology",
    "Regions": "ops.regions",
    "Scores": "ops.scores",
    "Published pipelines": "pipelines",
    "Finding tumours": "finding",
    "Phantom": "ops.phantoms",
    "Settings": "core.runtime",
}
INTRODUCTION = """# API reference

This page is built from the docstrings, with `import lesionkit as lk` and `import numpy as np`.
[Conventions](conventions.md) explains the arguments that recur: `batch`, `backend`, `mask`,
`spacing`, `border` and `out`."""


def markdown(docstring: str) -> str:
    text, prompt, example = docstring.partition(">>>")
    text = re.sub(r"^(Args|Attributes|Raises|Returns):\n", r"\1:\n\n", text, flags=re.M)
    text = re.sub(r"^    (\w[\w, ]*): ", r"- `\1`: ", text, flags=re.M)
    text = re.sub(r"^ {8}", "  ", text, flags=re.M).strip()
    return f"{text}\n\n```pycon\n{prompt}{example}\n```" if prompt else text


def call_of(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    return f"{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"


def entry(name: str, item: Any, takes_arguments: bool) -> Iterator[str]:
    yield f"### `{name}`"
    if takes_arguments:
        yield f"`{call_of(name, item)}`"
    yield markdown(inspect.getdoc(item) or "")
    owners = [c for c in getattr(item, "__mro__", ()) if c.__module__.startswith("lesionkit")]
    members = {key: value for owner in reversed(owners) for key, value in vars(owner).items()}
    for key, member in members.items():
        if (
            not key.startswith("_")
            and type(member).__name__.endswith(("function", "property"))
            and member.__doc__
        ):
            shown = call_of(key, member) if inspect.isfunction(member) else key
            yield f"`.{shown}`: {markdown(inspect.cleandoc(member.__doc__))}"


def topic_of(item: Any) -> str:
    module = re.match(r"lesionkit\.((?:ops\.|core\.)?\w+)", item.__module__)[1]
    return {"ops.region_tables": "ops.regions"}.get(module, module)


def sections() -> Iterator[str]:
    yield INTRODUCTION
    public = [inspect.unwrap(getattr(lk, name)) for name in lk.__all__ if name != "__version__"]
    assert {topic_of(item) for item in public} <= {*TOPICS.values()}, "add a topic"
    for title, module in TOPICS.items():
        items = [item for item in public if topic_of(item) == module]
        if items:
            yield f"## {title}"
            yield markdown(inspect.getdoc(importlib.import_module(f"lesionkit.{module}")) or "")
        for item in sorted(items, key=inspect.isclass):
            yield from entry(item.__name__, item, not inspect.isclass(item) or item is lk.Image)


def page() -> str:
    return "\n\n".join(sections()) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page())
