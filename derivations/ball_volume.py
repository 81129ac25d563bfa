"""ω_p, against the recursion that slices a ball into balls of one dimension fewer."""

import sympy as sp

import symbound as sb

x, volume = sp.Symbol("x"), sp.Integer(2)
for p in range(1, 6):
    print(f"p = {p}: {sb.constants.ball_volume(p).exact}")
    assert sb.constants.ball_volume(p).exact == volume
    volume *= sp.integrate(sp.cos(x) ** (p + 1), (x, -sp.pi / 2, sp.pi / 2))
