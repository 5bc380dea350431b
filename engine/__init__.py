"""Grundy: what to offer a person about whom almost nothing is known, and why."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import GrundyError, InputError, KnowledgeError, Problem, UnknownIdWarning, WithheldWarning

if TYPE_CHECKING:
    from .advice.sources.base import KnowledgeSource
    from .advice.withheld import Withheld
    from .api.advisor import Advisor
    from .api.knowledge_base import KnowledgeBase, load
    from .api.live.advisor import LiveAdvisor
    from .api.session import Session
    from .authoring.audit.auditing import audit
    from .authoring.check import check
    from .authoring.diff import diff
    from .authoring.learn.learning import learn
    from .authoring.merge import merge
    from .authoring.tune.tuning import tune
    from .cf.base import Recommender
    from .cf.methods import fit, load_model
    from .cf.neighbours.similar import similar
    from .consultation.dialogue import Dialogue
    from .evaluation.protocols import evaluate
    from .inference.explanations import Explanation
    from .inference.model import Model
    from .inference.questions import Question
    from .recommendation import Reason, Recommendation
    from .tables.ratings import read_ratings

# Imported on first use, so that a consultation never pays for Numba or SciPy.
_HOMES = {
    "load": ".api.knowledge_base",
    "Advisor": ".api.advisor",
    "KnowledgeBase": ".api.knowledge_base",
    "KnowledgeSource": ".advice.sources.base",
    "LiveAdvisor": ".api.live.advisor",
    "Session": ".api.session",
    "Dialogue": ".consultation.dialogue",
    "Explanation": ".inference.explanations",
    "Model": ".inference.model",
    "Question": ".inference.questions",
    "Reason": ".recommendation",
    "Recommendation": ".recommendation",
    "Withheld": ".advice.withheld",
    "read_ratings": ".tables.ratings",
    "Recommender": ".cf.base",
    "fit": ".cf.methods",
    "load_model": ".cf.methods",
    "similar": ".cf.neighbours.similar",
    "evaluate": ".evaluation.protocols",
    "audit": ".authoring.audit.auditing",
    "check": ".authoring.check",
    "diff": ".authoring.diff",
    "learn": ".authoring.learn.learning",
    "merge": ".authoring.merge",
    "tune": ".authoring.tune.tuning",
}

__all__ = [
    "Advisor",
    "Dialogue",
    "Explanation",
    "GrundyError",
    "InputError",
    "KnowledgeBase",
    "KnowledgeError",
    "KnowledgeSource",
    "LiveAdvisor",
    "Model",
    "Problem",
    "Question",
    "Reason",
    "Recommendation",
    "Recommender",
    "Session",
    "UnknownIdWarning",
    "Withheld",
    "WithheldWarning",
    "audit",
    "check",
    "diff",
    "evaluate",
    "fit",
    "learn",
    "load",
    "load_model",
    "merge",
    "read_ratings",
    "similar",
    "tune",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'grundy' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})
