"""Text to SymPy and back, without eval. Every name is a real variable unless it is called."""

import math
import numbers
from collections.abc import Callable
from fractions import Fraction
from types import MappingProxyType

import sympy as sp
from sympy.printing.str import StrPrinter

from symbound.errors import InputError
from symbound.symbolic.syntax import MAX_BITS, Node, check_power, quoted, read_expression

type Source = str | sp.Expr | int | float | Fraction

CONSTANTS = MappingProxyType({"pi": sp.pi, "E": sp.E, "oo": sp.oo, "EulerGamma": sp.EulerGamma})
MAX_ORDER = 200  # of a number given to a function that SymPy expands, as in gamma(200)


def symbol(name: str) -> sp.Symbol:
    """The real variable of this name."""
    return sp.Symbol(name, real=True)


def parse_expression(source: Source) -> sp.Expr:
    """A SymPy expression in real variables and exact numbers; 0.1 means 1/10."""
    if isinstance(source, str):
        return build(read_expression(source))
    if isinstance(source, sp.Expr):
        exact = {number: _decimal(number) for number in source.atoms(sp.Float)}
        return _real(source.xreplace(exact | {s: symbol(s.name) for s in source.free_symbols}))
    if isinstance(source, numbers.Rational) and not isinstance(source, bool):
        return sp.Rational(int(source.numerator), int(source.denominator))
    if isinstance(source, numbers.Real) and not isinstance(source, bool):
        value = float(source)
        return sp.Rational(repr(value)) if math.isfinite(value) else _real(sp.Float(value))
    raise InputError(f"expected text, a number or a SymPy expression, not {type(source).__name__}")


def to_text(expression: sp.Basic) -> str:
    """Text that `parse_expression` reads back as the same expression."""
    return _Printer().doprint(expression)


def faithful_text(source: sp.Basic) -> str:
    """The text of a user's SymPy object, refused if a symbol would read as something else."""
    symbols = _real(source).free_symbols
    names = [to_text(s) for s in symbols]
    for s, name in zip(symbols, names, strict=True):
        if not name.isidentifier() or name in CONSTANTS:
            raise InputError(f"{quoted(name)} cannot be the name of a variable")
        if s.is_Dummy and names.count(name) > 1:
            raise InputError(f"two different symbols are named {quoted(name)}")
    return to_text(source)


def build(tree: Node) -> sp.Expr:
    """The SymPy expression of a tree. SymPy may cancel parts of it, as in x/x."""
    if isinstance(tree.value, Fraction):
        return sp.Rational(tree.value.numerator, tree.value.denominator)
    if tree.head == "name":
        return CONSTANTS[tree.value] if tree.value in CONSTANTS else symbol(tree.value)
    if tree.head == "call" and tree.value == "Inverse":
        return _inverse(tree.parts)
    parts = [build(part) for part in tree.parts]
    try:
        result = _call(tree.value, parts) if tree.head == "call" else _OPERATORS[tree.head](*parts)
        # SymPy evaluates numbers to find their signs, which never ends on a tower of exponentials.
        factors = (f for term in sp.Add.make_args(result) for f in sp.Mul.make_args(term))
        if _bits(result) > MAX_BITS or any(_is_huge(f) for f in factors if f.is_number):
            raise InputError(f"a number is longer than the limit of {MAX_BITS} bits")
        return _real(result)
    except InputError:
        raise
    except (ValueError, TypeError, ArithmeticError) as error:
        raise InputError(f"cannot apply {tree.value or tree.head}: {error}") from error


def _is_huge(number: sp.Expr) -> bool:
    if number.is_Atom or number.has(sp.Lambda):
        return False
    size = abs(number.evalf(3))
    return bool(size.is_Float and size > sp.Float(2) ** MAX_BITS)


def _decimal(number: sp.Float) -> sp.Rational:
    return sp.Rational(repr(float(number)) if sp.Float(float(number)) == number else str(number))


def _real(expression: sp.Expr) -> sp.Expr:
    if expression.has(sp.nan, sp.zoo, sp.I, sp.AccumBounds) or (
        expression.is_number and expression.is_extended_real is False
    ):
        raise InputError(
            "the expression has no real value: it divides by zero, or leaves a function's domain"
        )
    return expression


def _bits(expression: sp.Expr) -> int:
    sizes = (max(abs(r.p), r.q).bit_length() for r in expression.atoms(sp.Rational))
    return max(sizes, default=0)


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base is sp.E or isinstance(base, sp.exp):
        _check_exponential(base.as_base_exp()[1] * exponent)
    elif (whole := exponent.as_coeff_Add()[0]).is_Rational:
        for factor in sp.Mul.make_args(base):
            root, inner = factor.as_base_exp()
            total = whole * inner if inner.is_Rational else whole
            check_power(_bits(root) if root.is_Rational else 0, Fraction(total.p, total.q))
    return base**exponent


