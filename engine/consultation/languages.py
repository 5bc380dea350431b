"""Choosing a language, and Grundy's own words in it. Those not in English are in `locale/`, for gettext."""

import datetime
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from gettext import GNUTranslations, NullTranslations
from importlib import resources
from io import BytesIO

from babel import Locale, UnknownLocaleError

from ..frames.texts import base_language, language_tag

CATALOGUES = {
    file.name.removesuffix(".po"): file
    for file in resources.files(__package__).joinpath("locale").iterdir()
    if file.name.endswith(".po")
}


def choose_language(offered: Sequence[str], named: str | None, preferred: Iterable[str] = ()) -> str:
    """The `named` one if the knowledge or Grundy speaks it; or the first `preferred` that is `offered`.

    Failing both, it is the first that is offered.
    """
    wishes = [(named, [*offered, "en", *CATALOGUES])] if named else []
    for wish, known in [*wishes, *((each, list(offered)) for each in preferred)]:
        tag = language_tag(wish)
        if near := [each for each in known if base_language(each) == base_language(tag)]:
            return next((each for each in (tag, base_language(tag)) if each in near), near[0])
    return offered[0]


@cache
def _translations(name: str) -> NullTranslations:
    """Compiled in memory, so that there is no build step."""
    if name not in CATALOGUES:
        return NullTranslations()
    from babel.messages import mofile, pofile

    compiled = BytesIO()
    mofile.write_mo(compiled, pofile.read_po(BytesIO(CATALOGUES[name].read_bytes())))
    return GNUTranslations(BytesIO(compiled.getvalue()))


@lru_cache(256)
def _locale(tag: str) -> Locale | None:
    for each in (tag, base_language(tag)):
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(each, sep="-")
    return None


class Language:
    """Grundy's words, lists, numbers and dates in one language. Words without a catalogue stay English."""

    def __init__(self, tag: str) -> None:
        self.tag, self.locale = tag, _locale(tag) or Locale("en")
        translations = _translations(tag if tag in CATALOGUES else base_language(tag))
        self.gettext, self.ngettext = translations.gettext, translations.ngettext

    @property
    def name(self) -> str:
        """In the language itself."""
        name = self.locale.display_name if _locale(self.tag) else None
        return name[0].upper() + name[1:] if name else self.tag

    def listing(self, words: Iterable[str]) -> str:
        from babel.lists import format_list

        return format_list(list(dict.fromkeys(words)), locale=self.locale)

    def number(self, number: float) -> str:
        from babel.numbers import format_decimal

        grouped = abs(number) >= 10_000  # so that a year stays whole
        return format_decimal(number, locale=self.locale, decimal_quantization=False, group_separator=grouped)

    def read_number(self, typed: str) -> float | None:
        """None unless it is written as this language writes numbers: 1.500 is more in German than 1,500."""
        from babel.numbers import parse_decimal

        with suppress(ValueError):
            if (number := parse_decimal(typed.strip(), self.locale, strict=True)).is_finite():
                return float(number)
        return None

    def date(self, iso: str) -> str:
        from babel.dates import format_date

        return format_date(datetime.date.fromisoformat(iso), "long", self.locale)
