"""A person's profile from the files, the store, their own events, and what the request tells."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic_core import to_json

from ...advice.users import merge_profiles, near_miss_of_user
from ...errors import InputError
from ...frames.profile import CheckedPairs, Profile, as_pairs
from ...frames.scalars import is_unknown
from ...store import Change, Store, StoredEvent, person_key
from ...text import fold, quote
from ..loaded import LoadedKnowledge
from .versions import Version

# Of one person. Older ones hardly change a list, and each is read at every request.
LATEST_EVENTS = 1000


class StoredPerson(NamedTuple):
    change: Change | None = None
    events: Sequence[StoredEvent] = ()


def read_person(store: Store, user: str | None, visitor: str | None) -> StoredPerson:
    """A near miss of a stored user's id is an error, since that person's bans would be lost."""
    alike = store.users.alike(user) if user else {}
    if user and (cause := _near_misses([user], alike).get(user)):
        raise InputError(f"user: {cause}", "user")
    events = store.events.of_user(user, LATEST_EVENTS) if user else []
    if visitor:  # what somebody else did on the same device is not theirs
        anonymous = [each for each in store.events.of_visitor(visitor, LATEST_EVENTS) if each.user is None]
        events = sorted([*events, *anonymous])
    return StoredPerson(alike.get(user or ""), events)


def misspelt_users(store: Store, kb: LoadedKnowledge, users: Collection[str]) -> dict[str, str]:
    """The ids that nearly match a user of the store or of the files, each with the cause in words."""
    stored = store.users.alike(*users)
    causes, others = _near_misses(users, stored), [user for user in users if user not in stored]
    try:
        kb.users.absent(others)
    except InputError:
        for user in others:
            try:
                kb.users.absent([user])
            except InputError as error:
                causes[user] = str(error).removeprefix("user: ")
    return causes


def _near_misses(users: Iterable[str], stored: Mapping[str, Change]) -> dict[str, str]:
    known = {fold(id): id for id, change in stored.items() if change.kind != "delete"}
    return {
        user: near_miss_of_user(user, meant)
        for user in users
        if user not in stored and (meant := known.get(fold(user)))
    }


def in_files(kb: LoadedKnowledge, user: str) -> bool:
    return kb.users.find(user) is not None or kb.advice.user_code(user) >= 0


def kept_profile(kb: LoadedKnowledge, user: str, change: Change | None) -> dict[str, Any] | None:
    """The file's row with the store's change; None if neither has the user.

    Where the file has changed a key since the store did, both lists count, and otherwise the file's value.
    """
    row = kb.users.find(user)
    if change is None or (change.kind == "delete" and not in_files(kb, user)):
        return row
    if change.kind == "delete":
        raise InputError(
            f"user: {quote(user)} was deleted, but the files still have that id; "
            "remove it there, or put the user",
            "user",
        )
    kept = dict(change.applied_to(row) or {})
    for key, now in (row or {}).items():
        if (change.kind == "put" or key in change.cells) and key != "user":
            if to_json(now) == to_json(change.file_cells.get(key)):
                continue
            own = kept.get(key)
            kept[key] = [*own, *now] if isinstance(own, list) and isinstance(now, list) else now
    known = kb.reader.keys.names  # the knowledge may have dropped an attribute since
    lost = [key for key, value in kept.items() if key not in known and not is_unknown(value)]
    if lost and any(kb.knowledge.attributes[name].default is None for name in _binding(kb) - kept.keys()):
        raise InputError(
            f"user: {quote(user)} was stored with {quote(lost[0])}, which is no attribute now; "
            "put the user again",
            "user",
        )
    return {key: value for key, value in kept.items() if key in known and value is not None}


def _binding(kb: LoadedKnowledge) -> set[str]:
    """The attributes that may have taken the place of a lost one, and so leave a ban unchecked."""
    knowledge = kb.knowledge
    binds = knowledge.requirements or any(each.forbids for each in knowledge.stereotypes.values())
    return {name for name, each in knowledge.attributes.items() if binds and not each.context}


def checked_cells(kb: LoadedKnowledge, user: str, profile: object) -> dict[str, Any]:
    """A profile as the store keeps it. A key such as birth_year stays, so that the age goes on growing."""
    reader, raw = kb.reader, as_pairs(profile)
    checked = reader.read(raw)
    if checked.user not in (None, user):
        raise InputError(f"user: {quote(checked.user)} is not this user's id, {quote(user)}", "user")
    plain, cells = checked.to_dict(), dict[str, Any]()
    dated = {key: attribute.name for key, attribute in reader.dated}
    for written, value in raw.items():
        key = reader.key(written)
        if (attribute := kb.knowledge.attributes.get(key)) and attribute.context:
            raise InputError(f"{key}: it belongs to the situation, so give it with each request", key)
        if key in dated and not is_unknown(value):
            cells |= {key: str(value), dated[key]: cells.get(dated[key])}
        elif key == "prefers" and isinstance(value, Mapping):
            cells[key] = _with_blanks(kb, value, plain.get(key, {}))
        elif key != "user":
            cells[key] = None if is_unknown(value) else plain.get(key)
    return cells


def _with_blanks(kb: LoadedKnowledge, written: Mapping[str, Any], read: dict[str, Any]) -> dict[str, Any]:
    """Preferences with a None for each one that is taken back."""
    for name, ratings in written.items():
        facet = kb.knowledge.facets[kb.knowledge.facet_names.read(name)]
        blanks = {facet.find(str(value)): None for value, each in (ratings or {}).items() if is_unknown(each)}
        blanks.pop(None, None)
        read[facet.name] = None if ratings is None else blanks | read.get(facet.name, {})
    return read


def identity(kb: LoadedKnowledge, told: Profile, visitor: str | None) -> int:
    """What stays the same from one visit to the next, as a hash."""
    if told.user or visitor:
        return person_key(f"user:{told.user}" if told.user else f"visitor:{visitor}")
    attributes = kb.knowledge.attributes
    traits = [
        (name, sorted(value) if isinstance(value, frozenset) else value)
        for name, value in sorted(told.attributes.items())
        if not attributes[name].context and attributes[name].type != "event"
    ]
    return person_key(to_json(traits).decode())


def whole_profile(
    version: Version, raw: Mapping[str, Any], told: Profile, visitor: str | None, stored: StoredPerson
) -> CheckedPairs:
    """`told` is `raw` as it was read. It holds over the person's events, and those over what is kept."""
    kb, user, profile = version.kb, told.user, told
    if user and not any(stored):
        profile = kb.profile(raw)
    elif user and (kept := kept_profile(kb, user, stored.change)) is not None:
        profile = merge_profiles(kb.reader, kept, raw)
    if stored.events:
        own = version.kinds.history(stored.events)
        listed = (
            profile.history
            if isinstance(profile.history, Mapping)
            else dict.fromkeys(profile.history, "like")
        )
        own = {item: rating for item, rating in own.items() if item in kb.advice.items.codes}
        given = set(map(kb.reader.key, raw))
        counts = {
            name: float(profile.attributes[name]) + count  # type: ignore[arg-type]
            for name, count in version.kinds.tally(stored.events).items()
            if name not in given
        }
        history = {**own, **listed} if told.history else {**listed, **own}
        profile = replace(profile, history=history, attributes=profile.attributes | counts)
    if user and any(stored) and not in_files(kb, user):
        profile, visitor = replace(profile, user=None), user  # or else the id would be reported as unknown
    unknown = [kb.reader.key(key) for key, value in raw.items() if is_unknown(value)]
    return CheckedPairs(replace(profile, visitor=visitor) if visitor else profile, unknown)
