"""What an edit of the knowledge does."""

from .difference import Difference, diff

__all__ = ["Difference", "diff"]
