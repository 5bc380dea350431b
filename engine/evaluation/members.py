"""Who shares an account with whom. A grouping holds, for each size, a row of users for each account."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..cf.neighbours.cooccurrence import cosine_neighbours
from ..errors import InputError
from ..numeric.arrays import Ints
from ..numeric.csr import CSR
from ..tables.index import IdIndex
from ..tables.interactions import Histories, Interactions
from ..tables.names import ID_NAMES
from ..tables.reading import TableSource, read_table
from ..text import counted, quote

MOST_MEMBERS = 50
_ACCOUNT = [f"{noun}{end}" for noun in ("account", "household", "family", "group") for end in ("", " id")]
_MEMBER = [*ID_NAMES["user"], "member", "member id"]

HIDDEN = 0.2  # of the likes, as in five folds
NEAREST = 200  # users among whom the other members of a similar account are sought

Grouping = dict[int, Ints]


def at_random(users: int, size: int, seed: int) -> Grouping:
    """Those who are left over are in no account."""
    if size > users:
        raise InputError(f"{counted(users, 'user')} with likes cannot fill an account of {size}", "sizes")
    return {size: np.random.default_rng(seed).permutation(users)[: users - users % size].reshape(-1, size)}


def by_similarity(likes: Interactions, size: int, seed: int) -> Grouping:
    """In random order, each free user is joined by the free ones whose likes have the highest cosine."""
    users = len(likes.users)
    order = at_random(users, 1, seed)[1].ravel().tolist()
    nearest = cosine_neighbours(likes.histories.rated().transposed(len(likes.items)), users, NEAREST)
    free, accounts = np.ones(users, bool), []
    for user in order:
        others, cosines = nearest.row(user)
        others = others[np.argsort(-cosines, kind="stable")]
        if free[user] and len(account := [user, *others[free[others]][: size - 1]]) == size:
            free[account] = False
            accounts.append(account)
    if not accounts:
        raise InputError(
            f"no {size} users have likes in common, to fill an account of similar users", "sizes"
        )
    return {size: np.array(accounts, np.int64)}


def from_table(source: TableSource, users: IdIndex) -> tuple[Grouping, list[str]]:
    """From the columns account and user. Also names those of its users who are not among `users`."""
    table = read_table(source, expect=[*_ACCOUNT, *_MEMBER], name="the members")
    if not table.named:
        raise InputError(f'{table.name}: the file needs a header with "account" and "user"', "members")
    account, user = table.need(*_ACCOUNT), table.find("user") or table.need("user", *_MEMBER)
    pairs = pl.DataFrame({"account": table.ids(account), "user": table.ids(user)}).with_row_index()
    pairs = pairs.unique(["account", "user"], keep="first", maintain_order=True)
    for row, _, name in pairs.filter(~pl.col("user").is_first_distinct()).head(1).rows():
        raise table.error(user, row, f"{quote(name)} is a member of another account already")
    pairs = pairs.with_columns(code=users.find(pairs["user"]))
    known, unknown = pairs.filter(pl.col("code") >= 0).sort("code"), pairs.filter(code=-1)["user"].to_list()
    if known.is_empty():
        raise InputError(f"{table.name}: none of its users has a like in the ratings", "members")
    grouping: dict[int, list[list[int]]] = {}
    for name, codes in known.group_by("account", maintain_order=True).agg("code").rows():
        if len(codes) > MOST_MEMBERS:
            raise InputError(f"{table.name}: the account {quote(name)} has over {MOST_MEMBERS} members")
        grouping.setdefault(len(codes), []).append(codes)
    return {size: np.array(rows) for size, rows in grouping.items()}, unknown


def merged(likes: Interactions, grouping: Grouping) -> tuple[Interactions, Ints]:
    """The likes by account, and each user's account. A user in none keeps one of their own."""
    heads = np.arange(len(likes.users))
    for members in grouping.values():
        heads[members] = members[:, :1]
    heads, account_of = np.unique(heads, return_inverse=True)
    rows = likes.histories.rated()
    keys = np.sort(account_of[rows.row_indices()] << 32 | rows.columns)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    starts = np.searchsorted(keys, np.arange(len(heads) + 1) << 32)
    pooled = Histories.of(starts, keys & 0xFFFFFFFF)
    return replace(
        likes, users=IdIndex("user", likes.users.series.gather(heads)), histories=pooled
    ), account_of


def with_hidden_likes(likes: Interactions, grouping: Grouping, seed: int) -> tuple[Interactions, Ints, CSR]:
    """`merged`, less a random fifth of each user's likes. Also each user's hidden likes that can be offered.

    One that another member of the account still likes cannot.
    """
    rows = likes.histories.rated()
    kept = np.random.default_rng(seed).random(len(rows.columns)) >= HIDDEN
    kept[rows.starts[:-1][rows.row_sums(kept) == 0]] = True  # nobody loses all
    accounts, account_of = merged(replace(likes, histories=likes.histories.where(kept)), grouping)
    known = accounts.histories.rated().find(account_of[rows.row_indices()], rows.columns) >= 0
    return accounts, account_of, rows.where(~known)
