import os
import subprocess
import sys
from pathlib import Path

import pytest
from fakes import Parrot, Toy
from hypothesis import settings

import subbench

settings.register_profile("seeded", derandomize=True, database=None, max_examples=100, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SUBBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("SUBBENCH_DATA"):
        pytest.skip("needs the public datasets: set SUBBENCH_DATA")
    return Path(os.environ["SUBBENCH_DATA"])


@pytest.fixture
def study(tmp_path):
    """`subbench.run` on a toy dataset, with a model that needs no torch."""

    def run(**changes):
        usual = {"axis": "answer_length", "model": Parrot(), "dataset": Toy(), "sizes": [10], "seeds": 1}
        return subbench.run(**{**usual, "out": tmp_path / "store", **changes})

    return run


@pytest.fixture
def cli(tmp_path):
    """The command line, in a process and a folder of its own."""

    def run(*arguments, **environment):
        return subprocess.run(
            [sys.executable, "-m", "subbench", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a plugin, given its source, for this process and those that it starts."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(site), str(Path(__file__).with_name("support"))]))
    names = []

    def add(name, source, needs="subbench"):
        (site / f"{name}.py").write_text("import subbench\nfrom fakes import *\n" + source)
        (info := site / f"{name}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\nRequires-Dist: {needs}\n")
        (info / "entry_points.txt").write_text(f"[subbench]\n{name} = {name}\n")
        monkeypatch.syspath_prepend(site)
        names.append(name)

    yield add
    for name in names:
        sys.modules.pop(name, None)
