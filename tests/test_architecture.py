"""Imports run one way, and no package uses another's private names."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULE_PATHS = sorted((ROOT / "cmsql").rglob("*.py"))


def get_module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def list_imports(path):
    """Yield each cmsql module and name that `path` imports, at any depth."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("cmsql"):
            is_package = find_spec(node.module).submodule_search_locations is not None
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if is_package and find_spec(submodule) else node.module, alias.name


@pytest.mark.parametrize("depth", [2, 3], ids=["packages", "modules"])
def test_there_is_no_import_cycle(depth):
    dependencies = defaultdict(set)
    for path in MODULE_PATHS:
        importer = tuple(get_module_name(path).split(".")[:depth])
        imported = {tuple(module.split(".")[:depth]) for module, _ in list_imports(path)}
        dependencies[importer] |= imported - {importer}
    order = list(TopologicalSorter(dependencies).static_order())
    assert order.index(("cmsql", "measures")) < order.index(("cmsql", "queries"))


@pytest.mark.parametrize("path", MODULE_PATHS, ids=get_module_name)
def test_no_private_name_is_used_outside_its_module(path):
    tree = ast.parse(path.read_text(encoding="utf-8"))
    namedtuple_methods = {"_replace"}
    attributes = [
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self"
    ]
    names = {*attributes, *(name for _, name in list_imports(path))} - namedtuple_methods
    assert [name for name in names if name.startswith("_") and not name.endswith("__")] == []
