"""Theorem 2.1, where V depends on θ. Y is N(sinh θ₀, 1/100), θ₀ = 0 and μ = ½."""

import numpy as np
from scipy.stats import chi2, norm

from symbound import theorems as th

process = th.Process(
    rate="100*sinh(theta)**2/8",
    variance="25*cosh(theta)**2",
    region={"theta": "[-1, 1]"},
    theta0=0,
    lambda_star="oo",
    cumulant="25*cosh(theta)**2*h**2/2",
    scale=0.5,
)
moment = th.variable_bound(process, penalty="10*theta**2", largest_epsilon=0.5)
tuned = moment.at(rho=0.8).optimise()
z = th.critical_value(moment).optimise()
print(th.variance_ratio(process), tuned, z, sep="\n")

theta, xi = np.linspace(-1, 1, 801), np.linspace(-12, 12, 481)
u = 5 * np.sinh(theta)  # 𝓛 + M = ξu − u²/2
top = (xi[:, None] * u - u**2 / 2 - 10 * theta**2).max(axis=1)
assert np.log(np.trapezoid(np.exp(0.8 * top) * norm.pdf(xi), xi)) <= float(tuned)
assert chi2.sf(2 * float(z), 1) <= 0.05
