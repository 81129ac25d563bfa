"""Fitting time beside statsmodels, glum and scikit-learn, as a Markdown table.

    python benchmarks/fitting.py [small] [medium] [tall] [wide] [many] [--correlated]

`between` is a range of sizes between the named ones, for the logistic and gamma models, and any
other size is written as rows x columns.

The columns of X are independent and standard normal, which is the best case for the peers' L-BFGS
solvers. With --correlated, neighbours have correlation 0.8, and means and scales differ.

Every time includes the checks on the input. Each peer runs every solver that it has for the model,
at the loosest tolerance that brings the coefficients within 1e-8, with one thread and with all;
the fastest is then timed in turns with symbound. On large cases with 200 rows or more for each
column, a Newton solver that is over twice as slow as the best peer on a twentieth of the rows is
not run on them all. The floor is X @ theta and X'X.
"""

import os
import sys
import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
import statsmodels.api as sm
from glum import GeneralizedLinearRegressor, _solvers
from scipy.optimize import fmin_l_bfgs_b
from scipy.special import expit
from sklearn import linear_model
from threadpoolctl import ThreadpoolController

import symbound as sb

CASES = {"small": (200, 3), "medium": (10_000, 10), "tall": (1_000_000, 20), "wide": (100_000, 200)}
BETWEEN = [(1000, 50), (1000, 150), (5000, 100), (5000, 300), (20_000, 50), (20_000, 500)]
TOLERANCES = (1e-4, 1e-6, 1e-8, 1e-10, 1e-12)
THREADS = ThreadpoolController()
REPLICATES = 10_000

# glum 3.4 passes a printing option that SciPy 1.18 refuses. Its L-BFGS is too fast to leave out.
_solvers.fmin_l_bfgs_b = lambda *given, iprint, **options: fmin_l_bfgs_b(*given, **options)


class Softplus(sm.families.links.Link):
    """The user-written link, as statsmodels takes one."""

    def __call__(self, mean):
        return np.log(np.expm1(mean))

    def inverse(self, eta):
        return np.log1p(np.exp(eta))

    def inverse_deriv(self, eta):
        return expit(eta)

    def deriv(self, mean):
        return -1 / np.expm1(-mean)

    def deriv2(self, mean):
        return -np.exp(-mean) / np.expm1(-mean) ** 2


def statsmodels_glm(family, X, y, tol):
    return sm.GLM(y, X, family).fit(tol=tol).params


def statsmodels_discrete(kind, X, y, tol):
    return kind(y, X).fit(disp=0, tol=tol).params


def glum(family, link, solver, X, y, tol):
    options = {"alpha": 0, "fit_intercept": False, "gradient_tol": tol, "max_iter": 200}
    return (
        GeneralizedLinearRegressor(family=family, link=link, solver=solver, **options)
        .fit(X, y)
        .coef_
    )


def scikit_learn(kind, solver, X, y, tol):
    return kind(solver=solver, tol=tol, fit_intercept=False, max_iter=200).fit(X, y).coef_.ravel()


def peers(family, discrete=None, in_glum=None, in_scikit_learn=None):
    found = {"statsmodels GLM": partial(statsmodels_glm, family)}
    if discrete:
        found["statsmodels discrete"] = partial(statsmodels_discrete, discrete)
    for solver in ("irls-ls", "lbfgs") if in_glum else ():
        found[f"glum {solver}"] = partial(glum, *in_glum, solver)
    for solver in ("newton-cholesky", "lbfgs") if in_scikit_learn else ():
        found[f"scikit-learn {solver}"] = partial(scikit_learn, in_scikit_learn, solver)
    return found


def models():
    families, links = sm.families, sm.families.links
    logistic = partial(linear_model.LogisticRegression, C=np.inf)
    poisson = partial(linear_model.PoissonRegressor, alpha=0)
    gamma = partial(linear_model.GammaRegressor, alpha=0)
    own = sb.Model(sb.Family.from_cumulant("exp(v)"), sb.Link.from_mean("log(1 + exp(eta))"))
    return {
        "logistic": (
            sb.Model("binomial"),
            lambda rng, means: rng.binomial(1, means),
            peers(families.Binomial(), sm.Logit, ("binomial", "logit"), logistic),
        ),
        "Poisson": (
            sb.Model("poisson"),
            lambda rng, means: rng.poisson(means),
            peers(families.Poisson(), sm.Poisson, ("poisson", "log"), poisson),
        ),
        "gamma-log": (
            sb.Model("gamma", "log"),
            lambda rng, means: rng.gamma(3, means / 3),
            peers(families.Gamma(links.Log()), None, ("gamma", "log"), gamma),
        ),
        "cloglog": (
            sb.Model("binomial", "cloglog"),
            lambda rng, means: rng.binomial(1, means),
            peers(families.Binomial(links.CLogLog()), None, ("binomial", "cloglog")),
        ),
        "user-written": (
            own,
            lambda rng, means: rng.poisson(means),
            peers(families.Poisson(Softplus(), check_link=False)),
        ),
    }


def seconds(run, budget=0.1):
    """The least time of the runs that fit in the budget, and the last result."""
    times = []
    while sum(times) < budget:
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    return min(times), result


