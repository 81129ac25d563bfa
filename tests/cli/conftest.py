"""The command line, run in this process from an empty folder that holds beetles.csv."""

import json
import shlex
import shutil
from dataclasses import dataclass

import pytest

from symbound.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, beetles_file):
    shutil.copy(beetles_file, tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(line):
        line = line.replace("BEETLES", 'beetles.csv "killed ~ dose" --trials exposed')
        status = main(shlex.split(line))
        return Outcome(status, *capsys.readouterr())

    return run
