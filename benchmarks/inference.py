"""Inference beside CLIPS, and the time to load."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import grundy
from grundy.rules import Rules

from . import generated
from .cf_data import verdict
from .clips_peer import Clips
from .timing import duration, side_by_side, table

SIZES = (20, 200, 2000)
MANY = 200_000


def _race(path: Path, size: int, tangled: bool, profiles: list[dict], frame: pl.DataFrame) -> list[str]:
    kb = grundy.load(path)
    peer = Clips(kb.knowledge, tangled)
    few, frame = profiles[: 60_000 // size], frame[: MANY if size < 2000 else MANY // 4]
    for profile, row in zip(few[:30], kb.infer_many(frame[:30]).iter_rows(named=True), strict=True):
        ours, theirs = kb.infer(profile).beliefs, peer.beliefs(profile)
        for facet, value in kb.knowledge.values:
            beliefs = [
                row[f"{facet}.{value}"],
                *(each.get(facet, {}).get(value, 0) for each in (ours, theirs)),
            ]
            assert max(beliefs) - min(beliefs) < 1e-9, "CLIPS and Grundy disagree"

    def each(job, people):
        def run() -> None:
            for profile in people:
                job(profile)

        return run

    session, live = kb.session(rules=Rules), few[: max(1, 200 // size)]
    jobs = {
        "clips": (each(peer.beliefs, few), len(few)),
        "infer": (each(lambda profile: kb.infer(profile).beliefs, few), len(few)),
        "many": (lambda: kb.infer_many(frame), len(frame)),
        "dicts": (lambda: kb.infer_many(profiles[:20_000]), 20_000),
    }
    times = side_by_side({name: job for name, (job, _) in jobs.items()}, rounds=7)
    clips, infer, many, dicts = (times[name] / count for name, (_, count) in jobs.items())
    experta = side_by_side({"live": each(session.restart, live)}, rounds=2)["live"] / len(live)
    return [
        f"{size:,}{', tangled' * tangled}",
        *map(duration, (clips, infer)),
        verdict(clips / infer, 5),
        duration(many),
        verdict(clips / many, 80),
        *map(duration, (dicts, experta)),
    ]


def _loading(path: Path, size: int) -> list[str]:
    times = side_by_side(
        {"load": lambda: grundy.load(path), "both": lambda: grundy.load(path).compiled}, rounds=3
    )
    return [f"{size:,}", *map(duration, (times["load"], times["both"], times["both"] / size))]


def measure(data: Path) -> Iterator[tuple[str, str]]:
    profiles = generated.profiles(MANY)
    frame = pl.DataFrame(profiles)
    with tempfile.TemporaryDirectory() as folder:
        paths = {
            (size, tangled): generated.write(Path(folder), size, tangled)
            for tangled in (False, True)
            for size in SIZES
        }
        headers = [
            "stereotypes",
            "CLIPS",
            "`infer`",
            "target 5×",
            "`infer_many`",
            "target 80×",
            "from dicts",
            "live Experta",
        ]
        yield "speed", table(headers, [_race(path, *case, profiles, frame) for case, path in paths.items()])
        headers = ["stereotypes", "`load`", "and compile", "per stereotype"]
        yield "loading", table(headers, [_loading(paths[size, True], size) for size in SIZES])
