"""Runs Anabranch's jobs as Ray tasks. Ray schedules them, ships them and retries them.

Its arguments are the cluster's address, the engine's executable, and the slots of a private
cluster. It talks with the engine in frames on stdin and stdout, and ends when stdin does.
"""

import os
import queue
import secrets
import signal
import site
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

# The kind of a frame, a number, and the length of what follows.
HEADER = struct.Struct("<cQQ")
SET_UP, JOB, SLOTS, REPORT, KILLED, ERROR = b"S", b"J", b"N", b"R", b"K", b"E"
# How often a job is run again after its worker or its node has died.
RETRIES = 16
OBJECT_STORE = 256 << 20


def run_job(engine: bytes, set_up: bytes, request: bytes) -> "bytes | None":
    """Returns None if the engine is killed, as it is for lack of memory."""
    with open(os.memfd_create("anabranch"), "wb") as program:
        program.write(engine)
        program.flush()
        ended = subprocess.run(
            [f"/proc/self/fd/{program.fileno()}", "work", str(len(set_up))],
            input=set_up + request,
            capture_output=True,
            pass_fds=[program.fileno()],
            check=False,
        )
    if ended.returncode == -signal.SIGKILL:
        return None
    if ended.returncode != 0:
        said = ended.stderr.decode(errors="replace").strip()
        raise RuntimeError(f"the engine ended with status {ended.returncode} on a worker: {said}")
    return ended.stdout


def keep_private(home: str) -> None:
    """Ray's defaults listen on every interface, and ask the network which cloud this is."""
    # Ray asks the clouds' metadata servers unless it has this file, even with statistics off.
    Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
    os.environ.update(
        HOME=home,
        PYTHONUSERBASE=site.getuserbase(),
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        RAY_worker_niceness="0",
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(),
    )


def connect(address: str, slots: int, home: str) -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        keep_private(home)
    try:
        import ray  # type: ignore[import-not-found,unused-ignore]
    except ImportError:
        hint = "run `pip install ray`, or set ANABRANCH_RAY_PYTHON to a Python that has it"
        raise RuntimeError(f"{sys.executable} has no Ray; {hint}") from None
    private = {
        "num_cpus": slots,
        "num_gpus": 0,
        "resources": {"TPU": 0},
        "include_dashboard": False,
        "object_store_memory": OBJECT_STORE,
        "_temp_dir": home,
    }
    ray.init(address, log_to_driver=False, **(private if address == "local" else {}))
    return ray


def frames(stream: BinaryIO) -> Iterator[tuple[bytes, int, bytes]]:
    while len(header := stream.read(HEADER.size)) == HEADER.size:
        kind, number, length = HEADER.unpack(header)
        yield kind, number, stream.read(length)


def send(stream: BinaryIO, kind: bytes, number: int, body: bytes = b"") -> None:
    stream.write(HEADER.pack(kind, number, len(body)) + body)
    stream.flush()


def serve(ray: Any, engine: bytes, replies: BinaryIO) -> None:
    task = ray.remote(num_cpus=1, max_retries=RETRIES)(run_job)
    shared = [ray.put(engine)]
    deaths = (ray.exceptions.OutOfMemoryError, ray.exceptions.WorkerCrashedError)
    # Each is a request, a task that has ended, or None at the end.
    events: queue.SimpleQueue[tuple[bytes, int, Any] | None] = queue.SimpleQueue()

    def listen() -> None:
        with open(0, "rb", closefd=False) as requests:
            for frame in frames(requests):
                events.put(frame)
        events.put(None)

    threading.Thread(target=listen, daemon=True).start()
    last_count = 0.0
    while True:
        if time.monotonic() > last_count + 1:
            last_count = time.monotonic()
            send(replies, SLOTS, int(ray.cluster_resources().get("CPU", 0)))
        try:
            event = events.get(timeout=1)
        except queue.Empty:
            continue
        if event is None:
            return
        kind, number, body = event
        if kind == SET_UP:
            shared.append(ray.put(body))
        elif kind == JOB:
            report = task.remote(*shared, body).future()
            report.add_done_callback(lambda it, job=number: events.put((REPORT, job, it)))
        elif isinstance(body.exception(), deaths) or body.result() is None:
            send(replies, KILLED, number)
        else:
            send(replies, REPORT, number, body.result())


def main() -> None:
    address, engine, slots = sys.argv[1:]
    # Whatever Ray prints goes to stderr.
    with open(os.dup(1), "wb") as replies, tempfile.TemporaryDirectory(prefix="ray") as home:
        os.dup2(2, 1)
        try:
            ray = connect(address, int(slots), home)
            try:
                serve(ray, Path(engine).read_bytes(), replies)
            finally:
                ray.shutdown()
        except Exception as error:  # noqa: BLE001 (the engine tells the user)
            send(replies, ERROR, 0, str(getattr(error, "cause", error)).encode(errors="replace"))


if __name__ == "__main__":
    main()
