"""The inverse of a monotone function that has no closed form, as a SymPy function."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import mpmath
import sympy as sp

_DOUBLINGS = 4  # of the working precision, before `evalf` gives up


class Inverse(sp.Function):
    """`Inverse(Lambda(t, f), low, high, x)` is the t in (low, high) with f(t) = x.

    f is continuous and strictly monotone on (low, high), and x is one of its values.
    """

    nargs = 4

    @classmethod
    def of(cls, f: sp.Expr, variable: sp.Symbol, low: Any, high: Any, x: Any) -> sp.Expr:
        """The value of `variable` in (low, high) at which `f` equals `x`."""
        taken = {s.name for s in f.atoms(sp.Symbol) - {variable}}
        name = "t"
        while name in taken:
            name += "t"
        bound = sp.Symbol(name, real=True)
        return cls(sp.Lambda(bound, f.xreplace({variable: bound})), low, high, x)

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        function, _, _, x = self.args
        (t,), f = function.variables, function.expr
        drift = sp.S.Zero if symbol == t else f.diff(symbol).xreplace({t: self})
        return (x.diff(symbol) - drift) / f.diff(t).xreplace({t: self})

    def _eval_is_real(self) -> bool:
        return True

    def _eval_is_positive(self) -> bool | None:
        return True if self.args[1].is_extended_nonnegative else None

    def _eval_is_negative(self) -> bool | None:
        return True if self.args[2].is_extended_nonpositive else None

    def _eval_is_commutative(self) -> bool:
        return True

    @property
    def is_number(self) -> bool:
        return not self.free_symbols

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        if self.free_symbols:
            return None
        function, *rest = self.args
        previous = None
        for doubling in range(_DOUBLINGS + 1):  # f may cancel, so two precisions must agree
            with mpmath.workprec((prec + 20) << doubling):
                bits = mpmath.mp.prec
                root = _root(_on_mpmath(function), *(a._to_mpmath(bits, False) for a in rest))
                if previous is not None and abs(root - previous) <= mpmath.ldexp(abs(root), -prec):
                    return sp.Float(root, precision=prec)
                if previous is not None and mpmath.isnan(root) and mpmath.isnan(previous):
                    return sp.nan
            previous = root
        return sp.Float(0) if abs(root) < mpmath.ldexp(1, -4 * prec) else None

    @staticmethod
    def _imp_(f: Callable[[Any], Any], low: Any, high: Any, x: Any) -> Any:
        """What `lambdify(..., "mpmath")` calls."""
        with mpmath.extraprec(mpmath.mp.prec):
            root = _root(f, mpmath.mpf(low), mpmath.mpf(high), mpmath.mpf(x))
        return +root

    # SymPy's printers go by class name, and would take this for the inverse of a matrix.
    def _sympystr(self, printer: Any) -> str:
        return f"Inverse({', '.join(printer._print(a) for a in self.args)})"

    _sympyrepr = _sympystr

    def _mpmathcode(self, printer: Any) -> str:
        function, *rest = self.args
        parts = [printer._print(a) for a in (*function.variables, function.expr, *rest)]
        return "Inverse(lambda {}: {}, {}, {}, {})".format(*parts)

    def _pretty(self, printer: Any) -> Any:
        return printer._helper_print_function(self.func, self.args, func_name="Inverse")

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        function, _, _, x = self.args
        parts = (printer._print(a) for a in (*function.variables, function.expr, x))
        text = r"\left[{} \mapsto {}\right]^{{-1}}\left({}\right)".format(*parts)
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"


@lru_cache(maxsize=64)
def _on_mpmath(function: sp.Lambda) -> Callable[[Any], Any]:
    return sp.lambdify(function.variables, function.expr, "mpmath")


def _root(f: Callable[[Any], Any], low: Any, high: Any, x: Any) -> Any:
    """Solve f(t) = x at the working precision; NaN if x is not a value of f."""

    def place(s: Any) -> Any:  # maps the line onto (low, high)
        if mpmath.isinf(low):
            return mpmath.sinh(s) if mpmath.isinf(high) else high - mpmath.exp(-s)
        if mpmath.isinf(high):
            return low + mpmath.exp(s)
        gap = (high - low) / (1 + mpmath.exp(abs(s)))
        return low + gap if s < 0 else high - gap

    def miss(s: Any) -> Any:
        try:
            return mpmath.re(f(place(s))) - x
        except ZeroDivisionError:  # a removable singularity, or an end
            return mpmath.re(f(place(s + mpmath.sqrt(mpmath.eps)))) - x

    try:
        a, b = mpmath.mpf(-0.4), mpmath.mpf(0.7)
        at_a, at_b = miss(a), miss(b)
        if (at_b > at_a) == (at_a > 0):  # walk from a through b, towards the root
            a, b, at_a, at_b = b, a, at_b, at_a
        while at_a * at_b > 0:
            if abs(b) > 2**14 or at_a == at_b:
                return mpmath.nan
            a, at_a, b = b, at_b, 1.5 * b
            at_b = miss(b)
        # False position with the Illinois rule, and a bisection whenever three steps gain little.
        width, step = abs(b - a), 0
        while at_b and abs(b - a) > 4 * mpmath.eps * max(abs(b), mpmath.eps):
            step += 1
            c = b - at_b * (b - a) / (at_b - at_a)
            if step % 3 == 0:
                c, width = ((a + b) / 2 if abs(b - a) > width / 4 else c), abs(b - a)
            if not min(a, b) < c < max(a, b):
                c = (a + b) / 2
            at_c = miss(c)
            a, at_a = (b, at_b) if at_c * at_b < 0 else (a, at_a / 2)
            b, at_b = c, at_c
    except ZeroDivisionError:
        return mpmath.nan
    return mpmath.nan if mpmath.isnan(at_b) else place(b)
