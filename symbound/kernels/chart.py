"""A coordinate on the domain of d that does not round away the distance to an end."""

from dataclasses import dataclass

import sympy as sp

from symbound.kernels.program import (
    Node,
    apply,
    node,
    total,
    where,
)


@dataclass(frozen=True)
class Chart:
    """w = log(v - low) - log(high - v), less the term of an infinite end; on the line, w = v."""

    low: sp.Expr
    high: sp.Expr

    @property
    def sides(self) -> list[int]:
        return [side for side, end in ((1, self.low), (-1, self.high)) if end != -side * sp.oo]

    def coordinate(self, natural: sp.Expr) -> sp.Expr:
        ends = {1: self.low, -1: self.high}
        logarithms = [side * sp.log(side * (natural - ends[side])) for side in self.sides]
        return sp.Add(*logarithms) if logarithms else natural

    def natural(self, w: sp.Expr) -> sp.Expr:
        if len(self.sides) == 2:
            return self.low + (self.high - self.low) / (1 + sp.exp(-w))
        return (
            self.low + sp.exp(w)
            if self.sides == [1]
            else self.high - sp.exp(-w)
            if self.sides
            else w
        )

    def stretch_at(self, natural: sp.Expr) -> sp.Expr:
        """dv/dw."""
        if len(self.sides) == 2:
            return (natural - self.low) * (self.high - natural) / (self.high - self.low)
        return (
            natural - self.low
            if self.sides == [1]
            else self.high - natural
            if self.sides
            else sp.S.One
        )

    def _moves(self, w: Node, h: Node) -> dict[int, Node]:
        """How the logarithm of the distance to each end changes from w to w + h."""
        if len(self.sides) < 2:
            return {side: side * h for side in self.sides}
        moves = {}
        for side in self.sides:
            near = -apply("log1p", apply("expm1", -side * h) / (1 + apply("exp", side * w)))
            moves[side] = where(
                abs(h) < 0.5, near, _softplus(-side * w) - _softplus(-side * (w + h))
            )
        return moves

    def stretch(self, w: Node, h: Node) -> Node:
        """dv/dw at w + h over that at w."""
        return apply("exp", total(self._moves(w, h).values())) if self.sides else node(1)

    def advance(self, w: Node, h: Node) -> Node:
        """The change of v from w to w + h, over dv/dw at w."""
        if len(self.sides) < 2:
            return self.sides[0] * apply("expm1", self.sides[0] * h) if self.sides else h
        growth = apply("exp", apply("max", *self._moves(w, h).values()))
        return -apply("sign", h) * apply("expm1", -abs(h)) * growth

    def mixture(self, w: Node, h: Node, share: Node, rest: Node) -> Node:
        """The step from w to where v has gone `share` = 1 - `rest` of its way to w + h."""
        moves = self._moves(w, h).items()
        return total(s * _blend(move, share, rest) for s, move in moves) if moves else share * h

    def step(self, w: Node, advance: Node) -> Node:
        """The inverse of `advance`; NaN past an end."""
        both = len(self.sides) == 2
        shares = {s: 1 / (1 + apply("exp", s * w)) if both else node(1) for s in self.sides}
        steps = [s * apply("log1p", s * advance * share) for s, share in shares.items()]
        return total(steps) if steps else advance


def _blend(h: Node, share: Node, rest: Node) -> Node:
    """log(rest + share exp(h)), where share + rest = 1."""
    change, top = share * apply("expm1", h), apply("max", h, 0)
    far = top + apply("log", rest * apply("exp", -top) + share * apply("exp", h - top))
    return where((change > -0.5) & (h < 700), apply("log1p", change), far)


def _softplus(x: Node) -> Node:
    return apply("max", x, 0) + apply("log1p", apply("exp", -abs(x)))
