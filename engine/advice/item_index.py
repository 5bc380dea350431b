"""The item index: a code for every item of the ratings and of the catalogue."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..frames.scalars import read_word
from ..frames.vocabulary import several
from ..numeric.arrays import Ints, Mask
from ..numeric.hashing import Keys, text_keys
from ..ragged import concatenated_ranges
from ..tables.titles import Titles
from ..text import quote, suggest
from .catalogue import Catalogue


class ItemIndex:
    """Codes count from 0: the items of the ratings first, then the rest of the catalogue, in order of id."""

    def __init__(self, rated: list[str], catalogue: Catalogue | None) -> None:
        listed = catalogue.index if catalogue else {}
        self.catalogue, self.rated = catalogue, len(rated)
        self.ids = [*rated, *sorted(listed.keys() - set(rated))]
        self.codes = {item: code for code, item in enumerate(self.ids)}
        #: Each item's row in the catalogue, or −1.
        self.rows = np.array([listed.get(item, -1) for item in self.ids], int)
        names = dict(zip(catalogue.ids, catalogue.names, strict=True)) if catalogue else {}
        self.titles = Titles({item: names.get(item, item) for item in self.ids})

    def __len__(self) -> int:
        return len(self.ids)

    def find(self, written: str) -> int | None:
        """An item's code, by its id or its name."""
        return None if (item := self.titles.find(written)) is None else self.codes[item]

    def need(self, written: str) -> int:
        if (code := self.find(written)) is None:
            hint = suggest(written, self.names()) if self.ids else "there is no catalogue"
            raise InputError(f"{quote(written)} is not an item; {hint}", "item")
        return code

    def names(self) -> Iterable[str]:
        return map(self.titles.__getitem__, self.ids)

    def values_of(self, item: int) -> list[tuple[str, str]]:
        return self.catalogue.values_of(row) if self.catalogue and (row := self.rows[item]) >= 0 else []

    def mask(self, ids: Iterable[object], option: str) -> tuple[Mask, list[str]]:
        """True at the codes of these ids, and those that are no item. An error names the `option`."""
        try:
            wanted = [read_word(item) for item in (several(ids) if isinstance(ids, str) else ids)]
        except (ValueError, TypeError):
            raise InputError(f"{option}: this must be a list of ids, not {quote(ids)}", option) from None
        mask = np.zeros(len(self), bool)
        mask[[self.codes[item] for item in wanted if item in self.codes]] = True
        return mask, [item for item in wanted if item not in self.codes]

    def entries(self, codes: Ints) -> tuple[Ints, Ints]:
        """These items' facet values as rows: their starts, and their places in the catalogue's arrays."""
        firsts, lengths = self._extents
        return concatenated_ranges(firsts[codes], lengths[codes])

    @cached_property
    def keys(self) -> Keys:
        """A hash of each id, so that an item's luck in a tie does not depend on the others."""
        return text_keys(self.ids)

    @cached_property
    def _extents(self) -> tuple[Ints, Ints]:
        assert self.catalogue
        rows, starts = self.rows, self.catalogue.starts
        return starts[rows], np.where(rows < 0, 0, starts[rows + 1] - starts[rows])
