"""The paper's constants ω_p, ℚ_p and 𝔓*: closed forms, digits and enclosures."""

from symbound.constants.constant import Constant
from symbound.constants.geometry import ball_volume, entropy
from symbound.constants.penalties import Penalty, penalty_mass

__all__ = ["Constant", "Penalty", "ball_volume", "entropy", "penalty_mass"]
