import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sympy as sp
from flint import ctx

from symbound.errors import InputError
from symbound.proofs.checker import from_json, to_json, verify
from symbound.proofs.search import prove
from symbound.proofs.taylor import precision
from symbound.symbolic.parser import parse_expression, symbol

HERE = Path(__file__).parent
SHARED = HERE.parents[2] / "shared" / "inequalities.json"
LINE = "(-oo, oo)"
HARD = (
    "cosh(x)*cosh(y)*cosh(z) >= cosh(sqrt(x**2 + y**2 + z**2))",
    dict.fromkeys("xyz", "(0, oo)"),
)


def cases(paths, step):
    found = [case for path in paths if path.exists() for case in json.loads(path.read_text())]
    for case in [case for case in found if "open" not in case][::step]:
        yield pytest.param(case["claim"], case["where"], case["holds"], id=case["claim"][:40])


# Every sixth textbook claim; the benchmark runs them all.
CASES = [*cases(sorted(HERE.glob("claims/*.json")), 6), *cases([SHARED], 1)]


@pytest.mark.parametrize(("claim", "where", "holds"), CASES)
def test_claims_are_decided_and_replayed(claim, where, holds):
    verdict = prove(claim, where, timeout=120)
    assert verdict.status == ("proved" if holds else "refuted")
    assert claim in verify(from_json(json.loads(json.dumps(to_json(verdict)))))
    if not holds and claim.count("<") + claim.count(">") == 1:
        left, right = claim.replace("=", "").replace(">", "<").split("<")
        gap = parse_expression(f"({right}) - ({left})") * (1 if "<" in claim else -1)
        value = gap.xreplace({symbol(name): at for name, at in verdict.witness.items()})
        assert value.evalf(30, maxn=3000) < 0 if "=" in claim else value.evalf(30, chop=True) <= 0


def test_a_proof_reads_as_steps():
    first, *rest = prove("log(1 + x) <= x", {"x": "(-1, oo)"}).steps
    assert first.startswith("1. x + 1 > 0 for x in (-1, oo).")
    assert rest[0].startswith("2. x - log(x + 1) >= 0") and "convex" in rest[0]


def test_a_witness_is_exact():
    verdict = prove("(x**2 - 2)**2 > 0", {"x": "[0, 2]"})
    assert not verdict and verdict.witness == {"x": sp.sqrt(2)}
    assert "not defined" in prove("x/x > 0", {"x": "[-1, 1]"}).reason


def test_forms_of_input():
    t = sp.Symbol("t", positive=True)
    assert prove(sp.exp(t) >= 1 + 0.5 * t, {t: (0, float("inf"))})
    assert prove("factorial(4) == gamma(5) == 4*binomial(4, 2)")
    assert prove("sqrt(2) + sqrt(3) == sqrt(5 + 2*sqrt(6))")
    assert prove("3.14 < pi < 22/7")
    assert prove("lambda^2 ≥ 0", {"lambda": "(-inf, inf)"})
    assert prove("arctan(x) < 0", {"x": "(−∞, 0)"})
    assert prove("exp(x) != x", {"x": LINE})
    assert prove("(1 + 1/n)**n < 3", {"n": "[1, 10**6]"})
    assert pickle.loads(pickle.dumps(prove("x >= 0", {"x": "[0, 1]"}))).steps


@pytest.mark.parametrize(
    ("claim", "where", "cause"),
    [
        ("x + 1", {"x": LINE}, "no claim"),
        ("x > y", {"x": LINE}, "no range is given for 'y'"),
        ("foo(x) > 0", {"x": LINE}, "unknown function"),
        ("x > 0", {"x": "(1, 0)"}, "empty"),
        ("x > 0", {"x": "(0, y)"}, "needs numbers"),
        ("x < 9**9**9**9", {"x": LINE}, "limit"),
        ("x < oo", {"x": LINE}, "end of a range"),
        ("E > 0", {"E": LINE}, "cannot be the name"),
        ("EulerGamma > 0", {"EulerGamma": LINE}, "is a constant"),
        ("tarcn(x) >= 0", {"x": "[0, 1]"}, "unknown function"),
        (sp.Symbol("E") > 2, {}, "cannot be the name"),
        (sp.Symbol("x+1") > symbol("x"), {"x": LINE}, "cannot be the name"),
        (sp.Dummy("x") >= sp.Dummy("x"), {"_x": LINE}, "two different symbols"),
        (sp.Lt(sp.I * symbol("x"), 2, evaluate=False), dict.fromkeys("xI", (0, 1)), "no real"),
        ("x > 0", {symbol("x"): (-1, 1), "x": (1, 2)}, "two ranges"),
        (sp.true, {}, "as text"),
        ("x > 0", "x in (0, 1)", "maps each variable"),
    ],
)
def test_bad_input_names_its_cause(claim, where, cause):
    with pytest.raises(InputError, match=cause):
        prove(claim, where)


def test_a_function_without_rules_is_undecided():
    verdict = prove("gamma(x) > 0", {"x": "(1, 2)"})
    assert (verdict.status, verdict.reason) == ("undecided", "there are no rules for gamma")


def test_an_interrupted_change_of_precision_is_undone_even_after_the_outer_one():
    before, abandoned = (ctx.prec, ctx.cap), precision(512)
    with precision(256):
        abandoned.__enter__()  # a time limit that strikes just here skips __exit__
    del abandoned
    assert (ctx.prec, ctx.cap) == before


def test_the_time_limit_holds_in_a_thread_and_leaves_the_precision_alone():
    before = ctx.prec, ctx.cap
    with ThreadPoolExecutor(1) as pool:
        verdict = pool.submit(prove, *HARD, timeout=0.5).result()
    assert verdict.status == "undecided" and "limit of 0.5 s" in verdict.reason
    assert (ctx.prec, ctx.cap) == before


def test_several_threads_prove_at_once():
    before = ctx.prec, ctx.cap
    claims = [f"erf({k}*x) + sin(x)/{k} <= {k + 1}*1.2*x" for k in range(1, 9)]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda claim: prove(claim, {"x": "[0, 7]"}, timeout=120), claims))
    assert (ctx.prec, ctx.cap) == before


def test_an_undecided_claim_names_the_region_that_resisted():
    verdict = prove("sin(1/x) + sin(sqrt(2)/x) < 2", {"x": "(0, 1)"}, timeout=5)
    assert verdict.status == "undecided" and verdict.region.endswith("near x -> 0")
