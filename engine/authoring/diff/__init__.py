"""What an edit of the knowledge does."""

from .difference import Difference, diff, load_versions

__all__ = ["Difference", "diff", "load_versions"]
