"""Certificates of bounds: saved ones keep opening, and a false one fails whatever its digest."""

import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import symbound as sb
from symbound.certificates.format import digest

HERE = Path(__file__).parent
X = np.column_stack([np.ones(4), [-1.0, 0.0, 1.0, 2.0]])
PROBIT, POISSON = sb.Model("binomial", "probit"), sb.Model("poisson")
MEANS = np.array([150.0, 210.0, 300.0, 380.0])
RESULTS = {
    "sphere": lambda: sb.risk_bound(POISSON, X, [5, 0.3], offset=[0, 0.1, 0, 0]),
    "concave": lambda: sb.risk_bound(
        POISSON,
        X,
        method="concave",
        truth=sb.Truth(sb.Family.named("negative_binomial", size=500), MEANS),
    ),
    "chaining": lambda: sb.risk_bound(
        PROBIT, X, trials=2000, truth=sb.Truth.bounded(MEANS / 500, MEANS / 520, MEANS / 490)
    ),
    "region": lambda: sb.risk_bound(
        sb.Model("gaussian", sb.Link.from_natural("tanh(eta)")),
        X,
        truth=sb.Truth.sub_gaussian(np.tanh(X @ [0.1, 0.4]), 0.1),
        dispersion=0.01,
        region=[(-1, 1), (0, 1)],
    ),
    "set": lambda: sb.confidence_set(POISSON, X, 10 * MEANS, region=[(0, np.inf), (-np.inf, 9)]),
    "separated": lambda: sb.confidence_set(PROBIT, X, [0, 0, 5, 5], trials=5),
}


def saved(name):
    return HERE / f"{name}-format-1.json"


def forged(name, change, folder):
    content = json.loads(saved(name).read_text())
    change(content["body"])
    del content["sha256"]
    (folder / "forged.json").write_text(json.dumps(content | {"sha256": digest(content)}))
    return folder / "forged.json"


def setting(*path, to):
    def change(body):
        for key in path[:-1]:
            body = body[key]
        body[path[-1]] = to(body[path[-1]])

    return change


@pytest.mark.parametrize("name", RESULTS)
def test_a_new_certificate_states_its_result_and_an_old_one_still_checks(name, tmp_path):
    result = RESULTS[name]()
    sb.save(result, tmp_path / "new.json")
    figure = result.intervals.tolist() if hasattr(result, "centre") else result.critical_value
    assert repr(figure) in sb.check(tmp_path / "new.json").statement
    assert "With probability at least 1 - 0.05" in sb.check(saved(name)).statement


EVIDENCE = ("claim", "evidence")
ROWS = (*EVIDENCE, "setting", "rows")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("sphere", setting("claim", "critical_value", to=lambda z: 0.999 * z)),
        ("sphere", setting("claim", "radius", to=lambda r: 0.999 * r)),
        ("sphere", setting("claim", "alpha", to=lambda _: 0.049)),
        ("sphere", setting(*EVIDENCE, "tuning", "score", to=lambda r: 0.99 * r)),
        ("sphere", setting(*EVIDENCE, "basis", to=lambda b: [row[:1] for row in b])),
        ("sphere", setting(*ROWS, "weights", to=lambda w: [0.01] * 4)),
        ("sphere", setting(*ROWS, "weights", to=lambda w: [-1, 1, 1, 1])),
        ("sphere", setting(*EVIDENCE, "setting", "likelihood", "g", to=lambda _: "eta**3")),
        ("sphere", setting(*EVIDENCE, "setting", "likelihood", "g", to=lambda _: "open('x')")),
        ("concave", setting(*EVIDENCE, "tuning", "ball", to=lambda _: 1.0)),
        ("concave", setting(*EVIDENCE, "tuning", "closer", to=lambda r: r / 2)),
        ("concave", setting(*EVIDENCE, "setting", "truth", "dispersion", to=lambda _: 2.0)),
        ("chaining", setting("lemmas", to=lambda lemmas: lemmas[:1])),
        ("chaining", setting(*EVIDENCE, "tuning", "epsilon", to=lambda _: None)),
        ("chaining", setting(*EVIDENCE, "tuning", "tilt", to=lambda t: t / 100)),
        ("region", setting(*ROWS, "region", to=lambda _: [[-9, 9], [-9, 9]])),
        ("region", setting(*ROWS, "region", to=lambda _: None)),
        ("set", setting("claim", "drop", to=lambda z: 0.999 * z)),
        ("set", setting("claim", "ends", 3, to=lambda end: end - 1e-4)),
        ("set", setting(*EVIDENCE, "tuning", "rounds", 0, "ball", to=lambda r: r / 2)),
        ("set", setting(*EVIDENCE, "y", 0, to=lambda y: y + 300)),
        ("separated", setting("claim", "ends", 3, to=lambda _: 1e6)),
    ],
)
def test_a_false_certificate_fails(name, change, tmp_path):
    with pytest.raises((sb.NotCertified, sb.InputError)):
        sb.check(forged(name, change, tmp_path))


def test_damage_gives_only_our_errors(tmp_path):
    rng, refused = random.Random(0), 0
    junk = [None, [], {}, "", "x", -1, 0, 1e308, "oo", [[]], [1, [2]], True, 10**400]

    def damage(node):
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if isinstance(node[key], dict | list) and node[key] and rng.random() < 0.9:
            return damage(node[key])
        node[key] = rng.choice(junk)
        return None

    for name in ["sphere", "concave", "set", "region"] * 30:
        try:
            sb.check(forged(name, lambda body: damage(body["claim"]), tmp_path))
        except sb.SymboundError:
            refused += 1
    assert refused > 100


def test_the_check_imports_no_search():
    script = "import sys, symbound; symbound.check(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, str(saved("chaining"))]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "symbound.bounds.verify.quadratic" in modules
    searches = ("search", "planner", "tuning", "fitting", "families", "optimize")
    assert not [name for name in modules if set(name.split(".")) & set(searches)]


def test_an_approximate_set_has_no_certificate(tmp_path):
    with pytest.raises(sb.InputError, match="has none"):
        sb.save(sb.confidence_set(POISSON, X, MEANS, method="wilks"), tmp_path / "set.json")
    assert not list(tmp_path.iterdir())
