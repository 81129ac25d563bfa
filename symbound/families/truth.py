"""What is assumed of the responses when the model is not taken to be right."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symbound.errors import InputError
from symbound.families.family import Family, as_family


@dataclass(frozen=True, eq=False)
class Truth:
    """Independent responses with stated means, on the scale of the mean (shares for binomial).

    Under `Truth(family, means, dispersion)` a row of weight w is the mean of w/dispersion copies.
    `low`, `high` and `scale` describe a row's response itself; each is a number or one a row.
    """

    family: Any  # a Family or its name; a Family or None once built
    means: Any
    dispersion: float | None = None
    low: Any = None
    high: Any = None
    scale: Any = None

    @classmethod
    def bounded(cls, means: ArrayLike, low: ArrayLike, high: ArrayLike) -> Truth:
        """Any responses with these means that lie in [low, high]."""
        return cls(None, means, low=low, high=high)

    @classmethod
    def sub_gaussian(cls, means: ArrayLike, scale: ArrayLike) -> Truth:
        """Any responses with log E exp(t (Y - mean)) <= (scale t)**2 / 2 for every t."""
        return cls(None, means, scale=scale)

    def __post_init__(self) -> None:
        given = {
            name for name in ("family", "low", "high", "scale") if getattr(self, name) is not None
        }
        if given not in ({"family"}, {"low", "high"}, {"scale"}):
            raise InputError("a truth states a family, or low and high, or a scale")
        object.__setattr__(self, "means", _numbers("means", self.means))
        for name in given - {"family"}:
            numbers = _numbers(name, getattr(self, name))
            if np.ndim(numbers) and np.ndim(self.means) and len(numbers) != len(self.means):
                raise InputError(
                    f"the truth has {len(self.means)} means but {len(numbers)} values of {name}"
                )
            object.__setattr__(self, name, numbers)
        if self.family is not None:
            object.__setattr__(self, "family", as_family(self.family))
            self._check_family(self.family)
        elif self.dispersion is not None:
            raise InputError("only a truth from a family has a dispersion")
        elif self.scale is not None:
            if np.any(self.scale <= 0):
                raise InputError("the scale of a sub-Gaussian truth must be positive")
        elif not np.all(
            (self.low <= self.means) & (self.means <= self.high) & (self.low < self.high)
        ):
            raise InputError("a bounded truth needs low < high, and every mean between them")

    def _check_family(self, family: Family) -> None:
        family.require_values()
        outside = np.flatnonzero(~family.means.contains(self.means))
        if len(outside):
            found = np.ravel(self.means)[outside[0]]
            raise InputError(
                f"a mean of the family {family} must lie in {family.means}, not {found:g}"
            )
        if self.dispersion is not None:
            dispersion = _numbers("dispersion", self.dispersion)
            if np.ndim(dispersion) or dispersion <= 0:
                raise InputError("the dispersion of a truth must be one positive number")
            object.__setattr__(self, "dispersion", dispersion)


def _numbers(name: str, given: ArrayLike) -> Any:
    """A float, or a private read-only vector of them."""
    try:
        numbers = np.array(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"the truth's {name} must be numbers: {error}") from None
    if numbers.ndim > 1 or not numbers.size or not np.isfinite(numbers).all():
        raise InputError(f"the truth's {name} must be finite: one number, or one for each row")
    numbers.flags.writeable = False
    return numbers if numbers.ndim else float(numbers)
