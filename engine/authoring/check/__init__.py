"""What is wrong with a knowledge base, or worth knowing about it."""

from .report import Report, check, findings

__all__ = ["Report", "check", "findings"]
