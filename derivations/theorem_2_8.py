"""Theorem 2.8 for a Gaussian mean, whose excess is χ²ₚ/2."""

from scipy.stats import chi2

from symbound import theorems as th

print(th.quadratic_bound(th.gaussian_mean(5)).expression)
for p in (1, 5):
    exact = chi2.isf(0.05, p) / 2
    for method in ("chaining", "concave"):
        z = th.critical_value(th.quadratic_bound(th.gaussian_mean(p), method).at(s=0)).optimise()
        print(f"p = {p}, {method}: {z}; the exact value is {exact:.3f}")
        assert exact <= float(z) <= 5 * exact
