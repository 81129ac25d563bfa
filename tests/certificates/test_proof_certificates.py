import copy
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from symbound.certificates import check, save
from symbound.certificates.files import write_atomically
from symbound.certificates.format import digest
from symbound.errors import InputError, NotCertified
from symbound.proofs.search import prove

SAMPLE = Path(__file__).with_name("proof-format-1.json")
HOEFFDING = "log(1 - p + p*exp(t)) - p*t <= t**2/8"


def resealed(path, body):
    """A certificate with a correct digest, so that only the replay can object to it."""
    content = {"format": 1, "type": "verdict", "body": body}
    path.write_text(json.dumps(content | {"sha256": digest(content)}))
    return path


@pytest.fixture
def body():
    return json.loads(SAMPLE.read_text())["body"]


def test_format_1_opens_without_the_search_or_sympy():
    script = (
        "import sys, symbound; print(symbound.check(sys.argv[1]).statement)\n"
        "print([m for m in sys.modules if m.endswith(('sympy', 'proofs.search', 'proofs.moves'))])"
    )
    run = subprocess.run([sys.executable, "-c", script, SAMPLE], capture_output=True, text=True)
    assert run.stdout.splitlines() == [f"{HOEFFDING} for all p in [0, 1], t in (-oo, oo)", "[]"]


def test_a_refutation_is_saved_and_its_witness_checked(tmp_path):
    save(prove("exp(x) <= 2", {"x": "[0, 1]"}), path := tmp_path / "false.json")
    assert check(path).statement.startswith("it is not true that exp(x) <= 2")
    body = json.loads(path.read_text())["body"]
    for witness in ({"x": "1/2"}, {"x": "2"}, {}, {"x": "1/0"}, {"x": "x"}):
        with pytest.raises(NotCertified):
            check(resealed(path, body | {"witness": witness}))


def test_any_alteration_fails_even_to_a_true_claim(tmp_path):
    (path := tmp_path / "altered.json").write_text(SAMPLE.read_text().replace("t**2/8", "t*t/8"))
    with pytest.raises(NotCertified, match="altered"):
        check(path)


@pytest.mark.parametrize(
    "change",
    [
        {"claim": HOEFFDING.replace("/8", "/8.000001")},
        {"claim": HOEFFDING.replace("<=", "<")},
        {"claim": HOEFFDING.replace("<=", ">=")},
        {"claim": HOEFFDING + " + 0/t"},
        {"where": [["p", "[0, 2]"], ["t", "(-oo, oo)"]]},
        {"proof": []},
        {"proof": [{"rule": "evident"}] * 2},
        {"proof": [{"rule": "above"}] * 2},
        {
            "proof": [
                {"rule": "evident"},
                {"rule": "divide", "with": ["1"], "then": [{"rule": "above"}]},
            ]
        },
        {"proof": [{"rule": "evident"}, {"rule": "subdivide", "with": [""]}]},
        {"proof": [{"rule": "evident"}, {"rule": "add", "with": ["__import__('os')"]}]},
    ],
    ids=str,
)
def test_a_forgery_fails_in_the_replay(tmp_path, body, change):
    assert check(resealed(tmp_path / "same.json", body))
    with pytest.raises(NotCertified):
        check(resealed(tmp_path / "forged.json", body | change))


def test_fuzzed_bodies_are_refused_cleanly(tmp_path, body):
    rng, refused = random.Random(0), 0
    junk = [
        None,
        1,
        1e400,
        True,
        "",
        "t",
        "0",
        "low",
        "1/0",
        "9**9**9",
        "\ud800",
        [],
        [[]],
        {},
        ["t"] * 2,
    ]
    for _ in range(300):
        parent = mutant = copy.deepcopy(body)
        while True:
            key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
            if not isinstance(parent[key], dict | list) or rng.random() < 0.15:
                break
            parent = parent[key]
        parent[key] = rng.choice(junk)
        try:
            assert check(resealed(tmp_path / "fuzz.json", mutant)).statement.startswith(HOEFFDING)
        except InputError, NotCertified:
            refused += 1
    assert refused > 280


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff\xfe\xfd", b"[]", b"[" * 100_000, b'{"format": 2}', b'{"format": 1}', b"9" * 5000],
    ids=lambda content: str(content[:14]),
)
def test_a_malformed_file_is_bad_input(tmp_path, content):
    (path := tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(InputError):
        check(path)


def test_a_failed_save_loses_nothing(tmp_path):
    write_atomically(path := tmp_path / "kept.json", "before")
    with pytest.raises(NotCertified, match="undecided"):
        save(prove("gamma(x) > 0", {"x": "(1, 2)"}), path)
    for target in (tmp_path, tmp_path / "missing" / "file"):
        with pytest.raises(InputError, match="cannot write"):
            write_atomically(target, "after")
    assert path.read_text() == "before" and list(tmp_path.iterdir()) == [path]
