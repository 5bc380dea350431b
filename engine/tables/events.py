"""Logs of events as ratings, and the guard against taking such a log for a list of likes."""

from collections.abc import Iterable, Mapping

import polars as pl

from ..errors import InputError
from ..text import fold, listing, quote
from .cells import refuse
from .names import ROLE_NAMES, is_among, is_id
from .survey import as_numbers
from .table import Table

MOMENT = r"^\s*(\d{9}|\d+[-/.]\d+[-/.]\d)"
MOST_KINDS = 20  # a column with more different words than this does not say what happened
ENOUGH_ROWS = 30  # in fewer, a column may depend on the item alone by chance


def event_column(table: Table, spare: Iterable[str], feedback: Mapping[str, float]) -> str | None:
    """The first column that holds a declared kind of event, whatever its header."""
    declared = set(map(fold, feedback))
    for name in (name for name in spare if not table.frame[name].dtype.is_nested()):
        if declared.intersection(map(fold, table.texts(name).drop_nulls().unique().head(MOST_KINDS))):
            return name
    return None


def event_weights(
    table: Table, column: str, feedback: Mapping[str, float], given: pl.Series | None
) -> pl.Series:
    """The weight of each row's event, unless one is `given` for that row."""
    declared, kinds = {fold(kind): weight for kind, weight in feedback.items()}, table.texts(column, feedback)
    meanings = {
        kind: float(declared[fold(kind)]) for kind in kinds.drop_nulls().unique() if fold(kind) in declared
    }
    weights = kinds.replace_strict(meanings, default=None, return_dtype=pl.Float64)
    weights = weights if given is None else given.fill_null(weights)
    with table.blaming(column):
        refuse(
            weights.is_null(),
            kinds.fill_null(""),
            f'{{}} has no weight under "feedback", which has {listing(feedback)}',
        )
    return weights


def refuse_hidden_verdicts(
    table: Table, rows: pl.DataFrame, others: Iterable[str], known: Iterable[str]
) -> None:
    """Without ratings every row is a like, so no other column may be one that tells likes from dislikes."""
    harmless = [*known, "name", *ROLE_NAMES["time"], *ROLE_NAMES["item"], *ROLE_NAMES["user"]]
    for name in others:
        if is_among(name, harmless) or table.frame[name].dtype.is_nested():
            continue
        text = table.texts(name)
        if is_id(name) and text.str.contains(r"\d").any():
            continue
        numbers, kinds = as_numbers(text), text.n_unique()
        kinds += text.head(1).str.contains(r"(?i)^(no|false)$").any()  # no throughout is no list of likes
        could_judge = kinds <= MOST_KINDS if numbers is None else numbers.is_between(-100, 100).all()
        if kinds > 1 and could_judge and not text.drop_nulls().str.contains(MOMENT).all():
            # One value for each item, or for each user, only describes them.
            pairs = (pl.DataFrame({"id": rows[role], "cell": text}) for role in ("user", "item"))
            describes = any(len(rows) / 2 >= each.n_unique() == each["id"].n_unique() for each in pairs)
            if len(rows) < ENOUGH_ROWS or not describes:
                raise not_all_likes(table, name, "; if every row is a like, say scale: likes (--scale likes)")


def not_all_likes(table: Table, column: str, otherwise: str = "") -> InputError:
    text = table.texts(column)
    kinds = text.drop_nulls().unique(maintain_order=True).head(MOST_KINDS)
    if as_numbers(text) is not None:
        cause = f'may hold ratings. If so, rename it to "rating" (--rename "{column}=rating")'
    else:
        cause = (
            f"has {listing(map(quote, kinds), most=5)}, so not every row may be a like. "
            'Weigh each kind with "feedback", as in --feedback buy=1,shown=0'
        )
    return InputError(
        f'{table.name}: there is no column "rating", and {quote(column)} {cause}{otherwise}', "rating"
    )
