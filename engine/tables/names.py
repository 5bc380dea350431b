"""What tables usually call their columns of ids."""

import re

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
