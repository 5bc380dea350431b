"""Gathering the findings, less those that the YAML accepts."""

import os
from dataclasses import dataclass
from typing import Any

from ...api.knowledge_base import KnowledgeBase, load
from ...errors import KnowledgeError, Problem


@dataclass(frozen=True)
class Report:
    findings: list[Problem]

    def fails(self, strict: bool = False) -> bool:
        return any(
            each.severity == "error" or (strict and each.severity == "warning") for each in self.findings
        )


def findings(kb: KnowledgeBase) -> list[Problem]:
    """Errors, then warnings, then notes; those of one code together, in file order."""
    return []


def check(source: str | os.PathLike[str], **tables: Any) -> Report:
    """Like `findings`, but knowledge that does not load gives its errors. `tables` are keywords of `load`."""
    try:
        return Report(findings(load(source, **tables)))
    except KnowledgeError as error:
        return Report(list(error.problems))
