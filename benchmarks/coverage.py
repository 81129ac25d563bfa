"""A longer sweep than the tests make: every method at every point, against exact enumeration.

Run from the root of the checkout as `python -m benchmarks.coverage [--alpha A] [--problems N]`.
The exit status is 1 if anything fails.
"""

import argparse
from collections import defaultdict
from contextlib import suppress
from functools import partial

import symbound as sb
from tests.bounds.coverage_cases import METHODS, RISK, SETS
from tests.bounds.proof_steps import ROUNDING, risk_steps, set_steps


def risk_bounds(alpha):
    found = defaultdict(list)
    for design in RISK.values():
        for theta0 in design.thetas:
            exact = design.exact(theta0)
            for bound in design.bounds(theta0, alpha):
                miss = exact.miss(bound.critical_value, bound.radius)
                found[bound.method].append((miss, bound.critical_value / exact.quantile(alpha)))
    print("| Method | Finite bounds | Worst miss | Least multiple of the true quantile |")
    print("|---|---|---|---|")
    for method, rows in found.items():
        misses, multiples = zip(*rows, strict=True)
        print(f"| {method} | {len(rows)} | {max(misses):.4f} | {min(multiples):.2f} |", flush=True)
    return all(miss <= alpha for rows in found.values() for miss, _ in rows)


def guaranteed_sets(alpha):
    print("\n| Guaranteed set | Values of theta0 | Worst miss |\n|---|---|---|")
    worst = {name: design.set_misses(alpha, floor=1e-6).max() for name, design in SETS.items()}
    for name, miss in worst.items():
        print(f"| {name} | {len(SETS[name].thetas)} | {miss:.4f} |", flush=True)
    return max(worst.values()) <= alpha


def proof_steps(problems):
    print("\n| Route | Random problems with a bound | Largest true value / claimed bound |")
    print("|---|---|---|")
    routes = {method: partial(risk_steps, method=method) for method in METHODS} | {"set": set_steps}
    sound = True
    for name, steps in routes.items():
        shares = []
        for seed in range(problems):
            with suppress(sb.NotCertified):
                shares.append(max(steps(seed).values()))
        print(f"| {name} | {len(shares)} | {max(shares):.6f} |", flush=True)
        sound &= all(share <= 1 + ROUNDING for share in shares)
    return sound


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alpha", type=float, default=0.05)
    parser.add_argument("--problems", type=int, default=20)
    options = parser.parse_args()
    held = risk_bounds(options.alpha), guaranteed_sets(options.alpha), proof_steps(options.problems)
    raise SystemExit(not all(held))
