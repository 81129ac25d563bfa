from pathlib import Path

import numpy as np
import pandas as pd
import pytest

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


@pytest.fixture
def published():
    """Reads a public data set that is kept beside the repository."""

    def read(name):
        if not DATA.is_dir():
            pytest.skip("the reference data is not here")
        return pd.read_csv(DATA / f"{name}.csv")

    return read


@pytest.fixture
def rng():
    return np.random.default_rng(20)
