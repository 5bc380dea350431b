"""Several experts' knowledge joined into one."""

from .merging import MergeResult, merge

__all__ = ["MergeResult", "merge"]
