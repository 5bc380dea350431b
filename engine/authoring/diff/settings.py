"""How much work a diff may do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DiffSettings:
    #: Examples to try for one belief, while its differences cancel out in each. Real edits need one or two.
    max_rounds: int = 30
    #: Rows of the table of the largest shifts: it should fit on a screen beside the counts.
    max_shifts: int = 10
    #: People × items for which lists are compared, a few seconds' work. Beyond it a sample is taken,
    max_scores: int = 100_000_000
    #: of at least so many people, which gives a share to about two points.
    min_sample: int = 2_000
