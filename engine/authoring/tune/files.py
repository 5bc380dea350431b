"""The YAML files of a knowledge base: tried with changes, and written all together or not at all."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from ...api.knowledge_base import KnowledgeBase
from ...errors import InputError, KnowledgeError
from ...files import encoded_like, overwriting, read_text, replacing
from ...frames.knowledge import Knowledge
from ...frames.loading import load_knowledge
from ...frames.source import MOST_BYTES, is_bundled
from ...text import listing
from .numbers import numbers_of, with_numbers
from .rewriting import Subject, Texts, YamlChange, rewritten


def digest(texts: Texts) -> str:
    """The same on every system, whatever its line breaks."""
    lines = (line for text in texts.values() for line in text.splitlines())
    return sha256("\n".join(lines).encode()).hexdigest()


class KnowledgeFiles:
    def __init__(self, home: Path, kb: KnowledgeBase) -> None:
        self.home, self.kb = home, kb
        self.texts = self._read()
        self._edited: tuple[tuple[YamlChange, ...], Texts] = (), self.texts
        self._moved: dict[tuple[YamlChange, ...], Knowledge] = {(): kb.knowledge}

    def _read(self) -> Texts:
        return {path: read_text(path, MOST_BYTES) for path in self.kb.knowledge.source.files}

    def edited(self, changes: Sequence[YamlChange]) -> Texts:
        if (key := tuple(changes)) != self._edited[0]:
            self._edited = key, rewritten(self.home, self.texts, self.kb.knowledge, changes)
        return self._edited[1]

    def with_changes(self, changes: Sequence[YamlChange]) -> Knowledge:
        """Only moves are made in the text, since reading it again is slow. Places stay those of the files."""
        moves, old = tuple(each for each in changes if each.moves), self.kb.knowledge
        if moves not in self._moved:
            new = load_knowledge(self.home, self.edited(moves))
            self._moved[moves] = replace(new, facets=old.facets, source=old.source)
        return with_numbers(self._moved[moves], {each.key: each.number for each in changes if not each.moves})

    def with_tables(self, knowledge: Knowledge) -> KnowledgeBase:
        return KnowledgeBase(replace(self.kb.data, knowledge=knowledge))

    def unwritable(self, changes: Sequence[YamlChange]) -> dict[Subject, str]:
        """Those after which the text would not hold the numbers that are meant."""

        def fault(some: Sequence[YamlChange]) -> str:
            with suppress(KnowledgeError):
                if numbers_of(load_knowledge(self.home, self.edited(some))) == numbers_of(
                    self.with_changes(some)
                ):
                    return ""
            return "it cannot be written without changing something else; make it by hand"

        return culprits(changes, fault)

    def write(self, texts: Texts, record: Path, interim: str, recorded: str) -> None:
        """All is drafted before anything lands. Then `interim` is the record while the YAML files land."""
        refuse_bundled(self.home)
        if changed := [str(path) for path, text in self._read().items() if text != self.texts[path]]:
            raise InputError(
                f"{listing(changed)} changed while it was tuned, so nothing was written; tune again"
            )
        contents = {
            path: encoded_like(text, path) for path, text in texts.items() if text != self.texts[path]
        }
        landings = [(record, interim.encode()), *contents.items()] if contents else []
        with overwriting(record, allowed=True), ExitStack() as drafts:  # the record may land twice
            for path, content in reversed([*landings, (record, recorded.encode())]):
                drafts.enter_context(replacing(path)).write_bytes(content)


def culprits(
    changes: Sequence[YamlChange], fault: Callable[[Sequence[YamlChange]], str]
) -> dict[Subject, str]:
    """The changes to leave out so that the rest have no `fault`, with theirs. It is a bisection."""
    kept: list[YamlChange] = []

    def sift(some: Sequence[YamlChange]) -> dict[Subject, str]:
        if not some or not (reason := fault([*kept, *some])):
            kept.extend(some)
            return {}
        half = len(some) // 2
        return sift(some[:half]) | sift(some[half:]) if half else {some[0].subject: reason}

    return sift(changes)


def refuse_bundled(home: Path) -> None:
    if is_bundled(home):
        raise InputError(
            f"{home.stem} comes with Grundy, and is never written to; copy {home}, and tune that"
        )
