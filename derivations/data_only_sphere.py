"""The sphere bound over a mixture set: its two inequalities, and the loss of the log n."""

import numpy as np
from scipy.special import expit, xlogy
from scipy.stats import binom

import symbound as sb

claims = {
    "2*(exp(x) - 1 - x)*(1 - x/3) <= x**2": "[0, 3]",
    "(1 - exp(-x))*(1 + x/2 + x**2/12) >= x": "[0, oo)",
    "(1 - exp(-x))*(1 + x) >= x": "[0, oo)",
}
for claim, where in claims.items():
    assert sb.prove(claim, where={"x": where}).status == "proved", claim

model, values = sb.Model("binomial"), []
for trials in (1000, 10_000, 100_000):
    found = sb.confidence_set(model, [[1]], [trials // 5], trials=trials)
    y = np.arange(trials + 1)
    for mean in expit(np.linspace(*found.intervals[0], 5)):
        # At every point of the set, its value is a critical value at the sphere's share of alpha.
        rest = trials - y
        excess = xlogy(y, y / (trials * mean)) + xlogy(rest, rest / (trials * (1 - mean)))
        missed = binom.pmf(y, trials, mean)[excess > found.drop].sum()
        assert missed <= found.constants["alpha_sphere"]
    values.append(found.critical_value)
    print(f"n = {trials}: critical value {found.critical_value:.3f}")
assert values == sorted(values, reverse=True)  # the mixture alone grows like (log n)/2
