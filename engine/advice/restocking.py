"""An advice model on a changed catalogue, with all that was fitted from the ratings carried over."""

import copy

from ..numeric.archive import StateReader, to_arrays
from .ensemble import BUILT_IN, Ensemble
from .facet_matrix import FacetMatrix
from .filtering import CandidateFilter
from .item_index import ItemIndex
from .model import AdviceModel
from .policy import Policy
from .requirements import Requirements
from .training import TrainingSet


def with_requirements(model: AdviceModel, requirements: Requirements) -> AdviceModel:
    """For a catalogue with the same items, names and facets, so that only the filter changes."""
    other = copy.copy(model)
    other.items = copy.copy(model.items)
    other.items.catalogue = requirements.catalogue
    other.filter = CandidateFilter(model.knowledge, other.items, requirements)
    return other


def with_catalogue(model: AdviceModel, requirements: Requirements) -> AdviceModel:
    """For any catalogue. `model` must be fitted, for unrated items too; nothing is fitted again.

    Rated items keep their codes, so each source takes back its state as it would from a saved advisor.
    """
    other, old = copy.copy(model), model.training
    other.knowledge = requirements.knowledge
    other.items = items = ItemIndex(model.items.ids[: model.items.rated], requirements.catalogue)
    other.filter = CandidateFilter(other.knowledge, items, requirements)
    other.training = TrainingSet(old.goal, old.scale, items, FacetMatrix.of(items), old.raters, old.users)
    before = model.ensemble
    other.ensemble = Ensemble(other.training, before._types[len(BUILT_IN) :], before._silenced)
    other.ensemble.fits, sources = before.fits, other.ensemble.sources
    for name, source in list(before.sources.fitted.items()):
        sources.unfitted[name].set_state(StateReader(to_arrays({}, source.get_state())))
        sources.fitted[name] = sources.unfitted[name]
    other.policy = Policy(other.knowledge.sources, other.ensemble)
    return other
