"""Why an item is suggested, in everyday words."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from ..recommendation import Reason
from .wording import Wording

MOST_SENTENCES = 2  # besides those that disclose a boost or an experiment
MOST_NAMED = 3  # in one sentence
MOST_ITEMS = 2  # whose names are longer
_DISCLOSED = ("boost", "explored")


class ReasonWriter:
    def __init__(self, wording: Wording, liked: Collection[str]) -> None:
        """`liked` are the items that the person said they like."""
        self.wording, self.liked = wording, liked

    @cached_property
    def _values(self) -> dict[str, tuple[str, str]]:
        return {": ".join(pair): pair for pair in self.wording.knowledge.values}

    def sentences(self, because: Sequence[Reason]) -> list[str]:
        """What speaks for the item, most telling first. A kind of reason without words here is left out."""
        names: dict[str, list[str]] = {}
        for kind, name, weight in because:
            if weight > 0:
                names.setdefault(_KINDS.get(kind, kind), []).append(name)
        _, main = self.wording.language.gettext, [kind for kind in names if kind not in _DISCLOSED]
        pointed = {kind: self._pointed(kind, names[kind]) for kind in main}
        said = {kind: sentence for kind in main if (sentence := pointed[kind] or self._general(kind))}
        # After the main reason, one that names something says more than one that would fit any item.
        kinds = [*said][:1] + sorted([*said][1:], key=lambda kind: not pointed[kind])
        sentences = list(dict.fromkeys(said[kind] for kind in kinds))[:MOST_SENTENCES]
        sentences += [self._general(kind) for kind in _DISCLOSED if kind in names]
        return sentences or [_("Another one to consider.")]

    def _few(self, words: Iterable[str]) -> str:
        return self.wording.language.listing([*filter(None, words)][:MOST_NAMED])

    def _facet_values(self, names: list[str]) -> str:
        pairs = (self._values[each] for each in names if each in self._values)
        return self.wording.facet_values(pairs, MOST_NAMED)

    def _pointed(self, kind: str, names: list[str]) -> str:
        """A sentence with the values, items or groups in question; empty if there are no words for them."""
        wording, _ = self.wording, self.wording.language.gettext
        match kind:
            case "belief" if values := self._facet_values(names):
                return _("Likely to suit you: {values}.").format(values=values)
            case "stated" if values := self._facet_values(names):
                return _("You told us that you like this: {values}.").format(values=values)
            case "item" if items := [each for each in names if each in self.liked][:MOST_ITEMS]:
                quoted = (_("“{item}”").format(item=wording.item(each).name) for each in items)
                return _("Because you liked {items}.").format(items=self._few(quoted))
            case "peers" if groups := self._few(map(wording.stereotype, names)):
                return _("Goes down well with people like you ({groups}).").format(groups=groups)
        return ""

    def _general(self, kind: str) -> str:
        _ = self.wording.language.gettext
        match kind:
            case "belief" | "stated":
                return _("It fits your answers.")
            case "trait" if self.liked:
                return _("It resembles what you liked.")
            case "peers":
                return _("Goes down well with people like you.")
            case "context":
                return _("Goes down well on occasions like this.")
            case "share":
                return _("Others have liked it.")
            case "kindred":
                return _("Others have liked similar ones.")
            case "boost":
                return _("We are promoting this one.")
            case "explored":
                return _("We are still finding out who likes this one.")
        return ""


#: Kinds of reason that a visitor need not tell apart.
_KINDS = {
    "subset": "item",
    **dict.fromkeys(("attribute", "user", "passed", "unfamiliar", "chosen_among"), "peers"),
    **dict.fromkeys(("popularity", "rate", "chosen"), "share"),
}
