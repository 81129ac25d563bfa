"""No wrong verdict. The reference is mpmath, through SymPy's reading of the same text."""

import itertools
import random

import mpmath
import pytest
import sympy as sp

from symbound.errors import InputError
from symbound.proofs import functions as fn
from symbound.proofs import numeric, samples
from symbound.proofs.algebra import Stuck, single
from symbound.proofs.asymptotics import leading_term
from symbound.proofs.claims import Claim, Extent, Reader
from symbound.proofs.goals import Goal
from symbound.proofs.planner import Planner
from symbound.proofs.printing import show
from symbound.proofs.rules import deduce
from symbound.proofs.search import prove
from symbound.proofs.signs import sign
from symbound.proofs.taylor import precision
from symbound.symbolic.parser import parse_expression, symbol
from symbound.symbolic.syntax import read_expression

RANGES = [
    "(0, 1)",
    "(0, oo)",
    "(-oo, oo)",
    "(-1, 1)",
    "(1, 3)",
    "(-oo, -1/2)",
    "(0, pi/2)",
    "(-2, 0)",
]
SHAPES = [
    *["({} + {})", "({} - {})", "({} - {})", "({}*{})", "({}*{})", "({}/{})", "({})**2", "({})**3"],
    *[
        "exp({})",
        "log({})",
        "sqrt({})",
        "log(1 + ({})**2)",
        "sqrt(({})**2)",
        "Abs({})",
        "({})**(2/3)",
    ],
    *["sin({})", "cos({})", "atan({})", "erfc({})", "tanh({})", "besseli(1, {})", "besseli(2, {})"],
    *["asin({})", "Max({}, {})", "({})**(-1/2)", "asinh({})"],
]
SEEDS = range(4)


def random_text(rng, names, depth):
    if depth == 0:
        return rng.choice([*names, *names, *names, "1", "2", "(1/2)", "(pi/2)"])
    shape = rng.choice(SHAPES)
    return shape.format(*(random_text(rng, names, rng.randrange(depth)) for _ in range(2)))


def random_sums(seed, count):
    """(text, Sum) for expressions that are evidently defined."""
    rng = random.Random(seed)
    while count:
        names = "xy"[: rng.choice([1, 1, 2])]
        place = {n: single(Extent.read(n, rng.choice(RANGES)).inside) for n in names}
        text = f"{random_text(rng, names, 3)} - {random_text(rng, names, 2)}"
        reader = Reader(place)
        try:
            f = reader.read(read_expression(text))
            parse_expression(text)
        except Stuck, InputError:
            continue
        if len(f.variables) == len(names) and all(g.is_evident() for g in reader.conditions):
            count -= 1
            yield text, f


def reference(text, variables):
    return sp.lambdify([symbol(x.name) for x in variables], parse_expression(text), "mpmath")


def to_mpf(ball):
    mantissa, exponent = ball.mid().man_exp()
    return mpmath.ldexp(mpmath.mpf(int(mantissa)), int(exponent))


@pytest.fixture(autouse=True)
def _many_digits():
    with precision(256), mpmath.workdps(80):
        yield


@pytest.mark.parametrize("seed", SEEDS)
def test_values_signs_bounds_text_and_derivatives_agree_with_mpmath(seed):
    for text, f in random_sums(seed, 25):
        variables = sorted(f.variables)
        typed, printed = reference(text, variables), reference(show(f), variables)
        for row in itertools.product((-1.3, 0.21, 0.9), repeat=len(variables)):
            point = {
                x: samples.place(x, u + i / 7)
                for i, (x, u) in enumerate(zip(variables, row, strict=True))
            }
            at = list(map(to_mpf, point.values()))
            exact = mpmath.re(typed(*at))
            error = 1e-30 * (1 + abs(exact))
            assert abs(to_mpf(samples.value_at(f, point)) - exact) < error, text
            assert abs(printed(*at) - exact) < error, text
            assert sign(f) * exact > -error, text
            low, high = numeric.bounds(f).floats()
            assert low - error <= exact <= high + error, text
        if not any(a.kind == "abs" for a, _ in f.powers()) and all(
            sign(g) == 2 for g in fn.radicands(f, variables[0])
        ):
            slope = to_mpf(samples.value_at(fn.derivative(f, variables[0]), point))
            change = mpmath.re(typed(at[0] + mpmath.mpf(1e-30), *at[1:])) - exact
            assert abs(change / mpmath.mpf(1e-30) - slope) < 1e-9 * (1 + abs(slope)), text


@pytest.mark.parametrize("seed", SEEDS)
def test_leading_terms_agree_with_values_near_the_ends(seed):
    for text, f in random_sums(100 + seed, 40):
        x, *others = sorted(f.variables)
        for side in (-1, 1):
            try:
                found = leading_term(f, x, side)
            except Stuck:
                continue
            with precision(3000):
                point = {y: samples.place(y, 0.37) for y in others}
                if found.order is None or any(
                    not samples.value_at(g, point) > 0 for g in found.needs
                ):
                    continue
                end, big = x.end(side), samples.arb(2) ** 100
                point[x] = side * big if end is None else samples.value_at(end, {}) - side / big
                scaled = samples.value_at(f, point) * big ** samples.arb(float(found.order))
                assert not abs(scaled / samples.value_at(found.value, point) - 1) > 0.2, (
                    text,
                    side,
                )


