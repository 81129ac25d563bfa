import re
import runpy
from pathlib import Path

import pytest

import symbound as sb

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted((ROOT / "derivations").glob("*.py"))


def manual():
    return "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_script_runs_and_reports(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out.strip()


def test_the_manual_links_every_script_and_no_other():
    assert set(re.findall(r"derivations/(\w+\.py)", manual())) == {s.name for s in SCRIPTS}


def test_the_manual_names_every_theorem():
    text = manual()
    assert [name for name in sb.theorems.__all__ if f"`{name}" not in text] == []
