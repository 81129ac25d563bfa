"""Formulas as numerically stable float64 functions."""

from symbound.kernels.compiled import Kernels, compile_kernels

__all__ = ["Kernels", "compile_kernels"]
