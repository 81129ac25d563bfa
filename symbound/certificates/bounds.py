"""Certificates of risk bounds and guaranteed sets: the problem, the claim and the tuning.

Checking evaluates the bound again at the stored tuning constants. It searches for nothing.
"""

import hashlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from symbound.bounds.verify.data_only import set_drop
from symbound.bounds.verify.ends import Tangent
from symbound.bounds.verify.evidence import RiskEvidence, SetEvidence
from symbound.bounds.verify.lemmas import NeverNegative, claim_of
from symbound.bounds.verify.setting import BoundedTruth, FamilyTruth, Likelihood, Rows, Setting
from symbound.certificates.codec import from_plain, to_plain
from symbound.errors import InputError, NotCertified, SymboundError
from symbound.proofs import checker
from symbound.proofs.spans import Floats
from symbound.proofs.tables import Tabulated
from symbound.symbolic.parser import to_text

MAX_ENTRIES = 25_000_000  # of the design matrix

Statement = tuple[str, list[str]]


@dataclass(frozen=True, eq=False)
class RiskClaim:
    alpha: float
    critical_value: float
    radius: float
    evidence: RiskEvidence

    def verify(self, never_negative: NeverNegative) -> Statement:
        setting = self.evidence.setting
        _check_problem(self.alpha, setting.rows, setting.theta0, self.evidence.basis)
        truth = _truth_text(setting)
        critical_value, radius = self.evidence.replay(self.alpha, never_negative)
        _follows(critical_value, self.critical_value, "critical value")
        _follows(radius, self.radius, "radius")
        statement = (
            f"With probability at least 1 - {self.alpha!r}, L has a maximiser, sup L - L(theta0) "
            f"<= {self.critical_value!r}, and |H^(1/2)(estimate - theta0)| <= {self.radius!r}, "
            f"where theta0 = {setting.theta0.tolist()} and H is minus the Hessian of E L there. "
        )
        return statement + _problem_text(setting.likelihood, setting.rows), [*_TRUSTED, truth]


@dataclass(frozen=True, eq=False)
class SetClaim:
    """`ends` bounds each −θⱼ and then each θⱼ from above; it is empty if there are no intervals."""

    alpha: float
    drop: float
    ends: tuple[float, ...]
    reasons: tuple[Tangent | float | None, ...]
    evidence: SetEvidence

    def verify(self, never_negative: NeverNegative) -> Statement:
        evidence, p = self.evidence, len(self.evidence.centre)
        bases = [evidence.basis, *(step.basis for step in evidence.tuning.rounds)]
        _check_problem(self.alpha, evidence.rows, evidence.centre, *bases)
        _require(evidence.y.shape == evidence.rows.weights.shape, "a response for each row")
        _follows(set_drop(evidence.local, self.alpha, evidence.tuning), self.drop, "drop")
        statement = (
            f"With probability at least 1 - {self.alpha!r}, L(theta0) >= L(centre) - "
            f"{self.drop!r}, where centre = {evidence.centre.tolist()}. "
        )
        if self.ends:
            axes = np.vstack([-np.eye(p), np.eye(p)])
            ends = evidence.ends(self.drop, axes, self.reasons, never_negative)
            for end, claimed in zip(ends, self.ends, strict=True):
                _follows(end, claimed, "end of an interval")
            intervals = [[-self.ends[j], self.ends[p + j]] for j in range(p)]
            statement += f"Every such theta0 lies in the intervals {intervals}. "
        statement += _problem_text(evidence.likelihood, evidence.rows, evidence.y)
        return statement, [*_TRUSTED, _MODEL_HOLDS]


_CLAIMS: dict[str, type[RiskClaim | SetClaim]] = {"risk bound": RiskClaim, "set": SetClaim}
_TRUSTED = (
    "The rows are independent, and the design and alpha were fixed before the responses were seen.",
    "d is the cumulant function of some distribution with the stated support, and so is convex.",
)
_MODEL_HOLDS = "Each response is the mean of weight/dispersion draws at v = g(x'theta0 + offset)."


@np.errstate(all="ignore")
def encode(result: Any) -> tuple[str, dict[str, Any]]:
    """The type and the body of a result's certificate, once it has been seen to check."""
    from symbound.bounds.tuning.lemmas import search_proof

    name, claim = _claim(result)
    lemmas = {}

    def never_negative(function: Tabulated) -> bool:
        if verdict := search_proof(function):
            lemmas[function] = checker.to_json(verdict)
        return bool(verdict)

    claim.verify(never_negative)
    return name, {"claim": to_plain(claim), "lemmas": list(lemmas.values())}


