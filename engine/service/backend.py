"""What a server with a store runs on: a LiveAdvisor that follows the files of one or two versions."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from anyio import to_thread

from ..api.live.advisor import LiveAdvisor
from ..api.reloading import Reloader, Snapshot
from .settings import ServerSettings


class StoreBackend:
    """Raises GrundyError if the store cannot be opened, or the variant does not load."""

    def __init__(self, reloader: Reloader, settings: ServerSettings) -> None:
        assert settings.store is not None
        self.variant = Reloader(settings.variant, settings.tables) if settings.variant else None
        reloaders = [reloader, *filter(None, [self.variant])]
        self._in_service, self._swapping = [each.snapshot for each in reloaders], threading.Lock()
        self.live = LiveAdvisor(
            store=settings.store, keep_days=settings.keep_days, **_versions(self._in_service)
        )
        for place, each in enumerate(reloaders):
            each.on_load = partial(self._use, place)
        self._settling, self._rounds = asyncio.Lock(), 0

    async def answers_logged(self) -> None:
        """Wait for the log of the answers given so far. Requests that wait together share one thread."""
        begun = self._rounds
        async with self._settling:
            if self._rounds == begun:  # or else a round that began after this call has ended
                self._rounds += 1
                await to_thread.run_sync(self.live.store.answers.settle)

    @contextmanager
    def following(self) -> Iterator[None]:
        """Follows the store and the variant's files during the block, and then closes the store."""
        with ExitStack() as stack:
            stack.enter_context(self.live)
            stack.enter_context(self.live.following())
            if self.variant:
                stack.enter_context(self.variant.following())
            yield

    def _use(self, place: int, loaded: Snapshot) -> None:
        with self._swapping:
            snapshots = [loaded if at == place else each for at, each in enumerate(self._in_service)]
            self.live.use(**_versions(snapshots))
            self._in_service = snapshots


def _versions(snapshots: list[Snapshot]) -> dict[str, Any]:
    first, *others = snapshots
    revisions = [each.revision for each in snapshots]
    return {"kb": first.kb, "variant": others[0].kb if others else None, "revisions": revisions}
