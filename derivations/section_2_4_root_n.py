"""Section 2.4: the root-n radius and the sample size, for n standard normal pairs."""

from scipy.stats import chi2

from symbound import theorems as th

setting, curvature = th.gaussian_mean(2), "mu*(1 - mu)/2"  # M = n·curvature·|θ − θ₀|²
radius = th.root_n_radius(setting, curvature, method="concave").at(n=400).optimise()
size = th.sample_size(setting, curvature, accuracy=0.1, method="concave")
print(radius, size, sep="\n")
assert chi2.sf(400 * float(radius) ** 2, 2) <= 0.05
assert abs(size.exact - 400 * (float(radius) / 0.1) ** 2) <= 1.01  # the radius falls as 1/√n
