"""Certificates: JSON files that hold a result with all that is needed to check it again."""

from symbound.certificates.format import Checked, check, save

__all__ = ["Checked", "check", "save"]
