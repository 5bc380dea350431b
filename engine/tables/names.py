"""What tables usually call their columns."""

import re
from collections.abc import Iterable

from ..text import fold, fold_name

# With "id" after it a noun names an id column, as a code does.
NOUNS = {
    "user": ("user", "customer", "person", "member", "respondent", "reviewer"),
    "item": (
        *("item", "movie", "film", "product", "place", "restaurant", "book", "track", "song"),
        *("article", "business", "course", "game", "trip", "anime", "artist"),
    ),
}
_CODES = {"user": ("uid",), "item": ("iid", "isbn", "asin", "sku")}
ID_NAMES = {
    kind: (f"{kind} id", kind, *(f"{noun} id" for noun in nouns[1:]), *_CODES[kind])
    for kind, nouns in NOUNS.items()
}
# Words that may also name an attribute or a facet, so they count only where a column of ids is sought.
OTHER_NOUNS = {
    "user": (
        *("student", "pupil", "learner", "patient", "client", "employee", "reader", "listener", "viewer"),
        *("guest", "visitor", "player", "subscriber", "participant", "account"),
    ),
    "item": ("module", "class", "lesson", "recipe", "dish", "hotel", "album", "video"),
}
LOG_NAMES = {
    kind: (*NOUNS[kind], *(f"{noun} {end}" for end in ("id", "number", "code", "") for noun in others))
    for kind, others in OTHER_NOUNS.items()
}
ID_ENDING = re.compile(r"(?i:(^|[\s_.-])(id|code|number|no|nr|key|ref)\.?$)|[a-z]I[Dd]$|#$")

# The columns of a table of ratings.
OPINIONS = ("rating", "ratings", "book rating", "user rating", "score", "stars", "overall", "grade", "vote")
COUNTS = ("plays", "play count", "count", "listen count", "clicks", "views", "quantity")
ROLE_NAMES = {
    "user": (*ID_NAMES["user"], *NOUNS["user"], "username"),
    "item": (*ID_NAMES["item"], *NOUNS["item"], "title"),
    "rating": (*OPINIONS, "weight", *COUNTS, "liked", "like", "preference", "value", "label"),
    "time": ("time", "timestamp", "date", "datetime", "rated at", "created at", "unix review time", "ts"),
    "event": ("event", "action", "event type", "interaction"),
}
# What a log calls an event, as a cell or as the header of a yes-or-no column; for folded names.
LIKING, NO_LIKING = (
    re.compile(rf"(is|was|has|did)?({stems})(e?[ds]|e|ion|ing)?")
    for stems in (
        "buy|bought|purchas|order|transact|lik|lov|favou?rit|click|play|listen|watch|view|read|visit|accept|conver[st]",
        "shown|impress|ignor|skip|skipp|dismiss|reject|declin|dislik|return|refund|cancell?",
    )
)


def is_among(column: str, names: Iterable[str]) -> bool:
    return fold_name(column) in map(fold_name, names)


def is_id(column: str) -> bool:
    return bool(ID_ENDING.search(column)) or fold(column).startswith(("column ", "unnamed", "index"))
