"""Reading and changing the items and users of a store, which hold over those of the files."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

from ...errors import InputError
from ...frames.scalars import read_word
from ...store import Change
from ...store.keys import checked_key
from ...text import fold, fold_all, quote
from .following import StoreFollower
from .items import ItemEditor, Row
from .people import (
    checked_cells,
    file_row,
    in_files,
    kept_profile,
    read_person,
    refuse_respelling,
)
from .settings import LIVE


class StoreEditor(StoreFollower):
    # Items

    def item(self, id: object) -> Row:
        """The item's cells as they now are. Those of the file are text."""
        editor, id = self._editor(), read_id(id, "item")
        if (row := editor.row(id, change := self._changes.get(id))) is None:
            raise InputError(f"there is no item {quote(id)}", "id")
        disputed = editor.disputed(change) if change else []
        return {editor.catalogue.key: id, **row} | ({"disputed": disputed} if disputed else {})

    def put_item(self, id: object, cells: Mapping[str, Any]) -> Row:
        """Add an item, or replace all its cells. A cell that is left out is unknown."""
        id = read_id(id, "item")
        self._follow_items()
        known = self._versions[0].kb.advice.items
        if id not in known.codes and (
            meant := dict(zip(fold_all(known.ids), known.ids, strict=True)).get(fold(id))
        ):
            raise InputError(f"{quote(id)} is nearly the id of the item {quote(meant)}; write that", "item")
        return self._change_item("put", id, self._editor().checked(id, cells))

    def patch_item(self, id: object, cells: Mapping[str, Any]) -> Row:
        """Change some cells of an item. None makes a cell unknown."""
        id = self._existing_item(id)
        return self._change_item("patch", id, self._editor().checked(id, cells))

    def delete_item(self, id: object) -> None:
        """It stays hidden, even if the file has it, until it is put or reset."""
        self._store_item(Change(self._existing_item(id), "delete"))

    def reset_item(self, id: object) -> None:
        """Forget all changes to an item, so that the file alone speaks of it."""
        id = read_id(id, "item")
        self._follow_items()
        if id not in self._changes:
            self.item(id)
        self._store_item(Change(id, "reset"))

    def _editor(self) -> ItemEditor:
        if (editor := self._versions[0].editor) is None:
            raise InputError(
                'there is no catalogue to change; name one under "data", if only of a header row'
            )
        return editor

    def _existing_item(self, id: object) -> str:
        self._follow_items()
        self.item(id)
        return read_id(id, "item")

    def _change_item(self, kind: Literal["put", "patch"], id: str, cells: Row) -> Row:
        row = self._editor().file_row(id) or {}
        self._store_item(
            Change(id, kind, cells, {key: row[key] for key in row if kind == "put" or key in cells})
        )
        return self.item(id)

    def _store_item(self, change: Change) -> None:
        self._timed(partial(self.store.items.apply, change))
        self._follow_items()

    # Users

    def user(self, id: object) -> dict[str, Any]:
        """The profile that is kept, from the files and the store. The user's events are not in it."""
        id, kb = read_id(id, "user"), self._versions[0].kb
        stored = self._timed(partial(read_person, self.store, kb, id, None))
        deleted = stored.change is not None and stored.change.kind == "delete"
        kept = None if deleted else kept_profile(kb, id, stored.change)
        if kept is None and (deleted or not (stored.events or in_files(kb, id))):
            raise InputError(f"there is no user {quote(id)}", "id")
        return {"user": id} | (kept or {})

    def put_user(self, id: object, profile: Mapping[str, Any]) -> dict[str, Any]:
        """Add a user, or replace all that is kept about them. Their events stay."""
        id = read_id(id, "user")
        self._timed(partial(refuse_respelling, self.store, self._versions[0].kb, id))
        return self._change_user("put", id, profile)

    def patch_user(self, id: object, profile: Mapping[str, Any]) -> dict[str, Any]:
        """Change some keys of a user's profile. None makes one unknown."""
        return self._change_user("patch", self.user(id)["user"], profile)

    def delete_user(self, id: object) -> bool:
        """Erase a user's profile, answers and events. Tells whether the files still have the id.

        Until the user is put again, requests that name the id are refused, and its events are dropped.
        """
        id = read_id(id, "user")
        remains = any(in_files(each.kb, id) for each in self._versions)
        if not (self._timed(partial(self.store.erase_user, id), LIVE.erase_wait) or remains):
            raise InputError(f"there is no user {quote(id)}", "id")
        return remains

    def _change_user(self, kind: Literal["put", "patch"], id: str, profile: object) -> dict[str, Any]:
        kb = self._versions[0].kb
        cells, row = checked_cells(kb, id, profile), file_row(kb, id) or {}
        change = Change(id, kind, cells, {key: row[key] for key in row if kind == "put" or key in cells})
        return {"user": id} | (
            kept_profile(kb, id, self._timed(partial(self.store.users.apply, change))) or {}
        )


def read_id(raw: object, field: str) -> str:
    try:
        return checked_key(read_word(raw), field)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{field}: {error}", field) from None
