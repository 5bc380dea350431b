"""Logs of events as ratings, and the guard against taking such a log for a list of likes."""

from collections.abc import Iterable, Mapping
from math import isfinite
from numbers import Real

import polars as pl

from ..errors import InputError
from ..text import TRUTHS, fold, fold_name, listing, quote
from .cells import refuse
from .names import LIKING, NO_LIKING, ROLE_NAMES, is_among, is_id
from .survey import as_numbers
from .table import Table

MOMENT = r"^\s*(\d{9}|\d+[-/.]\d+[-/.]\d)"
MOST_KINDS = 20  # a column with more different words than this does not say what happened
ENOUGH_ROWS = 30  # in fewer, a column may depend on the item alone by chance


def check_feedback(feedback: object) -> None:
    if not isinstance(feedback, Mapping) or not all(
        isinstance(kind, str) and isinstance(weight, Real) and isfinite(weight)
        for kind, weight in feedback.items()
    ):
        raise InputError(f'"feedback" is written like {{"buy": 1, "shown": 0}}, not {feedback!r}', "feedback")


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
    """Without opinions every row is a like, so no other column may be one that tells likes from dislikes."""
    harmless = [*known, "name", *ROLE_NAMES["time"], *ROLE_NAMES["item"], *ROLE_NAMES["user"]]
    counted = "rating" in rows.columns and not (rows["rating"] == 1).all()
    for name in others:
        if is_among(name, harmless) or table.frame[name].dtype.is_nested():
            continue
        text = table.texts(name)
        if _says_no_like(name, text) or (not counted and _may_judge(name, text, rows)):
            scale = "counts" if counted else "likes"
            raise not_all_likes(
                table, name, f"; if every row is a like, say scale: {scale} (--scale {scale})"
            )


def _says_no_like(name: str, text: pl.Series) -> bool:
    """By its words: "shown" under any header, "no" under `clicked`, or "yes" under `returned`."""
    kinds = [fold(kind) for kind in text.drop_nulls().unique().head(MOST_KINDS + 1)]
    truths, header = {TRUTHS.get(kind) for kind in kinds}, fold_name(name)
    if truths <= {True, False}:
        return bool(
            (False in truths and LIKING.fullmatch(header)) or (True in truths and NO_LIKING.fullmatch(header))
        )
    if is_among(name, ROLE_NAMES["event"]):
        return not all(map(LIKING.fullmatch, map(fold_name, kinds)))
    return len(kinds) <= MOST_KINDS and any(map(NO_LIKING.fullmatch, map(fold_name, kinds)))


def _may_judge(name: str, text: pl.Series, rows: pl.DataFrame) -> bool:
    """By its shape: a few words or small numbers, which do more than describe each item or each user."""
    if is_id(name) and text.str.contains(r"\d").any():
        return False
    numbers, kinds = as_numbers(text), text.n_unique()
    kinds += text.head(1).str.contains(r"(?i)^(no|false)$").any()  # no throughout is no list of likes
    could_judge = kinds <= MOST_KINDS if numbers is None else numbers.is_between(-100, 100).all()
    if kinds < 2 or not could_judge or text.drop_nulls().str.contains(MOMENT).all():
        return False
    pairs = (pl.DataFrame({"id": rows[role], "cell": text}) for role in ("user", "item"))
    describes = any(len(rows) / 2 >= each.n_unique() == each["id"].n_unique() for each in pairs)
    return len(rows) < ENOUGH_ROWS or not describes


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
