"""What is wrong with a knowledge base, or worth knowing about it."""

from .report import CheckReport, check

__all__ = ["CheckReport", "check"]
