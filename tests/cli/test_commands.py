"""The commands that take no data, and what all commands share."""

import csv
import math
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import symbound as sb
from symbound.cli.values import assignments, domain
from symbound.families import FAMILIES, LINKS
from symbound.reports.tables import TABLES
from symbound.symbolic.parser import parse_expression

REPORTS = [
    "fit BEETLES --family binomial --robust --intervals",
    "certify BEETLES --family binomial",
    "simulate BEETLES --family binomial --replicates 50 --method sphere",
    "derive --family poisson --truth negative_binomial --truth-param size=3",
    "prove 'exp(t_1) >= 1 + t_1' --where 't_1 in (-oo, oo)'",
    "infimum 'x + 1/x' --where 'x in (0, oo)'",
]


@pytest.mark.parametrize("line", REPORTS, ids=lambda line: line.split()[0])
def test_every_format(run, line):
    outcomes = {f: run(f"{line} --format {f}") for f in ("text", "json", "markdown", "latex")}
    for outcome in outcomes.values():
        assert outcome.status == 0
        assert any(kind in outcome.out for kind in ("exact", "certified", "approximate"))
    assert outcomes["json"].json["title"] in " ".join(outcomes["text"].out.split())
    assert max(map(len, outcomes["text"].out.splitlines())) <= 80
    if shutil.which("pdflatex"):
        Path("report.tex").write_text(outcomes["latex"].out)
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "report.tex"]
        assert subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit nothing.csv 'y ~ x' --family poisson", "nothing.csv"),
        ("fit . 'y ~ x' --family poisson", ".: "),
        ("fit beetles.csv 'killed ~ dos' --family poisson", "did you mean 'dose'"),
        ("fit beetles.csv 'killed ~ dose' --family binomial", "killed|response"),
        ("fit beetles.csv 'killed ~ dose' --family binomial --trials exposd", "'exposed'"),
        ("fit BEETLES --family binomal", "did you mean binomial"),
        ("fit BEETLES --family binomial --link logti", "did you mean logit"),
        ("fit BEETLES --famly binomial", "--family"),
        ("fit BEETLES", "--family"),
        ("fit BEETLES --family binomial --format pdf", "pdf"),
        ("fit BEETLES --family binomial --output beetles.csv", "also the input"),
        ("certify BEETLES --family binomial --alpha 2", "alpha"),
        ("certify BEETLES --family binomial --html no/page.html", "no folder"),
        ("certify BEETLES --family binomial --region '[0,1],[0,1],[0,1]'", "region"),
        ("certify BEETLES --family binomial --truth bounded", "low=VALUE"),
        ("simulate BEETLES --family binomial --replicates 1000000000000", "replicates"),
        ("derive --family poisson --cumulant 'exp(v)'", "not both"),
        ("derive --family poisson --means '(0, 1)'", "--means goes with --variance"),
        ("derive --family negative_binomial", "--param size="),
        ("derive --family poisson --param size=3", "size"),
        ("derive --family poisson --param size", "size=3"),
        ("table ball-volume --digits 99999999", "digits"),
        ("prove 'x > 0' --where 'x > 1'", "--where"),
        ("check beetles.csv", "not a certificate"),
        ("certfy", "certify"),
    ],
)
def test_bad_input_is_one_line_that_names_the_cause(run, line, cause):
    outcome = run(line)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert any(word in outcome.err for word in cause.split("|"))


def test_derive_gives_formulas_that_parse(run):
    data = run("derive --variance 'm + m**2/k' --link log --param k=2 --format json").json
    score = parse_expression(data["score"]) - parse_expression("(y - exp(eta))/(1 + exp(eta)/2)")
    assert score.simplify() == 0
    assert {"proved"} <= {condition["verdict"] for condition in data["conditions"]}


def test_generate_writes_what_python_returns(run):
    assert run("generate --family poisson --language c --output poisson.c").out == ""
    assert Path("poisson.c").read_text("utf-8") == sb.generate(sb.Model("poisson"), language="c")


def test_table_as_csv(run):
    rows = list(csv.DictReader(run("table ball-volume --p 2..3 --format csv").out.splitlines()))
    assert [float(row["value"]) for row in rows] == pytest.approx([math.pi, 4 * math.pi / 3])


def test_prove_and_check(run):
    assert run("prove '-log(x) >= 1 - x' --where 'x in (0, oo)' --certificate p.json").status == 0
    assert "-log(x) >= 1 - x" in run("check p.json").out
    Path("p.json").write_text(Path("p.json").read_text().replace("1 - x", "2 - x"))
    assert run("check p.json").status == 1
    refuted = run("prove 'x*y >= x' --where 'x, y in [0, 1]' --format json")
    x, y = (parse_expression(refuted.json["witness"][name]) for name in "xy")
    assert refuted.status == 1 and x * y < x


def test_lists_and_ranges():
    texts = ["t in (0, log(2, 3)], u in [0, 1) and a, b in (0, 1)", "c = [1, 2]"]
    assert domain(texts) == {
        **{"t": "(0, log(2, 3)]", "u": "[0, 1)", "c": "[1, 2]"},
        **dict.fromkeys("ab", "(0, 1)"),
    }
    assert assignments(["k=3/2,power=(1, 2)"]) == {"k": "3/2", "power": "(1, 2)"}


def test_help_lists_every_name(run):
    text = "".join(run("table --help").out.split())
    assert [name for name in (*FAMILIES, *LINKS, *TABLES) if name not in text] == []


def test_interruption_is_clean(run, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    Path("table.txt").write_text("old")
    monkeypatch.setattr("os.fsync", interrupt)
    outcome = run("table ball-volume --output table.txt")
    assert (outcome.status, outcome.err) == (130, "symbound: interrupted\n")
    assert Path("table.txt").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["beetles.csv", "table.txt"]


def test_help_loads_no_mathematics():
    code = "import sys, symbound.cli; symbound.cli.main(['--help']); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "Usage: symbound" in done.stdout
    assert not {"numpy", "sympy", "pandas"} & set(done.stdout.split())
