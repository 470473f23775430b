"""What may import what."""

import ast
import tomllib
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import subbench
from subbench import testing, training

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "subbench"
MAY_IMPORT = {
    "core": set(),
    "hookspecs": {"core"},
    "registry": {"core", "hookspecs"},
    "data": {"core"},
    "store": {"core", "registry", "data"},
    "study": {"core", "registry", "data", "store"},
    "execution": {"core", "registry", "data", "store", "study"},
    "analysis": {"core", "store"},
    "discovery": {"core", "registry", "store", "study", "analysis"},
    "reporting": {"core", "store", "study", "execution", "analysis", "discovery"},
    "training": {"core", "execution"},
    "builtin": {"core", "hookspecs", "data", "execution", "training"},
    "testing": {"core", "registry", "data", "study", "execution", "training", "builtin"},
    "api": {
        "core",
        "registry",
        "data",
        "store",
        "study",
        "execution",
        "analysis",
        "discovery",
        "reporting",
        "training",
        "testing",
    },
    "cli": {"core", "registry", "study", "reporting", "api"},
}


def imports(folder):
    """Each as (file, dotted name), wherever in the file it stands."""
    for file in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((file, module + alias.name) for alias in node.names)


def module_name(file, source):
    return ".".join(file.relative_to(source.parent).with_suffix("").parts).removesuffix(".__init__")


@cache
def import_graph(source):
    """For each module of the package, the others that it imports, inside functions too."""
    graph = {module_name(file, source): set() for file in source.rglob("*.py")}
    for file, name in imports(source):
        module = name if name in graph else name.rpartition(".")[0]
        if module in graph:
            graph[module_name(file, source)].add(module)
    return graph


def layer_of(module):
    return [*module.split("."), "subbench"][1]


def test_every_folder_is_a_layer():
    assert {layer_of(module) for module in import_graph(SOURCE)} == {*MAY_IMPORT, "subbench", "__main__"}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    graph = {module: used for module, used in import_graph(SOURCE).items() if layer_of(module) == layer}
    allowed = MAY_IMPORT[layer] | {layer}
    assert [(module, other) for module in graph for other in graph[module] if layer_of(other) not in allowed] == []


def test_there_is_no_circle_of_imports():
    TopologicalSorter(MAY_IMPORT).prepare()
    assert len(list(TopologicalSorter(import_graph(SOURCE)).static_order())) == len(import_graph(SOURCE))


def test_a_circle_would_be_found(tmp_path):
    (package := tmp_path / "package").mkdir()
    (package / "first.py").write_text("from package import second")
    (package / "second.py").write_text("def later():\n    from package.first import something")
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(package)).prepare()


def test_of_analysis_and_reporting_only_the_loader_opens_a_store():
    stores = {"subbench.store.store", "subbench.store.store_set"}
    users = {module for module, used in import_graph(SOURCE).items() if used & stores}
    assert {module for module in users if layer_of(module) in ("analysis", "reporting")} == {"subbench.analysis.load"}


def test_only_the_trainer_imports_torch():
    heavy = {"torch", "transformers", "accelerate"}
    users = {file for file, name in imports(SOURCE) if name.split(".")[0] in heavy}
    assert {file.relative_to(SOURCE).parts[0] for file in users} == {"training"}


def test_the_core_needs_no_cluster_engine():
    assert not {name.split(".")[0] for _, name in imports(ROOT / "subbench")} & {"ray", "submitit"}
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert not [need for need in needs if need.startswith(("ray", "submitit"))]


def test_our_plugins_use_only_the_public_api():
    public = {f"{module.__name__}.{name}" for module in (subbench, testing, training) for name in module.__all__}
    used = {name for _, name in imports(ROOT / "plugins") if name.startswith("subbench.")}
    assert used
    assert used - {"subbench.testing", "subbench.training"} <= public
