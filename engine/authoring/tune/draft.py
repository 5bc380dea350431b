"""The YAML files of a knowledge base: tried with changes, and written all together or not at all."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from ...api.knowledge_base import KnowledgeBase
from ...errors import InputError, KnowledgeError
from ...files import encoded_like, overwriting, read_text, replacing
from ...frames.expectations import read_tests
from ...frames.knowledge import Knowledge
from ...frames.loading import load_knowledge
from ...frames.source import MOST_BYTES, is_bundled
from ...text import listing, quote
from ..testing import first_failures
from .numbers import numbers_of
from .rewriting import Change, Texts, rewritten

UNWRITABLE = "it cannot be written without changing something else; make it by hand"


def digest(texts: Texts) -> str:
    """The same on every system, whatever its line breaks."""
    lines = (line for text in texts.values() for line in text.splitlines())
    return sha256("\n".join(lines).encode()).hexdigest()


class Draft:
    def __init__(self, home: Path, kb: KnowledgeBase) -> None:
        self.home, self.kb = home, kb
        self.texts = self._read()

    def _read(self) -> Texts:
        return {path: read_text(path, MOST_BYTES) for path in self.kb.knowledge.source.files}

    def edited(self, changes: Sequence[Change]) -> Texts:
        return rewritten(self.home, self.texts, self.kb.knowledge, changes)

    def knowledge(self, changes: Sequence[Change]) -> Knowledge:
        return load_knowledge(self.home, self.edited(changes))

    def objection(self, changes: Sequence[Change]) -> str:
        """Why these changes must not be written together; "" if they may."""
        try:
            knowledge = self.knowledge(changes)
        except KnowledgeError:
            return UNWRITABLE
        meant = numbers_of(self.kb.knowledge) | {each.key: each.number for each in changes if not each.moves}
        if numbers_of(knowledge) != {key: number for key, number in meant.items() if number is not None}:
            return UNWRITABLE
        if (failing := self._failing(knowledge)) and (broken := sorted(failing - self._failing_already)):
            return f"it breaks the test {listing((quote(name) for _, name in broken), most=3)}"
        return ""

    def _failing(self, knowledge: Knowledge) -> set[tuple[int, str]]:
        if not knowledge.document.get("tests"):
            return set()
        failures = first_failures(KnowledgeBase(replace(self.kb.data, knowledge=knowledge)))
        tests = enumerate(zip(read_tests(knowledge), failures, strict=True))
        return {(at, test.name) for at, (test, failure) in tests if failure}

    @cached_property
    def _failing_already(self) -> set[tuple[int, str]]:
        return self._failing(self.kb.data.knowledge)

    def objections(self, changes: Sequence[Change]) -> list[str]:
        """For each change, why it must be left out. Halving finds the few culprits among many."""
        kept: list[Change] = []

        def sift(some: Sequence[Change]) -> list[str]:
            if not some or not (objection := self.objection([*kept, *some])):
                kept.extend(some)
                return [""] * len(some)
            half = len(some) // 2
            return [*sift(some[:half]), *sift(some[half:])] if half else [objection]

        return sift(changes)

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


def refuse_bundled(home: Path) -> None:
    if is_bundled(home):
        raise InputError(
            f"{home.stem} comes with Grundy, and is never written to; copy {home}, and tune that"
        )
