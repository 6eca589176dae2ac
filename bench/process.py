"""Runs one command and measures what it cost."""

import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


class BenchError(Exception):
    """A benchmark could not be measured. The message is for the user."""


@dataclass(frozen=True)
class Finished:
    """A process that has ended."""

    command: Command
    status: int
    messages: str
    """Its standard error."""
    wall_seconds: float
    cpu_seconds: float
    """User and system time, with that of the children it waited for."""
    peak_bytes: int
    """Of the largest single process. Never below this script's own, which exec carries over."""

    def error(self, what: str) -> BenchError:
        lines = [f"{what}: {shlex.join(map(str, self.command))}", *self.messages.splitlines()[-10:]]
        return BenchError("\n    ".join(lines))

    def expect(self, status: int) -> None:
        if self.status < 0:
            raise self.error(f"killed by signal {-self.status}")
        if self.status != status:
            raise self.error(f"exit status {self.status}, not {status}")


def measure(command: Command, timeout: float) -> Finished:
    """Runs `command` with its output discarded, and kills it after `timeout` seconds."""
    # A file, because draining a pipe would take CPU time from the process being measured.
    with tempfile.TemporaryFile() as log:
        started = time.monotonic()
        try:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
        alarm = threading.Timer(timeout, os.killpg, (child.pid, signal.SIGKILL))
        alarm.start()
        try:
            # Unreaped, the child keeps its id, so no kill here can reach another process.
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
            wall_seconds = time.monotonic() - started
        finally:
            alarm.cancel()
            alarm.join()
            os.killpg(child.pid, signal.SIGKILL)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        finished = Finished(
            command,
            child.returncode,
            log.read().decode(errors="replace"),
            wall_seconds,
            usage.ru_utime + usage.ru_stime,
            usage.ru_maxrss * 1024,
        )
    if wall_seconds >= timeout:
        raise finished.error(f"not finished in {timeout:g} s (--timeout allows more)")
    return finished
