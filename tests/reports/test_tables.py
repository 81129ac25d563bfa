import csv
import io
import json
import shutil
import subprocess

import numpy as np
import pytest
import sympy as sp

import symbound as sb
from symbound.reports.tables import FORMATS, TABLES, Table, build_table, render_table

OPTIONS = {
    "ball-volume": {"p": "1..3,13,2000"},
    "entropy": {"p": [1, 40]},
    "penalty-mass": {"p": "1,4,40", "penalty": "all", "delta": "1e-6,2.5"},
    "log-q": {"p": 3, "penalty": "all", "method": "chaining,concave"},
    "critical-values": {"p": "2", "alpha": "0.05,0.01"},
    "family-constants": {"family": "poisson"},
}


@pytest.fixture(scope="module", params=TABLES)
def table(request):
    return build_table(request.param, digits=40, **OPTIONS[request.param])


def test_the_digits_are_those_of_the_closed_form_rounded_the_safe_way(table):
    for row in json.loads(render_table(table, "json"))["rows"]:
        exact, printed = sp.sympify(row["closed form"]).evalf(55), sp.Float(row["value"], 55)
        error = (printed - exact) / abs(exact)
        assert abs(error) < 1e-39
        if row["kind"] == "certified":
            assert (-error if row.get("bound") == "lower" else error) > -1e-50


def test_every_format_holds_every_digit(table):
    rows = list(csv.DictReader(io.StringIO(render_table(table, "csv"))))
    assert len(rows) == len(table.rows)
    for format in FORMATS:
        text = render_table(table, format).replace(r"\allowbreak{}", "")
        assert all(row["value"].partition("e")[0] in text for row in rows)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(table, tmp_path):
    (tmp_path / "table.tex").write_text(render_table(table, "latex"), encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "table.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "table.pdf").exists()


def test_closed_forms_stay_short_in_a_huge_dimension():
    table = build_table("log-q", p=100_000, penalty="all")
    assert max(len(str(cell)) for row in table.rows for cell in row) < 500


def test_family_constants_meet_their_definitions():
    table = build_table("family-constants", family="poisson", mean=3, mu="1/4", reach=2)
    scale, reach, a = (float(row[table.columns.index("value")]) for row in table.rows)
    h = 2 * reach / scale
    assert 0.999 <= 3 * (np.expm1(h) - h) / (2 * reach**2) <= 1
    u = np.linspace(-2, 2, 400)
    ratio = 3 * (np.expm1(u) / 4 - np.expm1(u / 4)) / (scale * u / 4) ** 2
    assert 0.999 * ratio.min() <= a**2 <= ratio.min()


def test_text_stays_text():
    table = Table("50% & <b>", ("a|b",), (("=1+1",), ("x\x1b[0m",)))
    assert render_table(table, "csv").splitlines()[1] == "'=1+1"
    assert r"50\% \&" in render_table(table, "latex")
    assert r"a\|b" in render_table(table, "markdown")
    assert "\x1b" not in render_table(table, "text") and str(table).startswith("50% & <b>")
    assert "&lt;b&gt;" in table._repr_html_()


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("volume", {}, "unknown table"),
        ("entropy", {"delta": 1}, "not delta"),
        ("entropy", {"p": "5..1"}, "empty"),
        ("entropy", {"p": "1..x"}, "whole number"),
        ("entropy", {"p": "1..999999"}, "rows"),
        ("entropy", {"digits": "0"}, "digits"),
        ("penalty-mass", {"penalty": "cubic"}, "cubic"),
        ("penalty-mass", {"radius": 3}, "hybrid"),
        ("penalty-mass", {"delta": "-1"}, "positive"),
        ("family-constants", {"family": "poisson", "mean": 0}, "lies in"),
        ("family-constants", {"family": "gamma", "reach": 5}, "valid range"),
        ("log-q", {"epsilon": 2, "lambda_star": 1}, "lambda_star"),
    ],
)
def test_bad_options(name, options, reason):
    with pytest.raises(sb.SymboundError, match=reason):
        build_table(name, **options)


def test_the_default_reach_keeps_clear_of_a_removable_singularity():
    from symbound.bounds.theorems.rows import default_reach

    formulas = sb.Model("continuous_bernoulli").formulas
    assert default_reach(formulas, sp.Integer(1)) == sp.S.Half
    assert default_reach(formulas, sp.Integer(3)) == 1
