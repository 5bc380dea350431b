"""`person`: what the person says they like, applied to the catalogue."""

import numpy as np

from ...numeric.arrays import Floats
from ..queries import Queries
from .base import ScoreTerm
from .catalogue import CatalogueSource


class PersonSource(CatalogueSource):
    """Stated dislikes are not weighed here: the candidate filter withholds what has them."""

    name = "person"
    kind = "stated"
    terms = (
        ScoreTerm("match", picked=0.02, liked=0.2, unrated=0.1, plain=1, least=0.001),
        ScoreTerm("match × √popularity", picked=0.2),
    )

    def profiles(self, queries: Queries) -> list[Floats]:
        return [np.zeros_like(queries.beliefs) if queries.stated is None else queries.stated]
