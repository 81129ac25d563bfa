"""An abbreviated formula equals the whole one."""

import pytest
import sympy as sp

from symbound.families import Family, derive, eta, eta0, m, mu, y
from symbound.reports.abbreviation import abbreviate


@pytest.mark.parametrize(
    ("family", "link"),
    [("binomial", "probit"), ("binomial", "cauchit"), ("binomial", "cloglog"), (None, "softplus")],
)
def test_same_value_in_fewer_operations(family, link):
    formulas = derive(family or Family.named("negative_binomial", size=3), link)
    whole = [formulas.curvature, formulas.rate, formulas.rate_gradient, formulas.rate_hessian]
    short, definitions = abbreviate(whole, {m: formulas.mean}, "a")
    values = {eta: sp.Float(0.3), eta0: sp.Float(-0.8), mu: sp.Float(0.4), y: sp.Float(0.7)}
    restored = sp.Tuple(*short)
    for _ in definitions:
        restored = restored.xreplace(dict(definitions))
    assert [float(f.xreplace(values)) for f in restored] == pytest.approx(
        [float(f.xreplace(values)) for f in whole], rel=1e-10
    )
    assert sp.count_ops([*short, *(meaning for _, meaning in definitions)]) < sp.count_ops(whole)
