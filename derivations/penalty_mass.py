"""𝔓* of (2.5): each closed form, against rigorous quadrature of the profile written out."""

import symbound as sb

for named, profile in [
    (sb.Penalty.quadratic(0.3), "exp(-0.3*Max(t - 1, 0)**2)"),
    (sb.Penalty.logarithmic(2.5), "(t + 1)**(-p - 2.5)"),
]:
    closed = sb.constants.penalty_mass(named, 4)
    integral = sb.constants.penalty_mass(sb.Penalty.from_profile(profile), 4)
    print(f"{profile}: {closed.exact} = {closed.decimal(30)}")
    assert closed.decimal(30) == integral.decimal(30)
