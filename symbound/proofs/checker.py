"""Replays a verdict rule by rule. It does no search, and imports none."""

from collections.abc import Iterator, Sequence
from typing import Any

from symbound.errors import InputError, NotCertified
from symbound.proofs.algebra import Stuck, need
from symbound.proofs.claims import Claim, read_constant
from symbound.proofs.goals import Goal, Step
from symbound.proofs.rules import deduce
from symbound.proofs.verdict import Verdict

MAX_DEPTH = 100  # of a proof


def verify(verdict: Verdict) -> str:
    """The statement that the verdict establishes. Raises NotCertified if a step does not hold."""
    claim = Claim(verdict.claim, tuple(verdict.where.items()))
    try:
        if verdict.status == "proved":
            for _ in _replay(claim.goals(), verdict.proof, "", set()):
                pass
            return verdict.statement
        need(verdict.status == "refuted", "an undecided verdict establishes nothing")
        point = verdict.point or {}
        failure = claim.fails_at({name: read_constant(text) for name, text in point.items()})
        need(failure, "the claim does not fail at the witness")
    except (Stuck, RecursionError) as error:
        raise NotCertified(f"the proof does not hold: {error}") from error
    at = ", ".join(f"{name} = {' '.join(text.split())}" for name, text in point.items())
    return f"it is not true that {verdict.statement}: it is {failure}" + (at and f" at {at}")


def explain(verdict: Verdict) -> tuple[str, ...]:
    """The lines of a proof."""
    goals = Claim(verdict.claim, tuple(verdict.where.items())).goals()
    lines = _replay(goals, verdict.proof, "", set())
    return tuple(f"{label} {goal}. {reason}" for label, goal, reason in lines)


def _replay(
    goals: Sequence[Goal], steps: Sequence[Step], prefix: str, proved: set[Goal]
) -> Iterator[tuple[str, Goal, str]]:
    need(len(goals) == len(steps), f"{len(goals)} goal(s) have {len(steps)} proof(s)")
    for index, (goal, step) in enumerate(zip(goals, steps, strict=True), start=1):
        label = f"{prefix}{index}."
        if step == Step("above"):
            need(goal in proved, f"the goal of step {label} has not been proved before")
            yield label, goal, "Shown above."
            continue
        try:
            deduction = deduce(goal, step.rule, step.arguments)
        except Stuck as error:
            raise Stuck(f"in step {label} {error}") from error
        yield label, goal, deduction.reason
        yield from _replay(deduction.goals, step.parts, label, proved)
        proved.add(goal)


def to_json(verdict: Verdict) -> dict[str, Any]:
    """A proved or refuted verdict as plain data."""
    if verdict.status == "undecided":
        raise NotCertified(f"an undecided claim has no certificate: {verdict.reason}")
    data = {
        "status": verdict.status,
        "claim": verdict.claim,
        "where": list(map(list, verdict.where.items())),
    }
    if verdict.point is not None:
        return data | {"witness": dict(verdict.point)}
    return data | {"proof": list(map(_step_to_json, verdict.proof))}


def from_json(data: Any) -> Verdict:
    """The verdict that `to_json` wrote. It is not verified yet."""
    match data:
        case {"claim": str(claim), "where": list(pairs), "status": status, **rest} if (
            all(_texts(pair) and len(pair) == 2 for pair in pairs)
            and len(where := dict(pairs)) == len(pairs)
            and len(rest) == 1
        ):
            if status == "proved" and isinstance(steps := rest.get("proof"), list):
                return Verdict(status, claim, where, proof=_steps_from_json(steps, MAX_DEPTH))
            point = rest.get("witness")
            if status == "refuted" and isinstance(point, dict) and _texts(list(point.values())):
                return Verdict(status, claim, where, point=point)
    raise InputError("a verdict needs a status, a claim, its ranges, and a proof or a witness")


def _texts(data: Any) -> bool:
    return isinstance(data, list) and all(isinstance(item, str) for item in data)


def _step_to_json(step: Step) -> dict[str, Any]:
    data = {
        "rule": step.rule,
        "with": list(step.arguments),
        "then": list(map(_step_to_json, step.parts)),
    }
    return {key: value for key, value in data.items() if value}


def _steps_from_json(data: Any, depth: int) -> tuple[Step, ...]:
    if depth == 0 or not isinstance(data, list):
        raise InputError(f"a proof is a list of steps, nested at most {MAX_DEPTH} deep")
    steps = []
    for item in data:
        if not (
            isinstance(item, dict)
            and set(item) <= {"rule", "with", "then"}
            and isinstance(item.get("rule"), str)
            and _texts(item.get("with", []))
        ):
            raise InputError("a step of a proof needs a rule, and its arguments as text")
        parts = _steps_from_json(item.get("then", []), depth - 1)
        steps.append(Step(item["rule"], tuple(item.get("with", [])), parts))
    return tuple(steps)
