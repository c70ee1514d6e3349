"""Imports point one way, and no library of tables is imported."""

import ast
import graphlib
from pathlib import Path

import csovo_numba as cs

from common import run

PACKAGE = Path(cs.__file__).parent
LAYERS = [
    "_runtime",
    "_help",
    "_records",
    "_showing",
    "_tables",
    "_targets",
    "_assigning",
    "_features",
    "_explaining",
    "_export",
    "_core",
    "_learners",
    "_reductions",
    "_probability",
    "_logs",
    "_deciding",
    "_policy",
    "_selection",
    "_reporting",
]
COMMAND = ["_precompiling", "__main__"]  # above the public modules, through which it works
TOP = ["costs", "decisions", "extend", "metrics", "sampling", "kernels", "theory", "_contract", "_loading"]


def parts_of(path):
    return path.relative_to(PACKAGE).with_suffix("").parts


MODULES = {parts_of(path): path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py"}


def imports_of(module):
    """The package's modules that this one imports, at its top or inside a function."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("csovo_numba") for alias in node.names), module
        if not isinstance(node, ast.ImportFrom):
            continue
        if node.level == 0:
            assert not node.module.startswith("csovo_numba"), module
            continue
        source = (*module[: -node.level], *(node.module.split(".") if node.module else ()))
        names = [alias.name for alias in node.names]
        assert source or all((name,) in MODULES or name == "__version__" for name in names), module
        found |= {source, (*source, "__init__"), *((*source, name) for name in names)}
    return found & MODULES.keys()


def height(module):
    if module[0] in COMMAND:
        return len(LAYERS) + 1
    return len(LAYERS) if module[0] in TOP else LAYERS.index(module[0])


def test_every_module_has_its_layer():
    assert {module[0] for module in MODULES} == {*LAYERS, *TOP, *COMMAND}


def test_no_module_imports_from_a_higher_layer():
    imports = [(module, other) for module in MODULES for other in imports_of(module)]
    assert len(imports) > len(MODULES)
    assert [(module, other) for module, other in imports if height(other) > height(module)] == []


def test_no_modules_import_each_other():
    order = graphlib.TopologicalSorter({module: imports_of(module) for module in MODULES}).static_order()
    assert set(order) == MODULES.keys()  # a cycle raises an error that lists its modules


def test_a_raw_table_needs_no_other_library(tmp_path):
    code = """
        import sys
        import csovo_numba as cs

        X = [{"size": n, "colour": "red" if n % 3 else "blue"} for n in range(30)]
        cs.CSOVO().fit(X, [n % 2 for n in range(30)]).save(sys.argv[1])
        cs.load(sys.argv[1]).predict(X[0])
        print(sorted({"pandas", "polars", "pyarrow", "sklearn"} & sys.modules.keys()))
    """
    assert run(code, tmp_path / "model") == "[]"
