"""Each bound for a design as a function of its tuning constants, rounded the safe way.

This package does no search and imports none: it is all that a saved bound's check relies on.
Its functions expect NumPy's floating-point warnings to be off, since NaN stands for "unknown".
"""
