"""What an audit takes for noticeable, and how much work it may do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AuditSettings:
    #: Groups shown for one attribute; more would not fit on a screen.
    max_groups: int = 12
    #: A number with more distinct values is cut into quarters. Scales of up to seven steps stay whole.
    max_numbers: int = 7
    #: A smaller change of a belief does not show in two decimals.
    min_change: float = 0.005
    #: Values tried as the usual one. They are quantiles, so any that an eighth of the people hold is tried.
    references: int = 8
    #: How much more often a proxy holds in a group than outside it,
    proxy_gap: float = 0.25
    #: and by how many standard errors. It is high because every stereotype is tried against every group.
    proxy_z: float = 4.0
    #: A rating is refuted if its estimate keeps less than this share of it. Lesser faults are for `tune`.
    refuted_share: float = 2 / 3
    #: Ratings that count, summed over all beliefs, for which a fit takes seconds. Past that, the first fit
    #: is on a sample.
    max_entries: int = 10_000_000


SETTINGS = AuditSettings()
