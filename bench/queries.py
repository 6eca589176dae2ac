"""Records the hard queries of real programs, and gives the same ones to Z3 and Bitwuzla.

A query is hard if it needed a search. Our time is that which it took in its run, over all its tries.
A peer's time leaves out its start and its reading of the file. A query without an answer counts as
the whole limit. Exit status: 0 if no answers differ, 1 if some do, 2 if nothing was measured.
"""

import argparse
import json
import random
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import engines
import suite
from cases import TOOLS, WORKLOADS
from process import BenchError, Command
from report import table

ARITHMETIC = suite.ROOT / "tests/programs/solver"
PEERS = ["z3", "bitwuzla"]
ASK = Path(__file__).with_name("ask_peer.py")


@dataclass
class Answer:
    verdict: str = "unknown"
    seconds: float = 0.0

    def cost(self, limit: float) -> float:
        return limit if self.verdict == "unknown" else min(self.seconds, limit)


def programs() -> dict[str, list[Command]]:
    arguments = ["--sym-args", "0", "2", "3", "--sym-stdin", "3", "--no-save"]
    tools = ["expr", "factor", "seq", "printf", "numfmt", "date", "od", "sleep"]
    return {
        "Arithmetic": [[path] for path in sorted(ARITHMETIC.glob("*.c"))],
        "Workloads": [[WORKLOADS / name] for name in ["numbers.c", "sort.c", "tables.c"]],
        "Coreutils": [[TOOLS / tool, *arguments] for tool in tools],
    }


def record(options: argparse.Namespace, program: Command) -> list[tuple[str, Answer]]:
    """A fixed sample of the distinct queries. One that the end of the run cut short is left out."""
    queries: dict[str, Answer] = {}
    with tempfile.TemporaryDirectory() as folder:
        arguments = [*program, "--mode", "exe", "--dump-queries", folder]
        engines.explore(options.engine, arguments, options.timeout)
        for path in sorted(Path(folder).iterdir()):
            script, _, comment = path.read_text().rpartition("\n; ")
            verdict, _, seconds, _ = comment.split()
            answer = queries.setdefault(script, Answer())
            if answer.verdict == "unknown":
                answer.verdict, answer.seconds = verdict, answer.seconds + float(seconds)
    whole = [
        it for it in queries.items() if it[1].verdict != "unknown" or it[1].seconds > options.limit
    ]
    # Bitwuzla's build on PyPI has no 80-bit floats.
    whole = [it for it in whole if " 15 64)" not in it[0]]
    return random.Random(0).sample(whole, min(len(whole), options.sample))


def ask(options: argparse.Namespace, peer: str, script: str) -> Answer:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "query.smt2").write_text(script)
        command = [options.python, ASK, peer, "query.smt2", str(options.limit)]
        done = suite.run(command, Path(folder), 2 * options.limit + 2)
    if done.status != 0 and not done.timed_out:
        raise BenchError(f"{peer} failed; run `pip install z3-solver bitwuzla`:\n{done.stderr}")
    return Answer(*json.loads(done.stdout)) if done.status == 0 else Answer()


def main(argv: list[str]) -> int:
    parser = suite.parser("queries", __doc__)
    parser.set_defaults(timeout=5)
    add = parser.add_argument
    add("--python", default=sys.executable, help="one with z3-solver and bitwuzla from PyPI")
    add("--limit", type=suite.positive, default=2, metavar="SECONDS", help="for one query")
    add("--sample", type=suite.positive, default=10, metavar="N", help="queries of each program")
    options = parser.parse_args(argv)

    def answers(query: tuple[str, Answer]) -> list[Answer]:
        return [query[1], *(ask(options, peer, query[0]) for peer in PEERS)]

    sets = {}
    for name, group in programs().items():
        recorded = suite.each(lambda program: record(options, program), group, options.jobs)
        queries = [query for sample in recorded for query in sample]
        suite.say(f"{name}: {len(queries)} queries")
        sets[name] = list(suite.each(answers, queries, options.jobs))
    sets["All"] = [query for queries in sets.values() for query in queries]

    def cell(column: list[Answer]) -> str:
        late = sum(it.cost(options.limit) == options.limit for it in column)
        return f"{sum(it.cost(options.limit) for it in column):.2f} ({late})"

    rows = [
        [name, str(len(queries)), *(cell([it[at] for it in queries]) for at in range(3))]
        for name, queries in sets.items()
    ]
    title = f"Seconds, and the queries without an answer in {options.limit} s"
    print(table(title, ["Programs", "Queries", "Ours", "Z3", "Bitwuzla"], rows))
    differing = sum({"sat", "unsat"} <= {it.verdict for it in query} for query in sets["All"])
    print(f"The answers differ on {differing} queries.")
    return 1 if differing else 0
