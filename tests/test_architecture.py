"""What may import what."""

import ast
import tomllib
from pathlib import Path

import pytest

import subbench
from subbench import testing, training

ROOT = Path(__file__).parent.parent
MAY_IMPORT = {
    "core": {"hookspecs"},
    "data": {"core"},
    "study": {"core", "data"},
    "analysis": {"core", "study"},
    "reporting": {"core", "study", "analysis"},
    "training": {"core", "study"},
}


def imports(folder):
    """Each as (file, dotted name), wherever in the file it stands."""
    for file in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((file, module + alias.name) for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    used = {name.split(".")[1] for _, name in imports(ROOT / "subbench" / layer) if name.startswith("subbench.")}
    assert used - {layer, "__version__"} <= MAY_IMPORT[layer]


def test_only_the_trainer_imports_torch():
    heavy = {"torch", "transformers", "accelerate"}
    assert {file.parent.name for file, name in imports(ROOT / "subbench") if name.split(".")[0] in heavy} == {
        "training"
    }


def test_the_core_needs_no_cluster_engine():
    assert not {name.split(".")[0] for _, name in imports(ROOT / "subbench")} & {"ray", "submitit"}
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert not [need for need in needs if need.startswith(("ray", "submitit"))]


def test_our_plugins_use_only_the_public_api():
    public = {f"{module.__name__}.{name}" for module in (subbench, testing, training) for name in module.__all__}
    used = {name for _, name in imports(ROOT / "plugins") if name.startswith("subbench.")}
    assert used
    assert used - {"subbench.testing", "subbench.training"} <= public
