"""The package's layers import only downward, and light imports stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import sktopic

PACKAGE = Path(sktopic.__file__).parent
# From the bottom up. Those on one level do not import each other.
LEVELS = [
    {"_files", "_extras"},
    {"_core"},
    {"text"},
    {"embeddings", "datasets"},
    {"linking"},
    {"models"},
    {"metrics"},
    {"inspection", "storage"},
    {"plot", "tables"},
    {"_workflows"},
    {"cli"},
    {"__main__"},
]
LEVEL = {layer: level for level, layers in enumerate(LEVELS) for layer in layers}
SOURCES = [path for path in sorted(PACKAGE.rglob("*.py")) if path != PACKAGE / "__init__.py"]


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imported_names(path):
    """Each dotted name that a file imports, or reads from the top-level package, as a list of its parts."""
    package = path.relative_to(PACKAGE.parent).parts
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = [*package[: -node.level], *(node.module.split(".") if node.module else [])]
            yield from ([*module, alias.name] for alias in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "sktopic":
            yield ["sktopic", node.attr]


def test_layers_import_only_downward():
    upward = []
    for path in SOURCES:
        own = layer_of(path)
        for top, *rest in imported_names(path):
            if top == "sktopic" and rest and rest[0] != "__version__":
                other = sktopic._HOMES.get(rest[0], rest[0])
                if other != own and LEVEL[other] >= LEVEL[own]:
                    upward.append(f"{path.relative_to(PACKAGE)} imports {other}")
    assert upward == []


def test_the_core_knows_no_data_frames_or_scikit_learn():
    used = {name[0] for path in SOURCES if layer_of(path) == "_core" for name in imported_names(path)}
    assert not used & {"sklearn", "pandas", "narwhals", "polars"}


def test_nothing_private_is_imported_from_scikit_learn():
    names = [name for path in SOURCES for name in imported_names(path) if name[0] == "sklearn"]
    assert [name for name in names if any(part.startswith("_") for part in name)] == []


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("sktopic, sktopic.cli", {"numpy", "pandas", "sklearn"}),
        (
            "sktopic.embeddings, sktopic.cli.commands, sktopic._workflows.links",
            {"torch", "gensim", "matplotlib"},
        ),
    ],
)
def test_heavy_libraries_wait_until_they_are_needed(modules, unwanted):
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=PACKAGE.parent, text=True).split()
    assert not unwanted.intersection(loaded)
