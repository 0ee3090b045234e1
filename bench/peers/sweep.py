"""Times softlogit, with its defaults, and its peers to within 1e-6 of the optimal objective."""

import argparse
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import scipy.sparse as sp
from entrants import IN_SECOND_ENVIRONMENT, OURS, PEERS
from problems import PROBLEMS
from report import Result, best_seconds, fastest, line_of, write_docs

ROOT = Path(__file__).resolve().parents[2]
OWN_SOLVERS = [name for name in OURS if name not in ("softlogit", "softlogit/tight")]


class Worker:
    def __init__(self, python: str, *flags: str, verbose: bool) -> None:
        self.process = subprocess.Popen(
            [python, "-B", Path(__file__).with_name("worker.py"), *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if verbose else subprocess.DEVNULL,
            text=True,
            # Every OpenBLAS picks its own kernels.
            env={k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")},
        )
        self.answers()

    def answers(self) -> list[dict[str, Any]]:
        assert self.process.stdout
        return list(iter(lambda: json.loads(self.process.stdout.readline()), {}))

    def ask(self, **request: Any) -> list[dict[str, Any]]:
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return self.answers()


def prepare(name: str, folder: Path) -> Result:
    """Builds the problem's file unless it is there, and describes the problem."""
    problem, path = PROBLEMS[name], folder / f"{name}.pickle"
    if not path.exists():
        path.write_bytes(pickle.dumps((*problem.build(), problem.C, problem.l1_ratio)))
    X, y, C, l1_ratio = pickle.loads(path.read_bytes())
    return {
        "name": name,
        "task": str(path),
        "shape": [*X.shape, int(y.max()) + 1],
        "entries": X.nnz if sp.issparse(X) else None,
        "C": C,
        "l1_ratio": l1_ratio,
        "fits": {},
    }


def race(result: Result, workers: dict[str, Worker], args: argparse.Namespace) -> None:
    def run(entrant: str, limit: float, optimum: float | None, tol: float = 0) -> float:
        answers = workers[entrant].ask(
            entrant=entrant, task=result["task"], limit=limit, optimum=optimum, tol=tol
        )
        result["fits"].setdefault(entrant, []).extend(a for a in answers if "error" not in a)
        for answer in answers:
            if answer.get("error", "unsuited") != "unsuited":
                print(f"    {entrant}: {answer['error'][:150]}", file=sys.stderr)
        return best_seconds(result, entrant)

    run("softlogit/tight", 600, None)
    optimum = result["optimum"] = result["fits"]["softlogit/tight"][0]["objective"]
    ours = run("softlogit", 600, optimum)
    if result["fits"]["softlogit"][0]["status"] == "separation":
        return
    for entrant in OWN_SOLVERS if ours > 0.005 else []:
        run(entrant, ours, optimum)
    limit = result["limit"] = max(args.wait, args.patience * ours)
    for entrant in args.peers:
        limit = min(limit, 1.3 * run(entrant, limit, optimum))

    # A shared machine changes speed, so the two that set the ratio run again, turn by turn.
    seconds, peer = fastest(result, args.peers)
    for _ in range(args.rematches):
        run("softlogit", 600, optimum)
        if seconds < result["limit"]:
            tol = max(fit["tol"] for fit in result["fits"][peer] if fit["reached"])
            run(peer, result["limit"], optimum, tol)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("problems", nargs="*", help="docs/ is rewritten only if none are named")
    add("--peers", type=lambda s: s.split(","), default=list(PEERS), help=", ".join(PEERS))
    add("--wait", type=float, default=2, help="seconds for which a peer's fit may always run")
    add("--patience", type=float, default=30, help="or this many times softlogit's time")
    add("--rematches", type=int, default=2, help="of softlogit against the fastest peer")
    add("--second", default=sys.executable, help="the Python with oneDAL and liblinear-multicore")
    add("--folder", type=Path, default=ROOT / "build/peers/data", help="for data and results")
    add("--verbose", action="store_true", help="show what the peers print")
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    results = [prepare(name, args.folder) for name in args.problems or PROBLEMS]
    ours = Worker(sys.executable, verbose=args.verbose)
    first, second = (
        Worker(python, "--peers", verbose=args.verbose) for python in (sys.executable, args.second)
    )
    workers = dict.fromkeys(OURS, ours) | dict.fromkeys(PEERS, first)
    workers |= dict.fromkeys(IN_SECOND_ENVIRONMENT, second)
    for result in results:
        race(result, workers, args)
        print(line_of(result), flush=True)
        (args.folder / f"{result['name']}.json").write_text(json.dumps(result))
    if not args.problems:
        write_docs(results, ROOT / "docs")


if __name__ == "__main__":
    main()
