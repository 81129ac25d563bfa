"""Documents as HTML that needs no script, font or other file: formulas are MathML, plots SVG."""

import html
from base64 import b64encode

from symbound.reports import document as parts

_STYLE = """
.symbound { line-height: 1.45; }
.symbound h1 { font-size: 1.4em; line-height: 1.25; overflow-wrap: anywhere; }
.symbound h2 { font-size: 1.1em; margin: 1.6em 0 0.5em; border-bottom: 1px solid #8886; }
.symbound p, .symbound ul { margin: 0.5em 0; }
.symbound li { overflow-wrap: anywhere; }
.symbound .wide { overflow-x: auto; margin: 0.6em 0; }
.symbound table { border-collapse: collapse; margin: 0; }
.symbound th, .symbound td { padding: 0.2em 1.2em 0.2em 0; text-align: left; vertical-align: baseline; }
.symbound thead { border-bottom: 1px solid #8888; }
.symbound thead tr + tr th { font-weight: normal; font-size: 0.85em; padding-top: 0; }
.symbound .figure { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.symbound math { math-style: normal; font-size: 1.1em; padding: 0.25em 0; }
.symbound figure { margin: 1.2em 0; break-inside: avoid; }
.symbound img { max-width: 100%; background: white; }
.symbound figcaption { font-size: 0.9em; }
"""  # noqa: E501
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
body {{ font-family: system-ui, sans-serif; max-width: 54em; margin: 2em auto; padding: 0 1em; }}
{style}</style>
</head>
<body>
{body}
</body>
</html>
"""


def render(document: parts.Document) -> str:
    return _PAGE.format(title=_cell(document.title), style=_STYLE, body=_body(document))


def render_fragment(document: parts.Document) -> str:
    return f"<style>{_STYLE}</style>\n{_body(document)}"


def _body(document: parts.Document) -> str:
    pieces = [f"<h1>{_cell(document.title)}</h1>"]
    pieces += document.pieces(lambda title: f"<h2>{_cell(title)}</h2>", _block)
    # The second and third classes keep a notebook from reading dollar signs as mathematics.
    return "\n".join(['<div class="symbound tex2jax_ignore mathjax_ignore">', *pieces, "</div>"])


def _cell(cell: parts.Cell) -> str:
    if isinstance(cell, parts.Math):
        from latex2mathml.converter import convert

        return convert(cell.latex).replace(' xmlns="http://www.w3.org/1998/Math/MathML"', "")
    if isinstance(cell, str):
        return html.escape(parts.typeset(cell))
    return str(cell).replace("inf", "∞")


def _block(block: parts.Block) -> str:
    match block:
        case parts.Paragraph(text):
            return f"<p>{_cell(text)}</p>"
        case parts.Items(texts) if texts:
            nest = ' style="list-style: none; margin-left: {:g}em"' if block.depths else ""
            items = (
                f"<li{nest.format(1.5 * depth)}>{_cell(text)}</li>"
                for depth, text in block.nested()
            )
            return "\n".join(["<ul>", *items, "</ul>"])
        case parts.Figures():
            return _block(block.grid())
        case parts.Grid(_, rows) if rows:
            return _table(block)
        case parts.Equations(equations):
            lines = [
                (e.label, parts.Math("", f"{e.left.latex} = {e.right.latex}")) for e in equations
            ]
            return _block(parts.Grid(("", ""), lines))
        case parts.Picture(svg, caption):
            source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
            image = f'<img src="{source}" alt="{_cell(caption.partition(". ")[0])}">'
            return f"<figure>{image}<figcaption>{_cell(caption)}</figcaption></figure>"
    return ""


def _table(grid: parts.Grid) -> str:
    styles = [' class="figure"' * grid.is_numeric(column) for column in range(len(grid.titles))]
    groups = []
    for group, tag, rows in (("thead", "th", grid.header()), ("tbody", "td", grid.rows)):
        lines = [
            "".join(f"<{tag}{s}>{_cell(cell)}</{tag}>" for s, cell in zip(styles, row, strict=True))
            for row in rows
        ]
        if lines:
            groups += [f"<{group}>", *(f"<tr>{line}</tr>" for line in lines), f"</{group}>"]
    return "\n".join(['<div class="wide"><table>', *groups, "</table></div>"])
