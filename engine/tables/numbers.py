"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5."""

import polars as pl

from .cells import refuse, single, texts

_GAP = r"[ \u00a0\u202f'’]"
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


def _written_with(mark: str) -> str:
    group = rf"(?:[{',' if mark == '.' else '.'}]|{_GAP})"
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    return rf"^[-+]?{whole}(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?$"


def _marks(text: pl.Series) -> list[str]:
    """The decimal marks that some cell proves, the commoner first."""
    point, comma = (text.str.contains(_written_with(mark)) for mark in ".,")
    numeric = text.str.contains(r"\d")
    proofs = {".": (numeric & point & ~comma).sum(), ",": (numeric & comma & ~point).sum()}
    return sorted((mark for mark in proofs if proofs[mark]), key=lambda mark: -proofs[mark])


def decimal_mark(text: pl.Series) -> str:
    """The one decimal mark that the cells prove, or nothing."""
    marks = _marks(text)
    return marks[0] if len(marks) == 1 else ""


def numbers(cells: pl.Series, decimal: str = "") -> pl.Series:
    """`decimal` is the file's mark, for a column that proves none itself; "?" doubts even 1.234."""
    cells = single(cells)
    if cells.dtype.is_integer() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64)
    if cells.dtype == pl.Float32:  # by way of text, so that 0.1 stays 0.1
        cells = cells.cast(pl.String).cast(pl.Float64)
    values = cells.cast(pl.Float64) if cells.dtype.is_numeric() else _parsed(cells.cast(pl.String), decimal)
    if values.is_finite().all():
        return values
    refuse(values.is_infinite(), cells, "{} is not a finite number")
    return values.fill_nan(None)


def _parsed(text: pl.Series, decimal: str) -> pl.Series:
    values = text.cast(pl.Float64, strict=False)
    if values.null_count() > text.null_count():
        text = texts(text)
        values = text.cast(pl.Float64, strict=False)
    doubted = decimal in ("?", ",") and text.str.contains(_EITHER_WAY).any()
    if values.null_count() == text.null_count() and not doubted:
        return values
    signed = text.str.replace("−", "-", literal=True)
    marks = _marks(signed) or ([decimal] if decimal in (".", ",") else [])
    if len(marks) != 1:
        unclear = signed.str.contains(_EITHER_WAY)
        if not marks and not doubted:
            unclear &= values.is_null()
        refuse(
            unclear, text, "{} may be a fraction or thousands; drop the separator, or add a 0 to a fraction"
        )
    values = pl.select(pl.coalesce(_read_with(signed, mark) for mark in marks or ["."])).to_series()
    refuse(values.is_null() & text.is_not_null(), text, "{} is not a number")
    return values


def _read_with(text: pl.Series, mark: str) -> pl.Series:
    plain = text.str.replace_all(rf"[^-+\deE{mark}]", "").str.replace(",", ".", literal=True)
    return plain.cast(pl.Float64, strict=False).set(~text.str.contains(_written_with(mark)), None)
