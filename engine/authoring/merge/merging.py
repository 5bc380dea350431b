"""Joining several experts' knowledge bases, by majority vote or by a weight for each expert."""

import math
import os
import pathlib
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

from ...advice.data import Data
from ...api.knowledge_base import KnowledgeBase
from ...errors import InputError, KnowledgeError, Problem
from ...frames.conditions import Condition
from ...frames.declarations import entries, given
from ...frames.expectations import read_tests
from ...frames.knowledge import DataFile, Knowledge
from ...frames.loading import load_knowledge
from ...frames.nodes import Path
from ...frames.scalars import show_number
from ...frames.source import Source
from ...text import counted, listing
from ..sources import KnowledgeSource, home_of
from ..testing import first_failures
from ..writing import relative_path, yaml_text
from .conditions import Conditions, meaning
from .stereotypes import StereotypeMerger
from .values import MergedValues
from .vocabulary import merge_attributes, merge_facets
from .voting import STAKES, Average, Disagreement, Expert, Panel, plurality

_MERGED_APART = {
    "version",
    "attributes",
    "lists",
    "facets",
    "stereotypes",
    "require",
    "offers",
    "data",
    "tests",
    "accept",
}


@dataclass(frozen=True)
class MergeResult:
    text: str  # the YAML
    knowledge: Knowledge
    experts: Mapping[str, float]  # their weights
    agenda: list[Disagreement]  # bans first, then the largest

    def load(self) -> KnowledgeBase:
        """The merged knowledge base. Nothing is written."""
        return KnowledgeBase(Data(self.knowledge))

    def to_dict(self) -> dict[str, object]:
        return {
            "experts": self.experts,
            "stereotypes": list(self.knowledge.stereotypes),
            "disagreements": [each.to_dict() for each in self.agenda],
        }


def merge(
    sources: Sequence[KnowledgeSource],
    weights: Sequence[float] | None = None,
    *,
    quorum: float = 0.5,
    average: Average | None = None,
    path: str | os.PathLike[str] = "merged.yaml",
) -> MergeResult:
    """The knowledge to be kept at `path`; nothing is written. A thing stays if `quorum` of the weight has it.

    Numbers become the median, or with `weights` the weighted mean, unless `average` says otherwise.
    """
    home = pathlib.Path(path)
    panel = Panel(_experts(sources, weights), quorum, average or ("mean" if weights else "median"))
    document = _document(panel, home.parent)
    document["tests"] = _tests(panel, document, home)
    agenda = sorted(panel.agenda, key=lambda each: (each.kind != "ban", -each.size))
    text = _text(document, _comments(panel, document, agenda))
    return MergeResult(text, _loaded(text, home), {each.name: each.weight for each in panel.experts}, agenda)


def _experts(sources: Sequence[KnowledgeSource], weights: Sequence[float] | None) -> list[Expert]:
    if isinstance(sources, str | os.PathLike | KnowledgeBase):
        raise InputError("this is one knowledge base; pass a list of them", "sources")
    weights = weights or [1.0] * len(sources)
    if len(weights) != len(sources) or not sources or not all(0 < weight < math.inf for weight in weights):
        raise InputError(f"give {counted(len(sources), 'weight')} above 0, one for each expert", "weights")
    bases, problems = [], list[Problem]()
    for source in sources:
        try:
            bases.append(
                source.data.knowledge if isinstance(source, KnowledgeBase) else load_knowledge(source)
            )
        except KnowledgeError as error:
            problems += error.problems
    if problems:
        raise KnowledgeError(problems)
    homes = [home_of(source).resolve() for source in sources]
    namings = ([home.stem for home in homes], [home.parent.name for home in homes])
    numbered = [f"{home.stem}{number}" for number, home in enumerate(homes, 1)]
    names = next((names for names in namings if len(set(names)) == len(names)), numbered)
    return list(map(Expert, names, weights, bases))


def _document(panel: Panel, folder: pathlib.Path) -> dict[str, object]:
    conditions, facets = Conditions(), merge_facets(panel)
    stereotypes = StereotypeMerger(panel, MergedValues(facets), conditions).merged()
    require, offers = _requirements(panel, conditions), _offers(panel, conditions)
    return {
        "version": 1,
        **_settings(panel),
        "data": _data(panel, folder),
        "attributes": merge_attributes(panel, conditions.attributes, facets),
        "lists": conditions.lists,
        "facets": facets,
        "require": require,
        "offers": offers,
        "stereotypes": stereotypes,
        "accept": {
            code: why
            for each in reversed(panel.experts)
            for code, why in given(each.knowledge.document.get("accept")).items()
        },
    }


def _settings(panel: Panel) -> dict[str, object]:
    stated = panel.gathered(lambda knowledge: given(knowledge.document))
    if "contradictions" in stated:
        stated["contradictions"] = {expert: expert.knowledge.policy for expert in panel.experts}
    return {
        key: views[plurality({expert: repr(view) for expert, view in views.items()})[0]]
        if key in ("name", "label", "description")
        else panel.choose("setting", (key,), views)
        for key, views in stated.items()
        if key not in _MERGED_APART
    }


