"""How many claims are decided, and how fast, beside SymPy; and the cost of enclosures on cells.

Run from the repository: python benchmarks/proofs.py
"""

import json
import statistics
import time
from pathlib import Path

import numpy as np
import sympy as sp
from flint import arb

from symbound.errors import TimeLimitError
from symbound.proofs.cells import enclose_cells
from symbound.proofs.search import prove
from symbound.symbolic.parser import build, parse_expression, symbol
from symbound.symbolic.ranges import Range
from symbound.symbolic.syntax import read_claim
from symbound.symbolic.timelimit import time_limit

CLAIMS = Path(__file__).parents[1] / "tests" / "proofs" / "claims"
PEER_STEP, PEER_LIMIT = 6, 2


def by_symbound(case: dict) -> tuple[bool, float]:
    """A claim marked open counts as undecided at the limit, without the wait."""
    if "open" in case:
        return False, 10.0
    start = time.perf_counter()
    status = prove(case["claim"], case["where"], timeout=10).status
    assert status in ("undecided", "proved" if case["holds"] else "refuted"), case
    return status != "undecided", time.perf_counter() - start


def by_sympy(case: dict) -> tuple[bool, float]:
    """`solveset` on the negation, which must give a plain set that agrees with the label."""
    ((name, text),) = case["where"].items()
    extent, start = Range.parse(text), time.perf_counter()
    domain = sp.Interval(extent.low, extent.high, not extent.low_closed, not extent.high_closed)
    try:
        with time_limit(PEER_LIMIT, "SymPy"):
            parts = [sp.Rel(build(a), build(b), op) for a, op, b in read_claim(case["claim"])]
            failing = sp.Union(*(sp.solveset(~part, symbol(name), domain) for part in parts))
        decided = not failing.has(sp.ConditionSet) and failing.is_empty == case["holds"]
    except TimeLimitError, NotImplementedError, TypeError, ValueError:
        decided = False
    return decided, time.perf_counter() - start


def row(name: str, results: list[tuple[bool, float]]) -> None:
    decided, seconds = zip(*results, strict=True)
    slowest = max((t for done, t in results if done), default=0)
    middle = statistics.median(seconds)
    print(f"| {name} | {sum(decided)} of {len(decided)} | {middle:.3f} | {slowest:.2f} |")


def claims() -> None:
    print("| Claims | Decided | Median, s | Slowest decided, s |\n|---|---|---|---|")
    lines = []
    for path in sorted(CLAIMS.glob("*.json")):
        cases = json.loads(path.read_text())
        row(path.stem, results := list(map(by_symbound, cases)))
        lines += [pair for pair in zip(cases, results, strict=True) if len(pair[0]["where"]) == 1]
    sample = lines[::PEER_STEP]
    row("a sample in one variable", [result for _, result in sample])
    row(f"the same by SymPy's solveset, {PEER_LIMIT} s each", [by_sympy(c) for c, _ in sample])


def cells() -> None:
    print("\n| Logistic variance on 10,000 cells of [-40, 40] | Per cell, us | Widest, relative |")
    print("|---|---|---|")
    x, edges = symbol("x"), np.linspace(-40, 40, 10_001)
    variance = parse_expression("exp(x)/(1 + exp(x)) - exp(2*x)/(1 + exp(x))**2")

    def on_balls() -> np.ndarray:
        balls = (arb(a).union(b).exp() for a, b in zip(edges, edges[1:], strict=False))
        return np.array([2 * float((e / (1 + e) - (e / (1 + e)) ** 2).rad()) for e in balls])

    ways = {"enclose_cells": lambda: np.ptp(enclose_cells(variance, x, edges), axis=0)}
    for name, widths in (ways | {"Arb on each ball": on_balls}).items():
        start = time.perf_counter()
        relative = widths() * 4 * np.cosh(edges[1:] / 2) ** 2
        print(f"| {name} | {(time.perf_counter() - start) * 100:.1f} | {relative.max():.2g} |")


if __name__ == "__main__":
    claims()
    cells()
