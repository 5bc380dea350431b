"""Text for visitors, which the YAML gives once or by language."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

ANY_LANGUAGE = ""


def language_tag(written: str) -> str:
    """The one spelling of a language tag: de_ch is de-CH."""
    first, *rest = written.strip().replace("_", "-").split("-")
    return "-".join([first.lower(), *(part.title() if len(part) == 4 else part.upper() for part in rest)])


def base_language(tag: str) -> str:
    return tag.partition("-")[0]


@dataclass(frozen=True)
class LocalizedText:
    """As a `str`, it is the version that was written first. That is what experts are shown."""

    versions: tuple[tuple[str, str], ...] = ()  # each a language tag and a text

    @classmethod
    def of(cls, written: str | Mapping[str, str | None] | None) -> Self:
        versions = written if isinstance(written, Mapping) else {ANY_LANGUAGE: written}
        return cls(tuple((language_tag(tag), text.strip()) for tag, text in versions.items() if text))

    def __bool__(self) -> bool:
        return bool(self.versions)

    def __str__(self) -> str:
        return self.versions[0][1] if self.versions else ""

    def get(self, *languages: str) -> str:
        """In the first of these languages that it has, if need be of another region; or else as `str`."""
        for language in languages:
            near = {tag: text for tag, text in self.versions if base_language(tag) == base_language(language)}
            if near:
                return near.get(language) or near.get(base_language(language)) or next(iter(near.values()))
        return str(self)

    @property
    def languages(self) -> list[str]:
        return [tag for tag, _ in self.versions if tag != ANY_LANGUAGE]

    @property
    def written(self) -> str | dict[str, str]:
        """As it stands in YAML."""
        return dict(self.versions) if self.languages else str(self)


NO_TEXT = LocalizedText()