def blind_search(goal, rounds, monkeypatch):
    """The search without the samples that keep it from false goals: only the rules object."""
    with monkeypatch.context() as patch:
        patch.setattr(samples, "is_plausible", lambda goal: True)
        planner = Planner()
        for _ in itertools.islice(planner.work(goal), rounds):
            pass
    return planner.is_proved(goal)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_rule_turns_a_false_goal_into_true_ones(seed):
    rng, applied = random.Random(seed), 0
    for _, f in random_sums(200 + seed, 12):
        x = rng.choice(sorted(f.variables))
        point, other = show(numeric.inner_point(x)), random_text(rng, [x.name], 1)
        ends = [(x.name, end) for end in ("low", "high")]
        plain = [
            *[
                ("factor",),
                ("cylinders",),
                ("angles",),
                ("subdivide", "."),
                ("subdivide", "00..0.."),
            ],
            *[(rule, other) for rule in ("divide", "add", "logarithm", "exponential")],
            *[("power", other, "2"), ("split", x.name, point), ("ends", x.name, point)],
            *[("tangent", x.name, "0"), ("periodic", x.name, "2*pi")],
            *[("monotone", *end, "by slope") for end in ends],
            *[("barrier", *end, other) for end in ends],
        ]
        falling = [
            ("factor",),
            ("divide", other),
            *[("falls", h) for h in ("decreasing", "low", "high")],
        ]
        for g, (along, steps) in itertools.product((f, -f), ((None, plain), (x, falling))):
            goal = Goal(g, along=along)
            for rule, *arguments in steps if not samples.is_plausible(goal) else ():
                try:
                    left = deduce(goal, rule, tuple(arguments)).goals
                except Stuck:
                    continue
                applied += 1
                assert not all(map(samples.is_plausible, left)), (str(goal), rule, arguments)
    assert applied > 20


SHARP = [  # each is true for c = 0, and false for every c > 0
    ("log(cosh(t)) <= (1/2 - {c})*t**2", {"t": "(-oo, oo)"}),
    ("x*log(x) >= -1/E + {c}", {"x": "(0, oo)"}),
    ("sin(x) >= (2/pi + {c})*x", {"x": "[0, pi/2]"}),
    ("exp(x) >= 1 + x + {c}", {"x": "(-oo, oo)"}),
    ("(1 + 1/x)**x < E - {c}", {"x": "(0, oo)"}),
    ("besseli(1, x) < (1 - {c})*besseli(0, x)", {"x": "(0, oo)"}),
    ("erfc(x)*x*sqrt(pi) <= (1 - {c})*exp(-x**2)", {"x": "(0, oo)"}),
    ("(a + b)/2 >= (1 + {c})*sqrt(a*b)", {"a": "(0, oo)", "b": "(0, oo)"}),
    ("x**2 + y**2 + 1 >= x*y + x + y + {c}", {"x": "(-oo, oo)", "y": "(-oo, oo)"}),
    ("x*log(x/y) - x + y >= {c}*(x - y)**2/y", {"x": "(0, oo)", "y": "(0, 1)"}),
]


@pytest.mark.parametrize(("claim", "where"), SHARP)
def test_a_nudged_claim_is_never_proved(claim, where, monkeypatch):
    assert prove(claim.format(c=0), where, timeout=None).status == "proved"
    rng = random.Random(claim)
    for digits in (rng.randint(1, 12), rng.randint(100, 300)):
        nudged = Claim(claim.format(c=f"{rng.randint(1, 9)}/10**{digits}"), tuple(where.items()))
        assert not all(blind_search(goal, 25, monkeypatch) for goal in nudged.goals())


@pytest.mark.parametrize(
    ("claim", "extent"),
    [
        ("x/x > 0", "[-1, 1]"),
        ("sqrt(x)**2 >= x", "[-1, 1]"),
        ("1/x <= 1", "[-1, 1]"),
        ("(x**2 - 2)**2 > 0", "[0, 2]"),
        ("log(x) < 1000", "[1, oo)"),
        ("exp(x) - 1 - x >= 10**-200", "(-oo, oo)"),
        ("1 - 2*exp(-10**20*(x - sqrt(2))**2) > 0", "[1, 2]"),
        ("10**20*x**2*besseli(1, x) >= besseli(0, x) - 1", "(0, 1]"),
        ("x*log(x) <= 0", "[0, 1]"),
        ("0*log(x) >= 0", "(-1, 1)"),
        ("exp(log(x)) >= x", "(-1, 1)"),
        ("tan(x)**2 >= 0", "[0, 2]"),
        ("1/(1/x) <= 1", "(-1, 1)"),
        ("asin(x) < 2", "[0, 2]"),
        ("x > 0", "[0, 1]"),
        ("sin(x) < 1", "(0, 100)"),
        ("Abs(x) > 0", "(-1, 1)"),
    ],
)
def test_traps_are_refuted(claim, extent, monkeypatch):
    assert prove(claim, {"x": extent}, timeout=60).status == "refuted"
    try:
        goals = Claim(claim, (("x", extent),)).goals()
    except Stuck:
        return
    assert not all(blind_search(goal, 25, monkeypatch) for goal in goals)
