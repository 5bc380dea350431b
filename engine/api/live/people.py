"""A person's profile from the files, the store, their own events, and what the request tells."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic_core import to_json

from ...advice.users import blank_keys, merge_profiles, near_miss_of_user, refuse_near_misses
from ...errors import InputError
from ...frames.profile import CheckedPairs, Profile, as_pairs
from ...frames.scalars import is_unknown
from ...store import Change, Store, StoredEvent, person_key
from ...tables.ids import NearIds
from ...text import fold, quote
from ..loaded import LoadedKnowledge
from .versions import Version

# Of one person. Older ones hardly change a list, and each is read at every request.
LATEST_EVENTS = 1000


class StoredPerson(NamedTuple):
    change: Change | None = None
    events: Sequence[StoredEvent] = ()


def read_person(store: Store, kb: LoadedKnowledge, user: str | None, visitor: str | None) -> StoredPerson:
    """A near miss of a user's id is an error, since that person's bans would be lost."""
    change, events = None, []
    if user:
        refuse_near_misses(_near_misses(kb, [user], alike := store.users.alike([user])))
        change, events = alike.get(user), store.events.of_user(user, LATEST_EVENTS)
    if visitor:  # what somebody else did on the same device is not theirs
        anonymous = [each for each in store.events.of_visitor(visitor, LATEST_EVENTS) if each.user is None]
        events = sorted([*events, *anonymous])
    return StoredPerson(change, events)


def misspelt_users(
    kb: LoadedKnowledge, users: Collection[str], alike: Mapping[str, Change]
) -> dict[str, str]:
    """The near misses among the users of some events, each with the cause in words."""
    return {user: near_miss_of_user(user, meant) for user, meant in _near_misses(kb, users, alike).items()}


def _near_misses(kb: LoadedKnowledge, users: Collection[str], alike: Mapping[str, Change]) -> dict[str, str]:
    """For each id that neither the store nor the files have, one of theirs that it nearly matches."""
    unknown = [user for user in users if user not in alike and not kb.users.has(user)]
    stored = [user for user, change in alike.items() if change.kind != "delete"]
    return NearIds(stored).of(unknown) | kb.users.near_misses(unknown) if unknown else {}


def refuse_respelling(store: Store, kb: LoadedKnowledge, user: str) -> None:
    """As in a users table, a new id may be near another. It must differ by more than case or spacing."""
    near = _near_misses(kb, [user], store.users.alike([user]))
    refuse_near_misses(near if fold(near.get(user, "")) == fold(user) else {})


def in_files(kb: LoadedKnowledge, user: str) -> bool:
    return kb.users.has(user) or kb.advice.user_code(user) >= 0


def file_row(kb: LoadedKnowledge, user: str) -> dict[str, Any] | None:
    return kb.users.find(user) if kb.users.has(user) else None


def kept_profile(kb: LoadedKnowledge, user: str, change: Change | None) -> dict[str, Any] | None:
    """The file's row with the store's change; None if neither has the user.

    Where the file has changed a key since the store did, both lists count, and otherwise the file's value.
    """
    row = file_row(kb, user)
    if change is None:
        return row
    if change.kind == "delete":
        raise InputError(f'user: {quote(user)} was deleted; leave out "user", or put the user again', "user")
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
    blanks = blank_keys(kb.reader, raw)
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
        given = set(map(kb.reader.key, raw)) - blanks
        counts = {
            name: float(profile.attributes[name]) + count  # type: ignore[arg-type]
            for name, count in version.kinds.tally(stored.events).items()
            if name not in given
        }
        history = {**own, **listed} if told.history else {**listed, **own}
        profile = replace(profile, history=history, attributes=profile.attributes | counts)
    if user and any(stored) and not in_files(kb, user):
        profile, visitor = replace(profile, user=None), user  # or else the id would be reported as unknown
    return CheckedPairs(replace(profile, visitor=visitor) if visitor else profile, sorted(blanks))
