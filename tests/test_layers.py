"""Imports run one way, those inside functions included."""

import ast
import graphlib
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "src" / "lesionkit"
#: Lowest first. Every other module is one of the operations, or serves them.
UPPER_LAYERS = ["finding", "learn", "cohort", "bench", "cli"]


def import_graph():
    files = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in PACKAGE.rglob("*.py")
    }

    def imported(node):
        if isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            return [n if n in files or n == "lesionkit._cpu" else node.module for n in names]
        return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []

    return {
        name: {m for node in ast.walk(ast.parse(path.read_text())) for m in imported(node)}
        & {*files}
        for name, path in files.items()
    }


def test_no_modules_import_each_other():
    graph = import_graph()
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph) > 100


def test_no_layer_imports_a_higher_one():
    def height(module):
        part = f"{module}.".split(".")[1]
        return UPPER_LAYERS.index(part) if part in UPPER_LAYERS else -1

    upwards = [
        (name, other)
        for name, others in import_graph().items()
        for other in others
        if height(other) > height(name) and name not in ("lesionkit", "lesionkit.__main__")
    ]
    assert upwards == []
