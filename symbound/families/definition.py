"""What a user or the catalogue states about a family, before anything is derived."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import sympy as sp

from symbound.families.parameters import Setting, read_settings, symbols_of
from symbound.families.symbols import RESERVED
from symbound.symbolic.ranges import Range


@dataclass(frozen=True)
class Definition:
    """One expression, and the range of its variable: v for a cumulant or a density, else m.

    `settings` gives parameters their values or ranges. `catalogued` marks a named family, which
    is known to be a distribution and is proved valid by the tests, not at each start.
    """

    name: str
    kind: Literal["cumulant", "variance", "density"]
    expression: sp.Expr
    extent: Range | None = None
    support: Range | None = None
    has_dispersion: bool = False
    discrete: bool = False
    settings: tuple[Setting, ...] = ()
    catalogued: bool = False

    def given(self, values: dict[str, Any]) -> Definition:
        """The definition with values or ranges for some of its free parameters."""
        fixed = {name: s for name, s in self.settings if not isinstance(s, Range)}
        free = symbols_of(self.expression, self.extent, self.support, *fixed.values())
        new = read_settings(values, free - RESERVED - set(fixed), f"the family {self.name}")
        numbers = {name: s for name, s in new.items() if not isinstance(s, Range)}
        old = {name: s.xreplace(numbers) if name in fixed else s for name, s in self.settings}  # type: ignore[union-attr]
        return replace(self, settings=tuple(sorted((old | new).items(), key=lambda s: s[0].name)))
