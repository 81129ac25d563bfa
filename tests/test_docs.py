"""The manual's examples run, its links lead somewhere, and it covers the public interface."""

import re
import shlex
import shutil
import sys
import types
from pathlib import Path

import pytest
import typer

import symbound as sb
from symbound.cli import main
from symbound.cli.commands import app

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page):
    """The Python blocks, and the shell lines that start with `symbound`, in order."""
    text = page.read_text("utf-8")
    for block in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
        if block[1] == "python":
            yield compile("\n" * text.count("\n", 0, block.start(2)) + block[2], page, "exec")
        elif block[1] in ("sh", "bash", "shell", "console"):
            for line in block[2].replace("\\\n", " ").splitlines():
                if line.removeprefix("$ ").startswith("symbound "):
                    yield line.removeprefix("$ ")


def run_line(line, capsys):
    """Run a command. It exits with 0 unless its comment says otherwise, as in `# exit 1`."""
    words, target = shlex.split(line, comments=True)[1:], None
    if ">" in words:
        *words, _, target = words
    expected = re.search(r"# .*exit (\d)", line)
    capsys.readouterr()
    assert main(words) == (int(expected[1]) if expected else 0), (line, capsys.readouterr())
    if target:
        Path(target).write_text(capsys.readouterr().out, "utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch, capsys, beetles_file):
    shutil.copy(beetles_file, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    module = types.ModuleType("manual")
    monkeypatch.setitem(sys.modules, "manual", module)
    for example in examples(page):
        if isinstance(example, str):
            run_line(example, capsys)
        else:
            exec(example, vars(module))


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:|#)([\w./-]+\.\w+)(?:#[\w-]*)?\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_reference_covers_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [name for name in sb.__all__ if not re.search(rf"\bsb\.{name}\b", reference)] == []


def test_manual_covers_every_option():
    manual = (ROOT / "docs" / "command-line.md").read_text("utf-8")
    commands = typer.main.get_command(app).commands.values()
    flags = {flag for c in commands for p in c.params for flag in p.opts if flag.startswith("--")}
    assert sorted(flag for flag in flags if not re.search(rf"{flag}(?![\w-])", manual)) == []
