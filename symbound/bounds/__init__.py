"""Theorems, their tuning for a design, confidence sets and simulation."""
