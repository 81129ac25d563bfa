"""Moves propose rules for a goal. A bad move costs time, but cannot make a proof wrong."""

from symbound.proofs.moves import calculus, cells, rewriting, splitting, tails

# Each maker of moves, after how much extra effort on other goals it is first asked.
MOVES = (
    (0.0, calculus.affine),
    (0.0, rewriting.factor),
    (0.05, splitting.periodic),
    (0.1, rewriting.absolute_values),
    (0.15, calculus.convex),
    (0.2, splitting.at_zeros),
    (0.3, cells.on_a_line),
    (0.35, rewriting.recurrence),
    (0.4, splitting.fewer_variables),
    (0.45, rewriting.polynomial),
    (0.5, rewriting.both_sides),
    (0.7, tails.expansions),
    (0.75, calculus.barriers),
    (0.8, calculus.differentiate),
    (1.2, splitting.at_points),
    (1.0, rewriting.angles),
    (2.0, rewriting.parts),
    (2.5, calculus.differentiate_further),
    (1.1, cells.round_a_zero),
    (3.0, cells.on_a_box),
    (3.5, splitting.speculative),
)
FALLING_MOVES = ((0.0, rewriting.factor), (0.5, calculus.falling))
CONSTANT_MOVES = ((0.0, rewriting.both_sides), (0.5, rewriting.angles))
