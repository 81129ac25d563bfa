"""One document in every format."""

import json
import math
import shutil
import subprocess
from fractions import Fraction
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from symbound.reports import render
from symbound.reports.document import (
    Document,
    Equation,
    Equations,
    Figure,
    Figures,
    Grid,
    Items,
    Math,
    Number,
    Paragraph,
    Section,
    Span,
)
from symbound.symbolic.parser import parse_expression

ODD = r"[T.a_b] <script>x</script> &amp; 100% #1 $x$ {y} ~^\input{z} *s* | `q` é Ж 幌 θ₀"
finite = st.floats(allow_nan=False, allow_infinity=False)


def document(text=ODD):
    formula = Math.of(parse_expression("Abs(eta)*y - log(1 + exp(eta))/sqrt(2)"))
    figures = [
        Figure("bound", "the bound", Number(1 / 3, "up"), "certified"),
        Figure("lost", text, Number(math.nan), "approximate"),
    ]
    row = [text, Number(-1e-300), Span(-math.inf, 2 / 3, outward=True), formula]
    blocks = [
        Paragraph(text, "note"),
        Items([text, text], "items", depths=[0, 1]),
        Grid(["name", "x", "set", "f"], [row, row], "rows", ["", "approximate", "certified", ""]),
        Figures(figures),
        Equations([Equation("loglik", "likelihood", Math("l", r"\ell"), formula)]),
    ]
    return Document(text, [Section(text, blocks)])


@settings(derandomize=True)
@given(finite, st.integers(1, 17))
def test_bounds_are_printed_on_the_safe_side(value, digits):
    low, high = (Fraction(str(Number(value, way, digits))) for way in ("down", "up"))
    assert low <= Fraction(value) <= high
    assert high - low <= abs(Fraction(value)) / 10 ** (digits - 1)


def test_a_narrow_interval_keeps_its_width():
    assert str(Span(1e6 + 0.001234, 1e6 + 0.005678, outward=True)) == (
        "[1000000.00123, 1000000.00568]"
    )


def test_json_is_strict_and_states_kinds():
    data = json.loads(render(document(), "json"), parse_constant=pytest.fail)
    assert (data["note"], data["bound"], data["lost"]) == (ODD, 1 / 3, None)
    assert data["rows"][0]["set"] == ["-Infinity", 2 / 3]
    assert data["kinds"]["bound"] == data["kinds"]["rows"]["set"] == "certified"


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_every_format_rounds_safely_and_states_kinds(format):
    text = render(document(), format)
    assert "0.333334" in text and "0.6667" in text
    assert "(certified)" in text and "certified" in text.partition("0.333334")[2]


def test_terminal_fits_80_columns_and_loses_no_figure():
    wide = Grid(["name", *"abcdefghijkl"], [["幌" * 70, *(Number(k + 0.12345) for k in range(12))]])
    text = render(Document("t", [*document("\x1b[2J" + ODD * 3).sections, Section("", [wide])]))
    assert max(map(cell_len, text.splitlines())) <= 80
    assert all(str(cell) in text for cell in wide.rows[0][1:])
    assert "\x1b" not in text


class Texts(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.texts = []
        self.feed(page)

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.mark.parametrize("text", [ODD, "1. first", "- x", "_a_ __b__", "[a](b)"])
def test_text_stays_text(text):
    markdown = MarkdownIt("commonmark").enable("table").render(render(document(text), "markdown"))
    assert Texts(markdown).texts.count(text) == 8
    assert Texts(render(document(text), "fragment")).texts.count(text) == 8


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    every_letter = " ".join(map(chr, [*range(0x250), *range(0x391, 0x3CA)]))
    both = Document("t", [*document().sections, Section("", [Paragraph(every_letter)])])
    (tmp_path / "report.tex").write_text(render(both, "latex"), "ascii")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "report.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-1000:]