def _requirements(panel: Panel, conditions: Conditions) -> list[str]:
    """Like bans, they all stay."""
    stating: dict[Hashable, dict[Expert, Condition]] = defaultdict(dict)
    for expert in panel.experts:
        for requirement in expert.knowledge.requirements:
            stating[meaning(requirement.condition)][expert] = requirement.condition
    texts = []
    for versions in stating.values():
        texts.append(conditions.carried(*next(iter(versions.items()))))
        panel.record(
            "require",
            ("require",),
            versions,
            panel.experts,
            "kept: requirements are not voted away",
            texts[-1],
        )
    return texts


def _offers(panel: Panel, conditions: Conditions) -> dict[str, object]:
    """The rules for lists that have the most weight, whole."""
    if not (views := panel.gathered(lambda knowledge: given(knowledge.document)).get("offers")):
        return {}
    chosen = panel.choose("setting", ("offers",), views)
    expert = next(each for each in views if views[each] is chosen)
    boosts = expert.knowledge.offers.boosts
    carried = [{"when": conditions.carried(expert, each.condition), "by": each.factor} for each in boosts]
    return given(chosen) | ({"boosts": carried} if carried else {})


def _data(panel: Panel, folder: pathlib.Path) -> dict[str, object]:
    return {
        role: panel.choose(
            "setting", ("data", role), {expert: _layout(own, folder) for expert, own in versions.items()}
        )
        for role, versions in panel.gathered(lambda knowledge: knowledge.data).items()
    }


def _layout(table: DataFile, folder: pathlib.Path) -> str | dict[str, object]:
    """A file that is not there keeps its bare name, which --data can still find."""
    path = table.folder / table.file
    file = relative_path(path, folder) if path.exists() else table.file
    details = {
        each.name: list(value) if isinstance(value, tuple) else value
        for each in fields(table)
        if each.name not in ("file", "folder")
        and (value := getattr(table, each.name)) not in (each.default, {})
    }
    if table.join:
        details["join"] = [_layout(side, folder) for side in table.join]
    return {"file": file, **details} if details else file


def _tests(panel: Panel, document: dict[str, object], home: pathlib.Path) -> list[Any]:
    """Everybody's tests that the merged knowledge passes. The others go on the agenda."""
    written: dict[str, tuple[Any, list[Expert]]] = {}
    for expert in panel.experts:
        for test, _ in entries(expert.knowledge.document.get("tests"), ()):
            written.setdefault(repr(test), (test, []))[1].append(expert)
    if not written:
        return []
    knowledge = _loaded(_text(document, {}), home)
    faults = {key: fault for key, (test, _) in written.items() if (fault := _test_problem(knowledge, test))}
    fitting = [key for key in written if key not in faults]
    tested = _with_tests(knowledge, [written[key][0] for key in fitting])
    with suppress(InputError):  # without their tables they cannot be run, and stay
        for key, failure in zip(fitting, first_failures(KnowledgeBase(Data(tested))), strict=True):
            if failure:
                faults[key] = f"{failure.subject} is {failure.actual}, not {failure.expected}"
    for key, fault in faults.items():
        test, experts = written[key]
        views = dict.fromkeys(experts, "expects it")
        panel.note(
            STAKES["test"],
            "test",
            ("tests",),
            views,
            f"dropped: {fault}",
            test.get("name") or "a test without a name",
        )
    return [test for key, (test, _) in written.items() if key not in faults]


def _with_tests(knowledge: Knowledge, tests: list[object]) -> Knowledge:
    document = {**knowledge.document, "tests": tests}
    return replace(knowledge, document=document, source=Source(knowledge.source.root, ()))


def _test_problem(knowledge: Knowledge, test: object) -> str:
    read_tests(probe := _with_tests(knowledge, [test]))
    return next((problem.message for problem in probe.source.problems), "")


def _text(document: Mapping[str, object], comments: Mapping[Path, str]) -> str:
    return yaml_text({key: section for key, section in document.items() if section}, comments)


def _loaded(text: str, home: pathlib.Path) -> Knowledge:
    try:
        return load_knowledge(home, {home: text})
    except KnowledgeError as error:
        faults = "\n".join(f"  {each.message}, in: {each.place.text.strip()}" for each in error.problems)
        raise InputError(
            f"these knowledge bases cannot be joined until the experts settle this:\n{faults}"
        ) from None


def _comments(panel: Panel, document: Mapping[str, object], agenda: list[Disagreement]) -> dict[Path, str]:
    """Each disagreement stands above what it concerns; if that was dropped, at the top."""
    experts = listing(
        (f"{each.name} (weight {show_number(each.weight)})" for each in panel.experts), most=100
    )
    lines: dict[Path, list[str]] = defaultdict(list, {(): [f"Merged by grundy merge from {experts}."]})
    for each in agenda:
        section = document.get(str(each.path[0]))
        stays = isinstance(section, dict) and len(each.path) > 1 and each.path[1] in section
        if each.kind != "wording":
            lines[each.path[:2] if stays else ()].append(
                f"Disputed: {each.subject} ({each.sides}) → {each.outcome}"
            )
    return {path: "\n".join(own) for path, own in lines.items()}
