"""Each Ray runs in a network namespace of the test's own, where it can reach nothing else."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import psutil
import pytest
from clusters import NEW_PROCESSES, OFFLINE, Lab, install_elsewhere, logged, rows_of, script, until

import subbench

RAY = [sys.executable, "-m", "ray.scripts.scripts"]
QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "disabled"}


def needs_namespaces(test):
    return pytest.mark.slow(pytest.mark.skipif(os.geteuid() != 0, reason="making namespaces needs root")(test))


def test_it_is_listed_without_importing_ray():
    listing = "import subbench, sys; print([r['name'] for r in subbench.installed().rows], 'ray' in sys.modules)"
    printed = subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True).stdout
    assert "'ray'" in printed
    assert printed.endswith("False\n")


def test_its_options_are_checked_before_ray_starts():
    with pytest.raises(subbench.SubbenchError, match="gpus can't be"):
        subbench.run(suite="demo", executor="ray:gpus=-1")


def test_an_address_where_nothing_listens_is_refused_at_once(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        driver = Lab(tmp_path).start(
            "--model", "slow", "--executor", f"ray:address=127.0.0.1:{closed.getsockname()[1]}"
        )
        assert "Can't use Ray at 127.0.0.1" in driver.communicate(timeout=60)[1]


@needs_namespaces
def test_a_local_ray_gives_the_rows_of_one_worker_with_little_overhead(tmp_path):
    lab = Lab(tmp_path, OFFLINE)
    models = lab.real_models()
    assert lab.rows(*models, "--executor", "ray") == lab.rows(*models, "--out", "one")
    seconds, megabytes = lab.overhead("--executor", "ray", "--out", "trivial")
    assert seconds < 0.05
    assert megabytes < 30


@needs_namespaces
def test_a_local_ray_listens_only_on_loopback_and_ctrl_c_leaves_nothing(tmp_path):
    # With a second address to choose from, as on any real machine.
    prefix = [
        *OFFLINE,
        *script(
            "ip link add one type veth peer name two",
            "ip addr add 10.0.0.1/24 dev one",
            "ip link set one up",
            "ip link set two up",
            "ip route add default dev one",
            'exec "$@"',
        ),
        "-",
    ]
    with Lab(tmp_path, prefix).start("--model", f"slow:seconds=60,log={tmp_path}/log", "--executor", "ray") as driver:
        until(lambda: logged(tmp_path / "log"))
        family = psutil.Process(driver.pid).children(recursive=True)
        sockets = subprocess.check_output(["nsenter", "-t", str(driver.pid), "-n", "ss", "-ltnH"], text=True)
        driver.send_signal(signal.SIGINT)
        assert driver.wait(60) == 130
    addresses = {line.split()[3].rpartition(":")[0] for line in sockets.splitlines()}
    assert addresses
    assert addresses <= {"127.0.0.1", "[::ffff:127.0.0.1]", "[::1]"}
    until(lambda: not any(child.is_running() and child.status() != "zombie" for child in family), 30)


@pytest.fixture
def cluster(tmp_path):
    """Start a head, and a second node that sees neither the driver's folder nor the head's."""
    names = [f"subbench-{os.getpid()}-{side}" for side in "ab"]
    with ExitStack() as undo:
        sessions = undo.enter_context(TemporaryDirectory(prefix="ray-", ignore_cleanup_errors=True))  # A short path.
        for name in names:
            subprocess.run(["ip", "netns", "add", name], check=True)
            undo.callback(subprocess.run, ["ip", "netns", "delete", name])
        link = ["ip", "link", "add", "wire", "netns", names[0], "type", "veth", "peer", "wire", "netns", names[1]]
        subprocess.run(link, check=True)
        for number, name in enumerate(names, 1):
            for command in f"addr add 10.0.0.{number}/24 dev wire", "link set wire up", "link set lo up":
                subprocess.run(["ip", "-n", name, *command.split()], check=True)
        lab = Lab(tmp_path / "driver", ["ip", "netns", "exec", names[0]], RAY_TMPDIR=sessions, **QUIET)

        def node(number, *steps, flags, **environment):
            start = [*RAY, "start", "--block", "--num-cpus=1", f"--node-ip-address=10.0.0.{number}", *flags]
            process = subprocess.Popen(
                [
                    "ip",
                    "netns",
                    "exec",
                    names[number - 1],
                    *NEW_PROCESSES,
                    *script(f"hostname node{number}", *steps, [*start, "--object-store-memory=100000000"]),
                ],
                env=lab.environment | {"PYTHONUNBUFFERED": "1"} | environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            undo.enter_context(process)
            undo.callback(process.kill)
            printed = ""
            for line in process.stdout:
                if "--block" in line:  # Ray's last words once it is up.
                    return process
                printed += line
            pytest.fail(printed)

        hidden = [["mount", "-t", "tmpfs", "none", folder] for folder in (lab.folder, sessions)]
        node(1, flags=["--head", "--include-dashboard=false"], PYTHONPATH=install_elsewhere(tmp_path / "site", "1.0"))
        yield SimpleNamespace(
            lab=lab,
            executor=("--executor", "ray:address=10.0.0.1:6379"),
            join=lambda **environment: node(2, *hidden, flags=["--address=10.0.0.1:6379"], **environment),
        )


@needs_namespaces
def test_a_study_survives_the_loss_of_a_node_that_shares_no_disk(cluster, tmp_path):
    lab = cluster.lab
    second_node = cluster.join()
    log = tmp_path / "log"
    models = (*lab.real_models(), "--seeds", "4")
    with lab.start(*models, "--model", f"slow:seconds=3,log={log}", *cluster.executor) as driver:
        until(lambda: [host for _, host, _ in logged(log)].count("node2") == 2, 200)
        second_node.kill()
        rows = rows_of(driver)
    cells = [cell for cell, _, _ in logged(log)]
    assert len(cells) == len(set(cells)) + 1 == 9
    assert rows == lab.rows(*models, "--model", "slow", "--out", "calm")


@needs_namespaces
def test_a_node_with_another_version_of_a_plugin_is_named_before_any_training(cluster, tmp_path):
    cluster.join(PYTHONPATH=install_elsewhere(tmp_path / "other", "2.0"))
    driver = cluster.lab.start(
        "--model", f"far:log={tmp_path}/log", *cluster.executor, PYTHONPATH=str(tmp_path / "site")
    )
    assert "A worker on node2 has version 2.0 of 'far'" in driver.communicate(timeout=120)[1]
    assert not logged(tmp_path / "log")
