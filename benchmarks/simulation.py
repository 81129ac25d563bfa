"""Time `simulate` beside a loop over statsmodels, and the parts that `certify` adds to a fit."""

import time

import numpy as np
import statsmodels.api as sm

import symbound as sb
from symbound.bounds.adequacy import adequacy
from symbound.bounds.approximate import bootstrap_value

PEERS = {"binomial": sm.families.Binomial(), "poisson": sm.families.Poisson()}


def problem(family, n, p):
    rng, model = np.random.default_rng(0), sb.Model(family)
    X = np.column_stack([np.ones(n), rng.standard_normal((n, p - 1))])
    theta0 = np.r_[0.3, np.full(p - 1, 0.6 / np.sqrt(p - 1))]
    return model, X, theta0, model.family.sample(rng, model.mean(X @ theta0))


def best_time(function, *arguments, **options):
    times = []
    for _ in range(2):
        start = time.perf_counter()
        function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def peer_loop(family, X, means, replicates):
    rng, sample = np.random.default_rng(0), sb.Family.named(family).sample
    for _ in range(replicates):
        sm.GLM(sample(rng, means), X, PEERS[family]).fit()


print("| Family | n x p | Replicates | simulate, s | statsmodels loop, s (scaled up) | Ratio |")
print("|---|---|---|---|---|---|")
for family, n, p, replicates in [
    ("binomial", 15, 3, 10_000),
    ("binomial", 200, 3, 10_000),
    ("poisson", 1000, 5, 10_000),
    ("binomial", 10_000, 10, 1000),
]:
    model, X, theta0, _ = problem(family, n, p)
    ours = best_time(sb.simulate, model, X, theta0, replicates, methods=())
    peer = best_time(peer_loop, family, X, model.mean(X @ theta0), 20) * replicates / 20
    print(f"| {family} | {n} x {p} | {replicates} | {ours:.2f} | {peer:.1f} | {peer / ours:.0f} |")

print("\n| Poisson, n x p | Test of the model, s | Bootstrap, s | All of certify, s |")
print("|---|---|---|---|")
for n, p in [(30, 2), (1000, 5), (10_000, 10), (200_000, 10)]:
    model, X, _, y = problem("poisson", n, p)
    fit = model.fit(X, y)
    test = best_time(adequacy, model, fit.design, fit.coef)
    bootstrap = best_time(bootstrap_value, model, fit.design)
    print(
        f"| {n} x {p} | {test:.3f} | {bootstrap:.3f} | {best_time(sb.certify, model, X, y):.2f} |"
    )
