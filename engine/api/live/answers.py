"""One answer: as the caller gets it, and as the store logs it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from ...advice.offers import Ids, Offers
from ...advice.online.kernels import as_seen
from ...advice.withheld import Recommendations
from ...frames.profile import Profile
from ...store import LoggedAnswer, new_answer_id
from ...store.answers import ID_LENGTH
from .versions import Version


@dataclass(frozen=True)
class Answer:
    id: str  # which an event names
    revision: str  # of the files that gave it
    variant: str | None  # "A" or "B" while people are split between two versions
    recommendations: Recommendations
    _report: dict[str, Any] = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """As plain data, with the reasons in words and what was withheld."""
        return {"id": self.id, "revision": self.revision, "variant": self.variant} | self._report


def answer_for(
    version: Version, profile: Profile, n: int, among: Ids, exclude: Ids
) -> tuple[Answer, Callable[..., LoggedAnswer]]:
    """The answer, and what makes its log entry given who asked."""
    kb = version.kb
    inferred = kb.infer(profile)
    offers = Offers(kb.advice, profile, inferred, kb.reader.stated(profile))
    top = offers.top(n, among, exclude)
    report = offers.report_of(top, n)
    entries, used = report["recommendations"], profile.to_dict()
    codes = np.array([offers.items.codes[each.item] for each in top], int)
    details = {
        "priors": as_seen(offers.blend.scores[0].astype(float), codes).round(3).tolist(),  # must come first
        "reasons": [[round(each["score"], 6), each["source"], each["why"]] for each in entries],
        "names": [each["name"] for each in entries],
        "withheld": list(top.withheld.lines()),
        "forbidden": inferred.forbidden,
    }
    used.pop("history", None)
    answer = Answer(new_answer_id(), version.revision, version.variant, top, report)
    return answer, partial(
        LoggedAnswer,
        id=answer.id,
        time=time.time(),
        revision=version.revision,
        variant=version.variant,
        knowledge=version.knowledge,
        items=[each.item for each in top],
        stereotypes=inferred.stereotypes,
        profile=used,
        details=details,
    )


def refreshed(entry: LoggedAnswer, earlier: Sequence[LoggedAnswer]) -> tuple[str, LoggedAnswer | None]:
    """The id that a list goes by and what to log of it, given the visitor's `earlier` answers.

    With the same knowledge and profile it is the same answer. It is logged only if it brings an item that was
    not shown yet, and the others lose their priors, so that each item is one impression.
    """
    key = entry.knowledge, entry.rival, to_jsonable_python(entry.profile)
    same = [each for each in earlier if (each.knowledge, each.rival, each.profile) == key]
    if not same:
        return entry.id, entry
    first, shown = same[0].id[:ID_LENGTH], {item for each in same for item in each.items}
    if shown.issuperset(entry.items):
        return first, None
    details: dict[str, Any] = dict(entry.details)
    details["priors"] = [
        None if item in shown else prior for item, prior in zip(entry.items, details["priors"], strict=True)
    ]
    return first, replace(entry, id=f"{first}-{same[-1].seq}", details=details)
