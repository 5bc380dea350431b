"""`stereotypes`: the beliefs, applied to the catalogue."""

from ...numeric.arrays import Floats
from ..corrections import corrected_beliefs
from ..queries import Queries
from .catalogue import CatalogueSource


class StereotypeSource(CatalogueSource):
    """With ratings, the fitted weights tell how soon a history outweighs the beliefs.

    Without them the beliefs yield to it by a fixed rule (see `corrections`).
    """

    name = "stereotypes"
    kind = "belief"

    def profiles(self, queries: Queries) -> list[Floats]:
        items, values = self.training.items, self.training.values
        return [queries.beliefs if items.rated else corrected_beliefs(queries, items, values)[0]]