def _claim(result: Any) -> tuple[str, RiskClaim | SetClaim]:
    evidence = getattr(result, "evidence", None)
    if not isinstance(evidence, RiskEvidence | SetEvidence):
        raise InputError(
            "only a decided verdict, a risk bound or a guaranteed set has a certificate; "
            f"this {type(result).__name__} has none"
        )
    rows = evidence.setting.rows if isinstance(evidence, RiskEvidence) else evidence.rows
    if rows.X.size > MAX_ENTRIES:
        raise InputError(f"a certificate holds at most {MAX_ENTRIES:,} entries of the design")
    if isinstance(evidence, RiskEvidence):
        return "risk bound", RiskClaim(result.alpha, result.critical_value, result.radius, evidence)
    try:
        ends, reasons = result.axis_ends
    except NotCertified:
        ends, reasons = (), ()
    return "set", SetClaim(result.alpha, result.drop, tuple(ends), reasons, evidence)


@np.errstate(all="ignore")
def verify(name: str, body: Any) -> Statement:
    """What the certificate establishes, and what that assumes."""
    _require(name in _CLAIMS, "a known type")
    _require(isinstance(body, dict) and set(body) == {"claim", "lemmas"}, "a claim and its lemmas")
    try:
        lemmas = [checker.from_json(lemma) for lemma in body["lemmas"]]
        for lemma in lemmas:
            checker.verify(lemma)
        proved = [(lemma.claim, dict(lemma.where)) for lemma in lemmas if lemma]
        claim = from_plain(_CLAIMS[name], body["claim"])
        return claim.verify(lambda function: claim_of(function) in proved)
    except SymboundError:
        raise
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"the parts of the certificate do not fit together: {error}") from error


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise InputError(f"the certificate is malformed: it needs {what}")


def _follows(computed: float, claimed: float, what: str) -> None:
    if not computed <= claimed:
        raise NotCertified(
            f"the {what} {claimed!r} does not follow; the evidence gives {computed!r}"
        )


def _check_problem(alpha: float, rows: Rows, point: Floats, *bases: Floats) -> None:
    """The hypotheses that the bounds take for granted."""
    n, p = rows.X.shape
    _require(0 < alpha < 1, "an alpha between 0 and 1")
    _require(rows.offset.shape == rows.weights.shape == (n,), "an offset and a weight for each row")
    _require((rows.weights > 0).all() and 0 < rows.dispersion < math.inf, "positive weights")
    _require(point.shape == (p,) and all(b.shape == (p, p) for b in bases), "square bases")
    _require(all(np.isfinite(a).all() for a in (rows.X, rows.weights, point, *bases)), "numbers")
    box = rows.region
    _require(box is None or (box.shape == (p, 2) and (box[:, 0] < box[:, 1]).all()), "a region")


def _truth_text(setting: Setting) -> str:
    truth = setting.truth
    if truth is None:
        return _MODEL_HOLDS
    arrays = [part for part in vars(truth).values() if isinstance(part, np.ndarray)]
    _require(all(a.shape == setting.rows.weights.shape for a in arrays), "a truth for each row")
    stored = f"its stored values have the SHA-256 {_fingerprint(*arrays)}"
    if isinstance(truth, FamilyTruth):
        _require(truth.dispersion > 0, "a positive dispersion")
        return (
            f"Each response is the mean of weight/{truth.dispersion!r} draws, in {truth.support}, "
            f"from the family with cumulant function {to_text(truth.cumulant.expr)} on "
            f"{truth.cumulant.domain}, at v = {to_text(truth.natural)} for the row's m; {stored}."
        )
    if isinstance(truth, BoundedTruth):
        return f"Each response has the stored mean and lies in the stored range; {stored}."
    return f"Each response has the stored mean and sub-Gaussian scale; {stored}."


def _problem_text(likelihood: Likelihood, rows: Rows, *responses: Floats) -> str:
    n, p = rows.X.shape
    region = "" if rows.region is None else f" theta is confined to {rows.region.tolist()}."
    return (
        f"L is the sum of weight/dispersion * (y*g(eta) - d(g(eta))) with d(v) = "
        f"{to_text(likelihood.cumulant.expr)} on {likelihood.cumulant.domain}, g(eta) = "
        f"{to_text(likelihood.g)} on {likelihood.valid}, y in {likelihood.support} and dispersion "
        f"{rows.dispersion!r}.{region} The stored data have {n} rows, {p} columns and the SHA-256 "
        f"{_fingerprint(rows.X, rows.offset, rows.weights, *responses)}."
    )


def _fingerprint(*arrays: Floats) -> str:
    """Of the arrays one after another, by rows, as little-endian float64."""
    return hashlib.sha256(b"".join(a.astype("<f8").tobytes() for a in arrays)).hexdigest()
