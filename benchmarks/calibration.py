"""Measure how often the test of the model rejects, and how often the approximate sets cover.

Run as `python benchmarks/calibration.py [level] [power] [coverage] [--repeat N]`.
"""

import argparse

import numpy as np
from scipy.special import expit, ndtr

import symbound as sb
from symbound.bounds.adequacy import adequacy
from symbound.bounds.approximate import bootstrap_value, wilks_value
from symbound.fitting import build_design, supremum

DOSE = [1.6907, 1.7242, 1.7552, 1.7842, 1.8113, 1.8369, 1.8610, 1.8839]
BEETLES = np.column_stack([np.ones(8), DOSE]), np.array([-60.717, 34.27])


def normal(n, p, intercept=0.3, slope=0.6):
    X = np.column_stack([np.ones(n), np.random.default_rng(n).standard_normal((n, p - 1))])
    return X, np.r_[intercept, np.full(p - 1, slope / np.sqrt(p - 1))]


def binary(rng, eta):
    return rng.binomial(1, expit(eta))


def counts(rng, eta):
    return rng.poisson(np.exp(eta))


def scattered(size):
    return lambda rng, eta: rng.poisson(np.exp(eta) * rng.gamma(size, 1 / size, len(eta)))


def sixty(rng, eta):
    return rng.binomial(60, expit(eta))


def probit(rng, eta):
    return rng.binomial(1, ndtr(eta))


def gaussian(rng, eta):
    return rng.normal(eta)


def gamma(rng, eta):
    return rng.exponential(np.exp(eta))


LOGIT, POISSON, GAUSSIAN = ("binomial", "logit"), ("poisson", "log"), ("gaussian", "identity")
TRUE = {  # name: model, design, responses, trials
    "beetles": (LOGIT, BEETLES, sixty, 60),
    "binary, 20 x 3": (LOGIT, normal(20, 3), binary, None),
    "binary, 60 x 12": (LOGIT, normal(60, 12, slope=2), binary, None),
    "binary, 200 x 3": (LOGIT, normal(200, 3), binary, None),
    "rare binary, 300 x 3": (LOGIT, normal(300, 3, -3.5), binary, None),
    "probit, 100 x 4": (("binomial", "probit"), normal(100, 4), probit, None),
    "Poisson, 30 x 3": (POISSON, normal(30, 3, 2), counts, None),
    "sparse Poisson, 200 x 4": (POISSON, normal(200, 4, -2.5, 1), counts, None),
    "Gaussian, 20 x 3": (GAUSSIAN, normal(20, 3), gaussian, None),
    "gamma, 50 x 3": (("gamma", "log"), normal(50, 3), gamma, None),
}
SCATTERED = {  # the mean is right, so the design's coefficients are still the target
    "size 10, Poisson 50 x 3": (POISSON, normal(50, 3, 2.5), scattered(10), None),
    "size 2, Poisson 200 x 3": (POISSON, normal(200, 3), scattered(2), None),
    "size 2, Poisson 2000 x 5": (POISSON, normal(2000, 5), scattered(2), None),
    "size 0.5, sparse Poisson 500 x 3": (POISSON, normal(500, 3, -1.5), scattered(0.5), None),
    "unequal variances, Gaussian 100 x 3": (
        GAUSSIAN, normal(100, 3), lambda rng, eta: rng.normal(eta, np.exp(eta - 0.3)), None,
    ),
}  # fmt: skip
BENT = {
    "a missing square, binary 1000 x 3": (
        LOGIT, normal(1000, 3), lambda rng, eta: binary(rng, eta - (eta - 0.3) ** 2), None,
    ),
}  # fmt: skip


def data_sets(case, repeat):
    names, (X, theta0), draw, trials = case
    model, rng = sb.Model(*names), np.random.default_rng(0)
    for _ in range(repeat):
        design = build_design(model.family, X, draw(rng, X @ theta0), trials=trials)
        yield model, design, theta0, *supremum(model.formulas, model.kernels, design)


def rejections(cases, repeat):
    print("\n| Data | Sets | p < 0.001 | p < 0.01 |\n|---|---|---|---|")
    for name, case in cases.items():
        sets = data_sets(case, repeat)
        p = np.array([adequacy(model, design, top).p_value for model, design, _, _, top in sets])
        print(f"| {name} | {repeat} | {np.mean(p < 0.001):.4f} | {np.mean(p < 0.01):.4f} |")


def coverage(cases, repeat):
    print("\n| Data | Sets | Wilks covers | Bootstrap covers | Bootstrap / Wilks, median |")
    print("|---|---|---|---|---|")
    for name, case in cases.items():
        excess, values = [], []
        for seed, (model, design, theta0, top, _) in enumerate(data_sets(case, repeat)):
            excess.append(top - design.weights @ model.loglik(design.y, design.X @ theta0))
            values.append(bootstrap_value(model, design, 0.05, replicates=199, seed=seed))
        excess, wilks = np.array(excess), wilks_value(len(theta0), 0.05)
        figures = np.mean(excess <= wilks), np.mean(excess <= values), np.median(values) / wilks
        print("| {} | {} | {:.3f} | {:.3f} | {:.2f} |".format(name, repeat, *figures), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["level", "power", "coverage"])
    parser.add_argument("--repeat", type=int, help="data sets for each row")
    options = parser.parse_args()
    if "level" in options.tables:
        rejections(TRUE, options.repeat or 500)
    if "power" in options.tables:
        rejections(SCATTERED | BENT, options.repeat or 200)
    if "coverage" in options.tables:
        coverage(TRUE | SCATTERED, options.repeat or 200)
