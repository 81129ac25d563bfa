"""How soon a model's kernels are ready, and what they cost beside plain `lambdify`.

Each model is timed in a fresh process, after the imports. Kernels are timed at standard normal eta
(its absolute value where eta must be positive), as the best of several runs.
"""

import json
import subprocess
import sys
import time
import timeit

import numpy as np
import sympy as sp

import symbound as sb
import symbound.kernels
from symbound.families import eta, eta0, mu, y
from symbound.symbolic.inverse import Inverse

MODELS = {
    "gaussian, identity": lambda: sb.Model("gaussian"),
    "binomial, logit": lambda: sb.Model("binomial"),
    "binomial, probit": lambda: sb.Model("binomial", "probit"),
    "binomial, cloglog": lambda: sb.Model("binomial", "cloglog"),
    "binomial, cauchit": lambda: sb.Model("binomial", "cauchit"),
    "poisson, log": lambda: sb.Model("poisson"),
    "poisson, softplus": lambda: sb.Model("poisson", "softplus"),
    "gamma, inverse": lambda: sb.Model("gamma"),
    "gamma, log": lambda: sb.Model("gamma", "log"),
    "negative binomial, log": lambda: sb.Model(sb.Family.named("negative_binomial", size=3)),
    "tweedie, log": lambda: sb.Model(sb.Family.named("tweedie", power=1.5), "log"),
    "new: V = m(1+m)^2, log": lambda: sb.Model(sb.Family.from_variance("m*(1 + m)**2"), "log"),
    "new: exp(v y) on [0, 1], canonical": lambda: sb.Model(
        sb.Family.from_density("exp(v*y)", support="[0, 1]"), "canonical"
    ),
    "new: d = log I0, canonical": lambda: sb.Model(
        sb.Family.from_cumulant("log(besseli(0, v))"), "canonical"
    ),
    "new: binomial, mean exp(-exp(-eta))^2": lambda: sb.Model(
        "binomial", sb.Link.from_mean("exp(-2*exp(-eta))")
    ),
}
SIZE = 500_000
KERNELS = ("loglik", "score", "curvature", "rate")


def best(function, *arguments, number=1, repeat=5):
    timer = timeit.Timer(lambda: function(*arguments), timer=time.process_time)
    return min(timer.repeat(repeat, number)) / number


def time_model(name):
    start = time.process_time()
    model = MODELS[name]()
    for kernel in KERNELS[:3]:
        getattr(model, kernel)(0.5, 0.7)
    ready = time.process_time() - start
    model.kernels.terms(0.5, np.array([-700, -30, 1e-12, 30, 700]))
    row = [f"{ready:.2f}", f"{time.process_time() - start:.2f}"]

    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, SIZE))
    if model.formulas.valid.low == 0:
        first, second = np.abs(first), np.abs(second)
    responses = rng.uniform(0.1, 0.9, first.size)
    for kernel in KERNELS:
        symbols, arguments = (y, eta), (responses, first)
        if kernel == "rate":
            symbols, arguments = (eta, eta0, mu), (first, second, 0.5)
        formula = getattr(model.formulas, kernel)
        if formula.has(Inverse):
            row.append(
                f"{best(getattr(model, kernel), *arguments, repeat=2) * 1e9 / SIZE:.0f} (none)"
            )
            continue
        plain = sp.lambdify(symbols, formula, ["scipy", "numpy"])
        with np.errstate(all="ignore"):
            ours, theirs = best(getattr(model, kernel), *arguments), best(plain, *arguments)
        ratio = "constant" if formula.is_number else f"{ours / theirs:.2f}x"
        row.append(f"{ours * 1e9 / SIZE:.1f} ({ratio})")
    small = best(model.kernels.terms, responses[:200], first[:200], number=500)
    return [*row, f"{small * 1e6:.0f}"]


def main():
    costs = [f"{kernel}, ns a value (of lambdify)" for kernel in KERNELS]
    columns = ["model", "ready, s", "with tails, s", *costs, "all three at n = 200, µs"]
    print("| " + " | ".join(columns) + " |\n|" + "---|" * len(columns))
    for name in MODELS:
        output = subprocess.run([sys.executable, __file__, name], capture_output=True, check=True)
        print("| " + " | ".join([name, *json.loads(output.stdout)]) + " |", flush=True)


if __name__ == "__main__":
    print(json.dumps(time_model(sys.argv[1]))) if sys.argv[1:] else main()
