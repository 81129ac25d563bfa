"""Fixtures for every test."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def beetles_file():
    """Bliss's beetle mortality table: dose, exposed, killed."""
    return ROOT / "beetles.csv"
