"""The ratings that the expert wrote, beside what each stereotype's people chose."""

from math import sqrt

import polars as pl

from ..model import AdviceModel
from .counts import ClickCounts

CLEAR = 3.0  # standard errors; many ratings are looked at together
LEAST_EXPECTED = 5  # choices and passes; with fewer, the normal approximation fails


def rating_evidence(counts: ClickCounts, model: AdviceModel) -> list[dict[str, object]]:
    """For each rating: how often items with its value were `shown` to those people and `chosen`, their
    `other_rate` on the other items, and whether the difference is a `finding` for or against the rating.

    The lists were no random sample, and position is not allowed for, so this is a hint and no test.
    """
    matrix, ids = model.training.values.matrix, pl.Series(model.items.ids, dtype=pl.String)
    having = pl.DataFrame({"item": ids.gather(matrix.row_indices()), "value": matrix.columns})
    table, sums = counts.table.drop_nulls("stereotype"), pl.col("shown", "chosen").sum()
    totals = {name: rest for name, *rest in table.group_by("stereotype").agg(sums).rows()}
    by_value = table.join(having, "item").group_by("stereotype", "value").agg(sums)
    found = {(name, value): rest for name, value, *rest in by_value.rows()}
    rows: list[dict[str, object]] = []
    for name, stereotype in model.knowledge.stereotypes.items():
        all_shown, all_chosen = totals.get(name, (0, 0))
        usual = all_chosen / all_shown if all_shown else 0.0
        for facet, value, rating, _ in stereotype.ratings:
            shown, chosen = found.get((name, model.knowledge.value_index[facet, value]), (0, 0))
            finding, others = "unclear", all_shown - shown
            other_rate = (all_chosen - chosen) / others if others >= 1 else None
            if (
                rating
                and other_rate is not None
                and min(shown, others) * min(usual, 1 - usual) >= LEAST_EXPECTED
            ):
                gap = chosen / shown - other_rate
                if abs(gap) > CLEAR * sqrt(usual * (1 - usual) * (1 / shown + 1 / others)):
                    finding = "for" if gap * rating > 0 else "against"
            written = {"stereotype": name, "facet": facet, "value": value, "rating": rating}
            rows.append(
                written
                | {
                    "shown": round(shown),
                    "chosen": round(chosen),
                    "other_rate": other_rate,
                    "finding": finding,
                }
            )
    return rows
