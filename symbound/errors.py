"""The errors that symbound raises on purpose."""


class SymboundError(Exception):
    """The base of every error below."""


class InputError(SymboundError, ValueError):
    """The input is malformed, out of range, or past a stated limit."""


class SeparationError(SymboundError):
    """The likelihood has no maximiser; `infinite` names the coefficients that run away."""

    def __init__(self, message: str, infinite: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.infinite = infinite


class ConvergenceError(SymboundError):
    """An iteration stopped before it reached its answer."""


class NotCertified(SymboundError):
    """A condition of a bound failed; the message names it and what would mend it."""


class TimeLimitError(SymboundError):
    """A symbolic computation was stopped at its time limit."""
