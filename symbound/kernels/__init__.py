"""Formulas as numerically stable float64 functions."""

from symbound.kernels.compiled import RATES, Kernels, compile_kernels
from symbound.kernels.truths import stated_rate

__all__ = ["RATES", "Kernels", "compile_kernels", "stated_rate"]
