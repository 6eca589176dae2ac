"""Installs Anabranch in both ways, and uses each as a new user who has no checkout and no cache.

It takes the last commit, and some minutes. Run by root, it uses Anabranch as the user `nobody`.
Exit status: 0 if everything works, 2 if not.
"""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import suite
from process import BenchError, Command

NOBODY = 65534
EXAMPLES = {
    "url_decode.c": ("", "bug[out-of-bounds]"),
    "scripts/duration.py": (
        "--function parse_duration --param str:3 --allow ValueError",
        "KeyError",
    ),
    "scripts/version.lua": ("--function is_recent --param str:3", "bug[exception]"),
}


def must(command: Command, folder: Path = suite.ROOT) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")


@dataclass(frozen=True)
class User:
    home: Path
    programs: Path

    def start(self, line: str) -> subprocess.Popen[str]:
        """The checkout is hidden, and so is the home of the user who has built it."""
        as_nobody = f"setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups".split()
        # A user namespace would leave root no other user to become.
        hide = [
            "unshare",
            "--mount",
            *([] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]),
        ]
        mounts = "".join(
            f"mount -t tmpfs none '{folder}' && " for folder in (suite.ROOT, Path.home())
        )
        become = as_nobody if os.geteuid() == 0 else ["setpriv", "--ambient-caps=-all"]
        return subprocess.Popen(
            [*hide, "sh", "-c", f'{mounts}exec "$@"', "sh", *become, "anabranch", *line.split()],
            cwd=self.home,
            env={"HOME": str(self.home), "PATH": f"{self.programs}:/usr/bin:/bin"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )


def expect(run: subprocess.Popen[str], status: int, text: str) -> None:
    output = run.communicate()[0]
    if run.returncode != status or text not in output:
        raise BenchError(f"no `{text}` and status {status}, but {run.returncode}:\n{output}")


def first_runs(user: User) -> None:
    """The first is killed while it builds the C library, and the next two start at once."""
    victim = user.start("run url_decode.c")
    while not any(user.home.glob(".cache/anabranch/musl/draft-*/*")):
        if victim.poll() is not None:
            raise BenchError(f"the first run built no C library:\n{victim.communicate()[0]}")
        time.sleep(0.1)
    time.sleep(3)
    os.killpg(victim.pid, signal.SIGKILL)
    victim.communicate()
    for run in [user.start("run url_decode.c") for _ in range(2)]:
        expect(run, 1, "bug[out-of-bounds]")


def use(user: User, way: str) -> None:
    expect(user.start("doctor"), 0, "in place")
    for number, (file, (options, bug)) in enumerate(EXAMPLES.items()):
        expect(user.start(f"run {file} {options} -o {way}-{number}"), 1, bug)
        expect(user.start(f"replay {way}-{number}"), 0, "repeated natively")
        expect(user.start(f"report {way}-{number}"), 0, "report.html")
        print(f"{way}: {file} has its bug, and its tests repeat", flush=True)


def main(argv: list[str]) -> int:
    suite.parser("install", __doc__).parse_args(argv)
    with tempfile.TemporaryDirectory() as name:
        scratch, home = Path(name), Path(name, "home")
        scratch.chmod(0o755)
        shutil.copytree(suite.ROOT / "examples", home)
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)

        must([suite.ROOT / "x", "deb"])
        package = next((suite.TARGET / "debian").glob("*.deb"))
        must(["apt-get", "install", "--simulate", package])
        must(["dpkg-deb", "--extract", package, scratch / "deb"])
        user = User(home, scratch / "deb/usr/bin")
        first_runs(user)
        print("A killed first run, and two at once, leave the cache usable", flush=True)
        use(user, "deb")

        must(["git", "clone", "--quiet", suite.ROOT, scratch / "clone"])
        cargo: Command = ["cargo", "install", "--locked", "--root", scratch / "cargo"]
        # In our own target folder, Cargo would take the checkout's build for that of the clone.
        cargo = [*cargo, "--target-dir", scratch / "target"]
        must([*cargo, "--git", (scratch / "clone").as_uri(), "anabranch"], scratch)
        shutil.rmtree(scratch / "clone")
        use(User(home, scratch / "cargo/bin"), "cargo")
    return 0
