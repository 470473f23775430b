"""A new plugin goes from an empty folder to a package that someone else installs."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import subbench

ROOT = Path(__file__).parents[2]
KINDS = ("axis", "model", "metric", "dataset")


def shell(script, folder, environment):
    """Run the script as a user would who has activated `environment`."""
    git = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    variables = os.environ | git | {"PATH": f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": ""}
    process = subprocess.run(["bash", "-euc", script], cwd=folder, env=variables, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def make_environment(folder):
    """Make an environment that takes its libraries from ours, so that it needs no download."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/python*/site-packages")
    (site / "ours.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
    for tool in "pip", "pytest", "subbench":
        settings = "PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0 "  # To pip, 0 turns isolation off.
        (path := folder / "bin" / tool).write_text(f'#!/bin/sh\n{settings}exec {folder}/bin/python -m {tool} "$@"\n')
        path.chmod(0o755)
    return folder


def try_scaffolds(folder, environment):
    for kind in KINDS:
        shell(f"subbench plugin new my-{kind} --kind {kind}", folder, environment)
    shell("pip install -q ./subbench-my-*", folder, environment)
    listed = json.loads(shell("subbench list --format json", folder, environment))
    for kind in KINDS:
        assert (kind, f"my_{kind}", f"subbench-my-{kind}") in [(r["kind"], r["name"], r["plugin"]) for r in listed]
        package = folder / f"subbench-my-{kind}"
        assert "2 passed" in shell("pytest -q", package, environment)
        assert "failed" not in shell(f"subbench plugin check my-{kind}", package, environment)
        (study,) = re.findall("^subbench run .*", (package / "README.md").read_text(), re.M)
        assert f"my_{kind}" in shell(study, folder, environment)


@pytest.mark.integration
def test_each_scaffold_installs_passes_and_runs_with_no_edit(tmp_path):
    try_scaffolds(tmp_path, make_environment(tmp_path / "env"))


@pytest.mark.integration
def test_the_tutorial_runs_up_to_the_upload(tmp_path):
    environment, folder = make_environment(tmp_path / "env"), tmp_path / "work"
    folder.mkdir()
    tutorial = (ROOT / "docs" / "tutorial.md").read_text().partition("## Upload")[0]
    script = ""
    for language, file, code in re.findall(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', tutorial, re.M | re.S):
        if file:
            script += f"cat > {file} <<'END'\n{code}END\n"
        elif language == "sh":
            script += code
    printed = shell(script.replace("python -m build", "python -m build --no-isolation"), folder, environment)
    assert "2 passed" in printed
    assert printed.count("f1 of baseline on lists.jsonl, tested on each commas") == 2
    assert len(list(folder.glob("subbench-commas/dist/*.whl"))) == 1


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("../up", "axis", "can't be named"),
        ("a", "thing", "--kind can't be"),
        ("f1", "metric", "taken"),
        ("mine", "axis", "there already"),
    ],
)
def test_it_never_overwrites_and_refuses_what_could_not_work(tmp_path, name, kind, message):
    (tmp_path / "subbench-mine").mkdir()
    with pytest.raises(subbench.SubbenchError, match=message):
        subbench.new_plugin(name, kind, tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == ["subbench-mine"]


@pytest.mark.slow
def test_subbench_installs_from_a_wheel_and_from_git_into_a_new_environment(tmp_path):
    venv.create(environment := tmp_path / "env", with_pip=True, symlinks=True)
    subprocess.run([sys.executable, "-m", "build", "-o", tmp_path / "dist", ROOT], check=True, capture_output=True)
    torch = re.search("(?m)^torch==.*", (ROOT / "requirements-dev.lock").read_text())[0]
    shell(f"pip install -q --no-compile {torch} pytest dist/*.whl", tmp_path, environment)
    assert "gap" in shell("subbench run --suite demo --out wheel", tmp_path, environment)
    try_scaffolds(tmp_path, environment)
    shell(f"pip uninstall -qy subbench; pip install -q git+{ROOT.as_uri()}", tmp_path, environment)
    assert "gap" in shell("subbench run --suite demo --out git", tmp_path, environment)
