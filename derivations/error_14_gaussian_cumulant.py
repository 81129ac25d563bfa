"""d(υ) = υ²/(2σ²) describes N(υ/σ², 1/σ²), not N(υ, σ²). Here σ² = 4."""

import symbound as sb

printed = sb.Family.from_cumulant("v**2/(2*4)", domain="(-oo, oo)")
repaired = sb.Family.from_cumulant("4*v**2/2", domain="(-oo, oo)")
print(f"printed: mean {printed.mean}, variance {printed.variance}")
print(f"repaired, with v = mean/4: mean {repaired.mean}, variance {repaired.variance}")
assert 4 * printed.variance == 1 and repaired.variance == 4
