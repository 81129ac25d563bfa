import math

import pytest
import sympy as sp

from symbound.errors import InputError
from symbound.symbolic.ranges import Range


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("(-pi/2,Max(1, 2)]", "(-pi/2, 2]"),
        ("[-inf, 0.5)", "(-oo, 1/2)"),
        ((0, math.inf), "[0, oo)"),
        (sp.Interval.Lopen(0, 1), "(0, 1]"),
        ("[1, 1]", "[1, 1]"),
        ("(-oo, erfinv(1/3))", "(-oo, erfinv(1/3))"),
    ],
)
def test_reading(source, text):
    assert str(Range.parse(source)) == text
    assert Range.parse(text) == Range.parse(source)


def test_only_closed_ends_belong():
    found = Range.parse("(0, 1]").contains([0, 0.5, 1, 2, math.nan])
    assert found.tolist() == [False, True, True, False, False]


@pytest.mark.parametrize(
    "source", ["", "0, 1", "(1, 0)", "(1, 1]", "(0, x)", "(0, 1, 2)", "[oo, oo]", 3]
)
def test_bad_ranges_are_refused(source):
    with pytest.raises(InputError):
        Range.parse(source)