def side_by_side(*runs, budget=0.3):
    """The least time of each, over rounds in which they take turns with one thread and with all."""
    best, start = np.full(len(runs), np.inf), time.perf_counter()
    while time.perf_counter() - start < budget:
        for count in {1, os.cpu_count()}:
            with THREADS.limit(limits=count):
                best = np.minimum(best, [seconds(run, budget / 30)[0] for run in runs])
    return best


def exact(model, X, y):
    """Our fit, and its distance from the maximiser by a separate float64 Newton step."""
    coef = model.fit(X, y).coef
    eta = X @ coef
    step = np.linalg.solve((X.T * model.curvature(y, eta)) @ X, model.score(y, eta) @ X)
    return coef + step, np.abs(step).max()


def ranked(candidates, X, y, target, first):
    """(seconds, name, tolerance) of the peers that reach the target, fastest first."""
    found = []
    for name, fit in reversed(candidates.items()):
        for tol in (tol for tol in TOLERANCES if tol <= first.get(name, 1)):
            run = partial(fit, X, y, tol)
            took, coef = seconds(run, 1e-9)
            if found and took > max(0.1, 4 * min(found)[0]):
                break
            if np.abs(coef - target).max() <= 1e-8:
                took = min(took, *side_by_side(run, budget=0.2))
                found.append((took, name, tol))
                break
    return sorted(found)


def fastest_peer(model, candidates, X, y, target):
    if X.size <= 10**6 or len(y) < 200 * X.shape[1]:
        return ranked(candidates, X, y, target, {})[0]
    few = slice(len(y) // 20)
    trial = ranked(candidates, X[few], y[few], exact(model, X[few], y[few])[0], {})
    first = {name: tol for took, name, tol in trial if took <= 2 * trial[0][0]}
    first |= {name: first.get(name, 1e-8) for name in candidates if "lbfgs" in name}
    found = ranked({name: candidates[name] for name in first}, X, y, target, first)
    return (found or ranked(candidates, X, y, target, {}))[0]


def design(n, p, rng):
    X = rng.normal(size=(n, p))
    X[:, 0] = 1
    slopes = rng.normal(size=p - 1)
    eta = X @ np.r_[0.3, 0.6 * slopes / np.linalg.norm(slopes)]
    if "--correlated" in sys.argv:
        for j in range(2, p):
            X[:, j] = 0.8 * X[:, j - 1] + 0.6 * X[:, j]
        X[:, 1:] = X[:, 1:] * rng.uniform(0.5, 3, p - 1) + rng.uniform(0, 2, p - 1)
    return X, eta


def row(case, name, ours, error, peer, took, floor="", memory=""):
    cells = case, name, f"{ours * 1e3:.3g}", f"{error:.0e}", peer, f"{took * 1e3:.4g}"
    print("|", " | ".join([*cells, f"{took / ours:.1f}x", floor, memory]), "|", flush=True)


def single(n, p, name, model, draw, candidates):
    rng = np.random.default_rng(1)
    X, eta = design(n, p, rng)
    y = draw(rng, model.mean(eta)).astype(float)
    target, error = exact(model, X, y)
    tracemalloc.start()
    model.fit(X, y)
    memory = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    _, peer, tol = fastest_peer(model, candidates, X, y, target)
    ours, took, floor = side_by_side(
        lambda: model.fit(X, y).coef,
        partial(candidates[peer], X, y, tol),
        lambda: (X @ target, X.T @ X),
        budget=6 if X.size > 10**6 else 1,
    )
    row(f"{n:,} x {p}", name, ours, error, peer, took, f"{floor * 1e3:.3g}", f"{memory:.1f}")


def many(name, model, draw, candidates):
    """The peer's loop is timed on 100 replicates and scaled up."""
    rng = np.random.default_rng(1)
    X, eta = design(200, 3, rng)
    Y = draw(rng, np.tile(model.mean(eta), (REPLICATES, 1))).astype(float)
    fits = model.fit_many(X, Y)
    targets = np.array([exact(model, X, y)[0] for y in Y[:100]])
    _, peer, tol = ranked(candidates, X, Y[0], targets[0], {})[0]
    ours, took = side_by_side(
        lambda: model.fit_many(X, Y),
        lambda: [candidates[peer](X, y, tol) for y in Y[:100]],
        budget=2,
    )
    error = np.abs(fits.coef[:100] - targets).max()
    row(f"{REPLICATES:,} x (200 x 3)", name, ours, error, peer, took * REPLICATES / 100)


def main():
    warnings.simplefilter("ignore")
    print(
        "| Case | Model | Ours, ms | Error | Fastest peer | Peer, ms | Speed-up | Floor, ms | MB |"
    )
    print("|---|---|--:|--:|---|--:|--:|--:|--:|")
    every = models()
    for case in [word for word in sys.argv[1:] if word != "--correlated"] or [*CASES, "many"]:
        for name, parts in every.items():
            if case == "many":
                many(name, *parts)
            elif case != "between":
                single(*CASES.get(case) or map(int, case.split("x")), name, *parts)
            elif name in ("logistic", "gamma-log"):
                for n, p in BETWEEN:
                    single(n, p, name, *parts)


if __name__ == "__main__":
    main()
