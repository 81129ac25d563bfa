import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from symbound.errors import InputError, TimeLimitError
from symbound.symbolic.timelimit import time_limit


def spin(outer, inner):
    with time_limit(outer, "outer"), time_limit(inner, "inner"):
        while True:
            with contextlib.suppress(Exception):
                sum(range(100))


@pytest.mark.parametrize(("limits", "name"), [((0.02, 600), "outer"), ((600, 0.02), "inner")])
def test_the_first_limit_to_expire_stops_the_work_in_any_thread(limits, name):
    with pytest.raises(TimeLimitError, match=name):
        spin(*limits)
    with ThreadPoolExecutor(1) as pool, pytest.raises(TimeLimitError, match=name):
        pool.submit(spin, *limits).result()


def test_an_interruption_never_lands_after_its_block():
    outcomes = set()
    for size in [1, 10**3, 10**4, 10**5, 10**6] * 6:
        try:
            with time_limit(1e-3, "work"):
                outcomes.add(bool([None for _ in range(size)]))
        except TimeLimitError:
            outcomes.add(False)
    assert outcomes == {True, False}


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), "1"])
def test_a_limit_must_be_positive(seconds):
    with pytest.raises(InputError), time_limit(seconds, "work"):
        pass
