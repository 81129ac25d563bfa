"""Text to SymPy without eval, ranges of real numbers, and time limits."""
