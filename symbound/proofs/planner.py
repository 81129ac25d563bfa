"""Best-first search for the proof of a goal: the goal that looks easiest is worked on next."""

import contextlib
import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from symbound.proofs import samples
from symbound.proofs.algebra import Stuck
from symbound.proofs.goals import Goal, Step
from symbound.proofs.moves import CONSTANT_MOVES, FALLING_MOVES, MOVES
from symbound.proofs.moves.move import Move, difficulty
from symbound.proofs.rules import deduce

_MAX_TERMS = 1_500
_STEP = 0.3  # the cost of any step, so that no branch is followed for ever


@dataclass(eq=False)
class _Node:
    goal: Goal
    cost: float
    plans: list[_Plan] = field(default_factory=list)
    waiting: list[_Plan] = field(default_factory=list)  # the plans that need it next
    solved: _Plan | None = None
    penalty: float = 0  # on its other moves, once it has been factored


@dataclass(eq=False)
class _Plan:
    """A way to prove a node: steps, each with the goals that it leaves."""

    node: _Node
    cost: float
    steps: list[tuple[Step, tuple[Goal, ...]]]
    open: list[Goal]


def _burden(plan: _Plan) -> float:
    """An easy goal is worth little if a hard one has to follow it."""
    first, *later = (difficulty(goal.f) for goal in plan.open)
    return 0.7 * (max([first, *later]) - first)


@dataclass(order=True)
class _Task:
    """Moves to try on a node. None among them is a pause, after which other work may come first."""

    priority: float
    ticket: int
    node: _Node = field(compare=False)
    moves: Iterator[Move | None] = field(compare=False)
    penalty: float = field(default=0, compare=False)  # the part of the node's that it has borne


class Planner:
    """Works on one goal at a time, and remembers what it has proved."""

    def __init__(self) -> None:
        self.nodes: dict[Goal, _Node] = {}
        self.agenda: list[_Task] = []
        self.idle: list[_Task] = []  # on goals that nothing needs at present
        self.ticket = itertools.count()

    def work(self, goal: Goal) -> Iterator[None]:
        """Yields after each piece of work, until the goal is proved or nothing is left to try."""
        root = self._node(goal, 0)
        self._wake()
        while root.solved is None and self.agenda:
            task = heapq.heappop(self.agenda)
            if not self._serves(task.node, root, set()):
                self.idle.append(task)
            elif extra := task.node.penalty - task.penalty:
                task.penalty = task.node.penalty
                self._delay(task, extra)
            else:
                self._run(task)
                yield

    def _run(self, task: _Task) -> None:
        with contextlib.suppress(Stuck):
            for found in task.moves:
                if found is None:
                    self._delay(task, _STEP)
                else:
                    self._try(task.node, found)
                if found is None or task.node.solved:
                    return

    def _delay(self, task: _Task, extra: float) -> None:
        task.priority += extra
        heapq.heappush(self.agenda, task)

    def _wake(self) -> None:
        """Take up idle tasks again, once a plan has come to need a goal that was met before."""
        for task in self.idle:
            if task.node.solved is None:
                self._delay(task, 0)
        self.idle = []

    def is_proved(self, goal: Goal) -> bool:
        return goal in self.nodes and self.nodes[goal].solved is not None

    def proof(self, goal: Goal, shown: set[Goal]) -> Step:
        """The proof of a proved goal. It refers back to goals in `shown`, and adds its own."""
        plan = self.nodes[goal].solved
        assert plan is not None
        if goal in shown and plan.steps[0][0].rule != "evident":
            return Step("above")

        def chain(steps: list[tuple[Step, tuple[Goal, ...]]]) -> Step:
            (step, goals), *rest = steps
            parts = [self.proof(g, shown) for g in (goals[:-1] if rest else goals)]
            return replace(step, parts=(*parts, *([chain(rest)] if rest else [])))

        result = chain(plan.steps)
        shown.add(goal)
        return result

    def resisting(self, goal: Goal) -> Goal:
        """The piece of an unproved goal that is left after the splits that made progress."""
        for plan in self.nodes[goal].plans if goal in self.nodes else ():
            step, goals = plan.steps[0]
            names = {x.name for x in plan.open[0].f.variables} if plan.open else None
            if step.rule == "split" and names == {x.name for x in goal.f.variables}:
                unproved = [g for g in goals if not self.is_proved(g)]
                if len(unproved) == 1:
                    return self.resisting(unproved[0])
        return goal

    def _serves(self, node: _Node, root: _Node, seen: set[_Node]) -> bool:
        if node.solved or node in seen:
            return False
        seen.add(node)
        return node is root or any(self._serves(plan.node, root, seen) for plan in node.waiting)

    def _node(self, goal: Goal, cost: float) -> _Node:
        if goal not in self.nodes:
            node = self.nodes[goal] = _Node(goal, cost)
            if goal.is_evident():
                node.solved = _Plan(node, cost, [(Step("evident"), ())], [])
            elif len(goal.f.terms) <= _MAX_TERMS:
                priority = cost + difficulty(goal.f)
                makers = (
                    FALLING_MOVES if goal.along else MOVES if goal.f.variables else CONSTANT_MOVES
                )
                for delay, maker in makers:
                    self._delay(_Task(priority, next(self.ticket), node, maker(goal)), delay)
        return self.nodes[goal]

    def _try(self, node: _Node, found: Move) -> None:
        steps, left = [], [node.goal]
        if any([step for step, _ in plan.steps] == list(found.steps) for plan in node.plans):
            return
        try:
            for step in found.steps:
                goals = deduce(left.pop(), step.rule, step.arguments).goals
                steps.append((step, goals))
                left += goals
        except Stuck:
            return
        if node.goal not in left and all(
            self.is_proved(g) or samples.is_plausible(g) for g in left
        ):
            node.plans.append(_Plan(node, node.cost + _STEP + found.cost, steps, left))
            node.penalty += found.penalty
            self._advance(node.plans[-1])

    def _advance(self, plan: _Plan) -> None:
        while plan.open and self._node(plan.open[0], plan.cost + _burden(plan)).solved:
            plan.open.pop(0)
        if plan.open:
            needed = self.nodes[plan.open[0]]
            if needed.waiting:
                self._wake()
            needed.waiting.append(plan)
        elif plan.node.solved is None:
            plan.node.solved = plan
            for parent in plan.node.waiting:
                if parent.node.solved is None:
                    parent.cost = max(parent.cost - _STEP, parent.node.cost)  # it has gained ground
                    self._advance(parent)
