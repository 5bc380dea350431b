"""Saving a consultation as a test, without touching the rest of the file."""

import json
import os
from pathlib import Path
from textwrap import dedent

from ..api.session import Session
from ..errors import InputError, KnowledgeError
from ..files import encoded_like, read_text, replacing
from ..frames.expectations import read_tests
from ..frames.knowledge import Knowledge
from ..frames.loading import load_knowledge
from ..frames.nodes import parse_yaml
from ..frames.source import MOST_BYTES, is_bundled
from ..inference.model import by_facet
from ..text import fold, fold_name, quote
from .writing import yaml_text
from .yaml_edits import YamlText


def file_for_test(knowledge: Knowledge, name: str) -> Path:
    """Where a test of this name would go: after the last one, or else in the first file."""
    tests = read_tests(knowledge)
    path = Path(knowledge.source.root.at(tests[-1].path if tests else ("tests",)).file.name)
    if is_bundled(path):
        raise InputError(f"{knowledge.name} comes with Grundy; to add tests, copy it from {path.parent}")
    if not name.strip():
        raise InputError("a test needs a name", "name")
    if taken := next((test for test in tests if fold(test.name) == fold(name)), None):
        place = knowledge.source.place(taken.path)
        raise InputError(f"{place}: there is a test {quote(name)} already; choose another name", "name")
    return path


def save_test(session: Session, source: str | os.PathLike[str], name: str, top: int = 5) -> Path:
    """Adds a test to the knowledge at `source`, expecting all that the session concludes. Gives the file."""
    knowledge = load_knowledge(source)  # as it is now: it may have been edited during the consultation
    path, test = file_for_test(knowledge, name), as_test(session, name, top)
    text = _appended(read_text(path, MOST_BYTES), test)
    try:
        document = dict(load_knowledge(source, {path: text}).document)
        document["tests"] = document["tests"][:-1]
    except (KnowledgeError, KeyError):
        document = {}
    if document != {"tests": [], **knowledge.document}:
        written = yaml_text({"tests": [test]}, {})
        raise InputError(
            f"{path}: the test cannot be added to this file as it is; add it by hand:\n{written}"
        )
    with replacing(path) as draft:
        draft.write_bytes(encoded_like(text, path))
    return path


def as_test(session: Session, name: str, top: int) -> dict[str, object]:
    """The session as an entry of `tests:`, less the person's id and what rests on tables given by option."""
    kb, model = session.kb, session.model
    own_tables = kb.data.folder is None and "items" not in kb.data.given
    knowledge = kb.knowledge if own_tables else kb.data.knowledge
    stereotypes = knowledge.stereotypes.values()
    beliefs = (
        (facet, (value, round(model.beliefs[facet][value], 3)))
        for facet, value in knowledge.values
        if value in model.beliefs.get(facet, ())
    )
    bannable = sorted({ban[:2] for each in stereotypes for ban in each.forbids})
    offered = [offer.item for offer in session.recommend(top)] if own_tables else []
    expect = {
        "stereotypes": list(model.stereotypes),
        # The descendants of these are absent with them.
        "absent": [
            each.name
            for each in stereotypes
            if each.name not in model.stereotypes and model.stereotypes.keys() >= set(each.parents)
        ],
        "beliefs": {facet: dict(own) for facet, own in by_facet(beliefs).items()},
        "forbidden": model.forbidden,
        "allowed": by_facet(ban for ban in bannable if ban[1] not in model.forbidden.get(ban[0], ())),
        "offered": offered,
        "top": offered and top,
    }
    profile = {key: value for key, value in session.profile.items() if value is not None and key != "user"}
    return {
        "name": name.strip(),
        "profile": profile,
        "expect": {key: own for key, own in expect.items() if own},
    }


def _appended(text: str, test: dict[str, object]) -> str:
    """The YAML with one more test. Between brackets it is JSON, so that a file written as JSON stays so."""
    root, written = parse_yaml(text, "", []), YamlText(text)
    assert root is not None and isinstance(root.value, dict)
    tests = next((node for key, node in root.value.items() if fold_name(key) == "tests"), None)
    section, inline = yaml_text({"tests": [test]}, {}).rstrip(), json.dumps(test, ensure_ascii=False)
    entry = section.removeprefix("tests:")
    if tests is None:
        edit = written.append(root, f'"tests": [{inline}]' if written.is_flow(root) else section)
    elif tests.value:
        edit = written.append(tests, inline if written.is_flow(tests) else dedent(entry).removeprefix("\n- "))
    elif written.is_flow(root):
        edit = written.rewrite(tests, f"[{inline}]")
    else:
        edit = written.rewrite(tests, entry.replace("\n", written.newline + " " * root.start.column))
    return written.edited([edit])
