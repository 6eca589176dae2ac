"""Runs a command on a Ray cluster that changes.

usage: nodes.py lose|grow TESTS_FILE COMMAND...

`lose` kills one of two nodes while it has a job. `grow` starts with no CPU, adds a node whenever a task waits, as
the autoscaler would, and then kills an engine.
"""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def family(pid):
    """A process and all its descendants."""
    try:
        tasks = list(Path(f"/proc/{pid}/task").iterdir())
        children = [int(it) for task in tasks for it in (task / "children").read_text().split()]
    except OSError:
        return []
    return [pid, *(member for child in children for member in family(child))]


def is_job(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[1:2] == [b"work"]
    except OSError:
        return False


def add_node(cluster, node):
    return cluster.add_node(**node).all_processes["raylet"][0].process.pid


def grow(cluster, node, run):
    from ray.autoscaler.v2.sdk import get_cluster_status

    pids = []
    while len(pids) < 2 and run.poll() is None:
        status = get_cluster_status(cluster.address)
        used = sum(it.used for it in status.cluster_resource_usage if it.resource_name == "CPU")
        if status.resource_demands.ray_task_actor_demand and used == len(pids):
            pids.append(add_node(cluster, node))
            print(f"added node {len(pids)}", flush=True)
        time.sleep(0.1)
    return pids[0]


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this needs a network of its own"
    mode, tests, *command = sys.argv[1:]
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home:
        # Without this file, Ray asks the network which cloud it is in.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        os.environ.update(
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
            RAY_worker_niceness="0",
            RAY_health_check_period_ms="1000",
            RAY_AUTH_MODE="token",
            RAY_AUTH_TOKEN=secrets.token_hex(),
        )
        environment = dict(os.environ)
        os.environ.update(HOME=home, RAY_TMPDIR=home, RAY_USAGE_STATS_ENABLED="0")
        from ray.cluster_utils import Cluster

        node = {
            "num_cpus": 1,
            "num_gpus": 0,
            "resources": {"TPU": 0},
            "object_store_memory": 256 << 20,
            "include_dashboard": False,
        }
        head = {**node, "num_cpus": int(mode == "lose")}
        cluster = Cluster(initialize_head=True, head_node_args=head)
        victim = add_node(cluster, node) if mode == "lose" else None
        run = subprocess.Popen([*command, "--cluster", cluster.address], env=environment)
        if mode == "grow":
            victim = grow(cluster, node, run)
        while run.poll() is None:
            members = family(victim)
            jobs = [it for it in members if is_job(it)]
            if Path(tests).exists() and Path(tests).stat().st_size and jobs:
                doomed = members if mode == "lose" else jobs
                subprocess.run(["kill", f"-{signal.SIGKILL}", *map(str, doomed)], check=False)
                print("killed a node" if mode == "lose" else "killed an engine", flush=True)
                break
            time.sleep(0.01)
        status = run.wait()
        cluster.shutdown()
    return status


sys.exit(main())
