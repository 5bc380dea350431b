"""The faults that Grundy reports. Anything else that escapes is a bug."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


class GrundyError(Exception):
    """A fault in the knowledge or the data; its text is meant for the user."""


class InputError(GrundyError, ValueError):
    """A bad profile, table, option or model file. `field` names the key at fault, where there is one."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True, order=True, slots=True)
class Place:
    """A stretch of one line of a file. Lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1
    width: int = 1
    text: str = field(default="", compare=False, repr=False)  # the whole line

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def excerpt(self, remark: str) -> str:
        """The line, with the stretch underlined and a remark beside it."""
        if not self.text.strip():
            return f"      {remark}".rstrip()
        start = self.column - 1
        cut = start - 40 if start > 80 else 0
        shown = self.text[cut : cut + 120].replace("\t", " ")
        carets = " " * (start - cut) + "^" * max(1, min(self.width, len(shown) - start + cut))
        return f"{self.line:>5} | {shown}\n      | {carets} {remark}".rstrip()


@dataclass(frozen=True)
class Problem:
    """One finding about a knowledge base."""

    code: str
    place: Place
    message: str
    hint: str = ""
    severity: Literal["error", "warning", "note"] = "error"
    stereotypes: tuple[str, ...] = ()
    example: Mapping[str, Any] | None = None

    @property
    def file(self) -> str:
        return self.place.file

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def column(self) -> int:
        return self.place.column

    @property
    def mend(self) -> str:
        """The name under which 0.1.0 documented `hint`."""
        return self.hint

    def __str__(self) -> str:
        return f"{self.place}: {self.severity}: {self.message}\n{self.place.excerpt(self.hint)}".rstrip()

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": self.severity,
            "file": self.file,
            "line": self.line,
            "column": self.column,
            "message": f"{self.message}; {self.hint}" if self.hint else self.message,
            "stereotypes": list(self.stereotypes),
            "example": self.example,
        }


class KnowledgeError(GrundyError):
    """Knowledge that does not load. `problems` holds every reason, in file order."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        distinct = {(problem.place, problem.message): problem for problem in problems}
        self.problems = tuple(distinct[key] for key in sorted(distinct))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class InputWarning(UserWarning):
    """A table was read, but something in it was set aside."""


class UnknownIdWarning(UserWarning):
    """Some of the ids in a question are not in the data."""


class WithheldWarning(UserWarning):
    """In a batch, items were withheld because a cell could not be read, or a requirement went unchecked."""
