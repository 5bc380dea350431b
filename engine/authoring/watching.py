"""Waiting for a knowledge base to be saved."""

import os
from collections.abc import Iterator
from pathlib import Path

import watchfiles

from ..frames.source import locate, yaml_files


def saves(source: str | os.PathLike[str]) -> Iterator[None]:
    """Yields at once, and then after each change to the YAML files."""
    home = locate(source).resolve()
    # Editors save by replacing the file, so its folder is watched.
    folder = home if home.is_dir() else home.parent
    known: set[Path] | None = None
    for changes in watchfiles.watch(
        folder, watch_filter=None, recursive=folder == home, rust_timeout=200, yield_on_timeout=True
    ):
        if known is None or changes:
            before, known = known, set(yaml_files(home))
            if before is None or any(Path(path) in before | known for _, path in changes):
                yield
