"""Floating-point searches for tuning constants. A poor choice loses tightness, never truth."""
