"""The size and the cost of risk bounds and guaranteed sets. Run: python benchmarks/bounds.py"""

import time
import tracemalloc

import numpy as np
from scipy.special import chdtri, expit

import symbound as sb

MODELS = (sb.Model("binomial"), sb.Model("poisson"))
SEEDS = range(100, 105)


def problem(model, n, p, intercept, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    X[:, 0] = 1
    theta0 = np.array([intercept] + [0.6 / np.sqrt(p - 1)] * (p - 1))
    eta = X @ theta0
    return (
        X,
        theta0,
        rng.poisson(np.exp(eta)) if model is MODELS[1] else rng.binomial(1, expit(eta)),
    )


def risk(model, X, theta0, y):
    return sb.risk_bound(model, X, theta0)


def guaranteed(model, X, theta0, y):
    return sb.confidence_set(model, X, y)


def worst_ratio(job, model, n, p, intercept):
    try:
        found = [job(model, *problem(model, n, p, intercept, seed)) for seed in SEEDS]
    except sb.NotCertified:
        return "none"
    return f"{max(each.critical_value for each in found) / chdtri(p, 0.05) * 2:.2f}"


def tightness():
    print("| n | p | Intercept | Bound: logistic | Poisson | Guaranteed set: logistic | Poisson |")
    print("|---|---|---|---|---|---|---|")
    sizes = [(30, 2, 0.3), (100, 2, 0.3), (200, 3, 0.3), (1000, 5, 0.3), (1000, 5, -2)]
    for size in [*sizes, (5000, 5, 0.3), (10_000, 10, 0.3)]:
        cells = [worst_ratio(job, model, *size) for job in (risk, guaranteed) for model in MODELS]
        print("|", " | ".join(map(str, [*size, *cells])), "|", flush=True)


def cost():
    print("| n | p | Risk bound | Its memory beyond X | Guaranteed set with intervals |")
    print("|---|---|---|---|---|")
    for n, p in [(1000, 5), (10_000, 10), (100_000, 20), (1_000_000, 20)]:
        inputs = (MODELS[0], *problem(MODELS[0], n, p, 0.3, 0))
        start = time.perf_counter()
        risk(*inputs)
        middle = time.perf_counter()
        assert np.isfinite(guaranteed(*inputs).intervals).all()
        end = time.perf_counter()
        tracemalloc.start()
        risk(*inputs)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        cells = f"{middle - start:.2f} s | {peak / 1e6:.0f} MB | {end - middle:.2f} s"
        print(f"| {n:,} | {p} | {cells} |", flush=True)


if __name__ == "__main__":
    cost()
    print()
    tightness()
