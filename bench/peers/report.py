"""The sweep's results as a table and as plots."""

from math import inf, isfinite
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from entrants import OURS, PEERS

Result = dict[str, Any]
MARKER = "<!-- Written by bench/peers/run from here on. -->"
PLOTTED = ("digits", "satellite", "20kx100", "30kx100-20", "verbs", "words-50kx100k-l1")
COLOURS = ("#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")  # Okabe and Ito's


def best_seconds(result: Result, entrant: str) -> float:
    """Its best time to the target. Our own solvers must also say that they have converged."""
    fits = result["fits"].get(entrant, [])
    good = [fit for fit in fits if fit["reached"] and fit.get("status", "converged") == "converged"]
    return min((fit["seconds"] for fit in good), default=inf)


def fastest(result: Result, entrants: Any) -> tuple[float, str]:
    return min((best_seconds(result, entrant), entrant) for entrant in entrants)


def fault(result: Result) -> str:
    """Why the problem has no ratio, if it has none."""
    ours = result["fits"]["softlogit"][0]
    if ours["status"] != "converged":
        return str(ours["status"])
    lowest = min(fit["objective"] for fits in result["fits"].values() for fit in fits)
    if lowest < result["optimum"] * (1 - 1e-9):
        return "a peer went below our optimum"
    return "" if ours["reached"] else "missed the optimum"


def ratio(result: Result) -> float:
    """A lower bound where no peer arrived in time."""
    return float(
        min(fastest(result, PEERS)[0], result["limit"]) / best_seconds(result, "softlogit")
    )


def lag(result: Result) -> float:
    """The time of `auto` over that of the best of our solvers."""
    solvers = [name for name in OURS if name != "softlogit/tight"]
    return best_seconds(result, "softlogit") / fastest(result, solvers)[0]


def cells(result: Result) -> list[str]:
    rows, cols, classes = result["shape"]
    shape = f"{rows:,} x {cols:,}, {classes}" + (", sparse" if result["entries"] else "")
    kind = {0: "L2", 1: "L1"}.get(result["l1_ratio"], "mixed")
    start = [result["name"], shape, f"{kind}, {result['C']:g}" if isfinite(result["C"]) else "none"]
    if fault(result):
        return [*start, fault(result), "", "", ""]
    seconds, peer = fastest(result, PEERS)
    ours = f"{1000 * best_seconds(result, 'softlogit'):.3g}"
    if seconds > result["limit"]:
        return [
            *start,
            ours,
            "none in time",
            f"> {1000 * result['limit']:.0f}",
            f"> {ratio(result):.0f}",
        ]
    return [*start, ours, peer, f"{float(f'{1000 * seconds:.3g}'):g}", f"{ratio(result):.1f}"]


def line_of(result: Result) -> str:
    line = "{:24}{:32}{:12}{:>8} ms  {:26}{:>8} ms {:>7}".format(*cells(result))
    if not fault(result) and lag(result) > 1.2:
        line += f"   {lag(result):.2f} times {fastest(result, OURS)[1]}"
    return line


def draw_convergence(results: list[Result], path: Path) -> None:
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(2, 3, figsize=(12, 7.2), sharey=True, layout="constrained")
    for panel, result in zip(panels.flat, results, strict=True):

        def gaps(objectives: Any, optimum: float = result["optimum"]) -> list[float]:
            return [max(value / optimum - 1, 1e-12) for value in objectives]

        # The history leaves out the Python call, so the whole difference is added to each point.
        seconds, objectives = result["fits"]["softlogit"][0]["history"]
        total = best_seconds(result, "softlogit")
        scale = min(1, total / seconds[-1])
        seconds = [total - scale * (seconds[-1] - s) for s in seconds]
        panel.loglog(seconds, gaps(objectives), color="#0072B2", linewidth=2.5, label="softlogit")
        peers = [peer for peer in PEERS if result["fits"].get(peer)]
        peers.sort(
            key=lambda p: (best_seconds(result, p), min(f["objective"] for f in result["fits"][p]))
        )
        for peer, colour in zip(peers[:4], COLOURS, strict=False):
            best = {f["tol"]: f for f in sorted(result["fits"][peer], key=lambda f: -f["seconds"])}
            fits = [best[tol] for tol in sorted(best, reverse=True)]
            points = [fit["seconds"] for fit in fits], gaps(fit["objective"] for fit in fits)
            panel.loglog(*points, "o-", markersize=4, color=colour, label=peer)
        panel.axhline(1e-6, color="grey", linestyle=":")
        panel.set(title=result["name"], ylim=(1e-9, 10))
        panel.tick_params(axis="x", which="minor", labelbottom=False)
        panel.legend(fontsize=7, loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=2)
    figure.supxlabel("Seconds")
    figure.supylabel("Relative gap to the optimal objective")
    figure.savefig(path, dpi=100)


def write_docs(results: list[Result], docs: Path) -> None:
    timed = [result for result in results if not fault(result)]
    ratios = sorted(map(ratio, timed))
    worst_lag = max(timed, key=lag)
    head = ["Problem", "Rows x columns, classes", "Penalty, C", "softlogit, ms", "Fastest peer"]
    table = [[*head, "Its time, ms", "Ratio"], ["---"] * 3 + ["--:", "---", "--:", "--:"]]
    text = [
        f"Over the {len(timed)} problems with a ratio, the geometric mean is at least "
        f"**{geometric_mean(ratios):.1f}** and the lowest is **{ratios[0]:.1f}**; "
        f"{sum(r < 2 for r in ratios)} are below 2.\n"
        f"`auto` takes at most {lag(worst_lag):.2f} times as long as the best of softlogit's own "
        f"solvers ({worst_lag['name']}).\n",
        "![Convergence](images/benchmark.png)\n",
        *(f"| {' | '.join(row)} |" for row in [*table, *map(cells, results)]),
    ]
    page = docs / "benchmark.md"
    page.write_text(page.read_text().partition(MARKER)[0] + "\n".join([MARKER, "", *text, ""]))
    plotted = [result for result in results if result["name"] in PLOTTED]
    draw_convergence(plotted, docs / "images/benchmark.png")
