"""The mixture set: the integral by quadrature, exact coverage, and a prior that looks at y."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import binom, chi2, norm

import symbound as sb

trials, alpha, model = 8, 0.05, sb.Model("binomial", "probit")
counts, grid = np.arange(trials + 1), np.linspace(-30, 30, 3001)
k = np.arange(-8, 121)[:, None]  # the narrower components are left out, which only lowers the sum
masses = 1 / (4 + k**2) / np.sum(1 / (4 + np.arange(-120, 121) ** 2))
prior = (masses * norm.pdf(grid, scale=2 ** ((k + 1) / 2))).sum(0) * (grid[1] - grid[0])


def loglik(theta):
    y = counts[:, None]
    return y * norm.logcdf(theta) + (trials - y) * norm.logcdf(-theta)


log_integral = logsumexp(loglik(grid), axis=1, b=prior)
thetas = np.linspace(-3, 3, 61)
chances = binom.pmf(counts[:, None], trials, norm.cdf(thetas))
assert ((chances * np.exp(log_integral[:, None] - loglik(thetas))).sum(0) <= 1).all()  # E W ≤ 1

sets = [sb.confidence_set(model, [[1]], [y], alpha, trials=trials) for y in counts]
levels = np.array([loglik(s.centre)[y, 0] - s.drop for y, s in enumerate(sets)])
assert (levels <= log_integral + np.log(alpha)).all()  # the certified level is the lower one
missed = (chances * (loglik(thetas) < levels[:, None])).sum(0).max()
print(f"the set misses with probability at most {missed:.4f}, separated outcomes included")
assert missed <= alpha

# For a Gaussian mean, the prior N(y, I) gives log ∫e^L dπ = sup L − (p/2)·log 2.
p = 20
cheated = chi2.sf(p * np.log(2) - 2 * np.log(alpha), p)
print(f"a prior centred at the fit misses with probability {cheated:.2f} at p = {p}")
assert cheated > 0.4