def _check_exponential(argument: sp.Expr) -> None:
    """SymPy turns exp(k*log(a)) into a**k, which must keep to the limits of a power."""
    for term in sp.Add.make_args(argument):
        scale, rest = term.as_coeff_Mul()
        if scale.is_Rational and rest.has(sp.log):
            sizes = [_bits(logarithm) for logarithm in rest.atoms(sp.log)]
            check_power(max(sizes), Fraction(scale.p, scale.q))


def _call(name: str, arguments: list[sp.Expr]) -> sp.Expr:
    if name not in FUNCTIONS:
        raise InputError(f"unknown function {quoted(name)}; known are {', '.join(FUNCTIONS)}")
    function, counts = FUNCTIONS[name]
    if len(arguments) not in counts:
        raise InputError(f"{name} does not take {len(arguments)} argument(s)")
    orders = arguments if name in _EXPANDED else arguments[:1] if "bessel" in name else []
    if any(a.is_Rational and abs(a) > MAX_ORDER for a in orders):
        raise InputError(f"a number given to {name} is larger than the limit of {MAX_ORDER}")
    if any(a.has(sp.oo, -sp.oo) and a.is_number and not a.has(sp.Lambda) for a in arguments):
        raise InputError(f"{name} cannot be applied to an infinite number")
    if name in ("polylog", "polygamma") and not arguments[0].is_Integer:
        raise InputError(f"the order of {name} must be a whole number")
    if name == "polylog" or (name == "binomial" and not arguments[0].is_Rational):
        return function(*arguments, evaluate=False)  # SymPy can take minutes to expand these
    return function(*arguments)


def _inverse(parts: tuple[Node, ...]) -> sp.Expr:
    from symbound.symbolic.inverse import Inverse

    function = parts[0]
    shape = (len(parts), function.value, len(function.parts))
    if shape != (4, "Lambda", 2) or not (variable := build(function.parts[0])).is_Symbol:
        raise InputError("write an inverse function as Inverse(Lambda(t, f), low, high, x)")
    return Inverse(sp.Lambda(variable, build(function.parts[1])), *map(build, parts[1:]))


_OPERATORS: MappingProxyType[str, Callable[..., sp.Expr]] = MappingProxyType(
    {"+": sp.Add, "*": sp.Mul, "-": lambda a: -a, "/": lambda a: 1 / a, "**": _power}
)
_EXPANDED = (
    "gamma",
    "loggamma",
    "factorial",
    "digamma",
    "trigamma",
    "polygamma",
    "binomial",
    "polylog",
)
_CIRCULAR = ("sin", "cos", "tan", "cot", "sec", "csc", "asin", "acos", "atan", "acot")
_UNARY = (
    *("sqrt", "cbrt", "Abs", "sign", "erf", "erfc", "erfi", "erfinv", "erfcinv", "Ei"),
    *_CIRCULAR,
    *(name + "h" for name in _CIRCULAR),
    *_EXPANDED[:5],
)
# name: (the SymPy function, the numbers of arguments that it takes)
FUNCTIONS: MappingProxyType[str, tuple[Callable[..., sp.Expr], range]] = MappingProxyType(
    {
        "exp": (lambda a: _power(sp.E, a), range(1, 2)),
        "expm1": (lambda a: _power(sp.E, a) - 1, range(1, 2)),
        "log": (sp.log, range(1, 3)),
        "ln": (sp.log, range(1, 2)),
        "log1p": (lambda a: sp.log(1 + a), range(1, 2)),
        "log2": (lambda a: sp.log(a, 2), range(1, 2)),
        "log10": (lambda a: sp.log(a, 10), range(1, 2)),
        "abs": (sp.Abs, range(1, 2)),
        "LambertW": (sp.LambertW, range(1, 3)),
        **{name: (getattr(sp, name), range(1, 2)) for name in _UNARY},
        **{"arc" + n[1:]: (getattr(sp, n), range(1, 2)) for n in _UNARY if n.startswith("a")},
        **{n: (getattr(sp, n), range(2, 3)) for n in ("besseli", "besselk")},
        **{n: (getattr(sp, n), range(2, 3)) for n in _EXPANDED[5:]},
        **{n: (getattr(sp, n.title()), range(2, 9)) for n in ("Min", "Max", "min", "max")},
    }
)


class _Printer(StrPrinter):
    def _print_Dummy(self, dummy: sp.Dummy) -> str:
        return f"_{dummy.name}"

    def _print_Float(self, number: sp.Float) -> str:
        return f"({_decimal(number)})"

    def _print_Relational(self, claim: sp.Rel) -> str:
        return f"{self._print(claim.lhs)} {claim.rel_op} {self._print(claim.rhs)}"

    def _print_Inverse(self, inverse: sp.Function) -> str:
        return f"Inverse({self.stringify(inverse.args, ', ')})"
