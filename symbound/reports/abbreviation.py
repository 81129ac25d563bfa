"""Long formulas as a paper would print them: in the mean, and with repeated parts named."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import sympy as sp

from symbound.symbolic.inverse import Inverse

_LONG = 16  # operations, up to which a formula is left as it is
_WORTH_A_NAME = 7

Definitions = list[tuple[sp.Symbol, sp.Expr]]


def abbreviate(
    formulas: Sequence[sp.Expr], known: Mapping[sp.Symbol, sp.Expr], letter: str
) -> tuple[list[sp.Expr], Definitions]:
    """Equal formulas in the `known` symbols and new ones, and the definitions of those used."""
    taken = {symbol.name for formula in formulas for symbol in formula.free_symbols}
    known = {name: value for name, value in known.items() if name.name not in taken}
    rules = dict(rule for name, value in known.items() for rule in _solved(name, value))
    long = [index for index, formula in enumerate(formulas) if sp.count_ops(formula) > _LONG]
    texts = [
        min(formulas[index], _rewritten(formulas[index], rules), key=sp.count_ops) for index in long
    ]
    names = (s for s in sp.numbered_symbols(letter, start=1, real=True) if s.name not in taken)
    named = []
    while (part := _most_repeated(texts)) is not None:
        named.append(next(names))
        texts = [*(text.xreplace({part: named[-1]}) for text in texts), part]
    shortened = dict(zip(long, texts, strict=False))
    used = set().union(*(text.free_symbols for text in texts))
    return [shortened.get(index, formula) for index, formula in enumerate(formulas)], [
        *zip(named, texts[len(long) :], strict=True),
        *((name, value) for name, value in known.items() if name in used),
    ]


def _solved(name: sp.Symbol, value: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """If name = a + b f for numbers a and b, then f = (name - a)/b."""
    shift, rest = value.as_independent(*value.free_symbols, as_Add=True)
    scale, core = rest.as_independent(*value.free_symbols, as_Add=False)
    if sp.count_ops(core) > 1:
        yield core, (name - shift) / scale


def _rewritten(formula: sp.Expr, rules: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    def gathered(product: sp.Mul) -> sp.Expr:
        """(2 - 2 m) x as 2 (1 - m) x, so that the numbers of a product cancel."""
        parts = (factor.as_base_exp() for factor in product.args)
        split = [
            (*base.primitive(), power) if power.is_Integer else (1, base, power)
            for base, power in parts
        ]
        return sp.Mul(*(piece for c, base, k in split for piece in (c**k, base**k)))

    return formula.xreplace(rules).replace(lambda node: node.is_Mul, gathered)


def _most_repeated(texts: Sequence[sp.Expr]) -> sp.Expr | None:
    counts = Counter(part for text in texts for part in _parts(text))
    sizes = {part: sp.count_ops(part) for part, count in counts.items() if count > 1}
    worthy = [part for part, size in sizes.items() if size >= _WORTH_A_NAME]
    return max(worthy, key=lambda part: sizes[part] * (counts[part] - 1), default=None)


def _parts(expression: sp.Expr) -> Iterator[sp.Expr]:
    """Every subexpression, but for those in which a variable is bound."""
    yield expression
    for part in expression.args[3:] if isinstance(expression, Inverse) else expression.args:
        if isinstance(part, sp.Expr):
            yield from _parts(part)
