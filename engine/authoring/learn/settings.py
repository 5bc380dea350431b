"""The constants of learning, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LearnSettings:
    # Reading columns.
    #: The share of a column's cells that may be unreadable. With more, it is of another type.
    max_unreadable: float = 0.05
    #: Thresholds tried on a number, and values of a choice: percentiles are fine enough for a trigger.
    max_bins: int = 100
    #: Members of a set that triggers may name, the commonest; each is searched like an attribute.
    max_members: int = 40
    #: People who must hold a value before a trigger names it, so that none points at a person.
    min_holders: int = 5
    #: Values of a facet that stereotypes may rate, the commonest; verdicts are a dense table over them.
    max_values: int = 200
    #: A column with more values, one for each item, is content (an author), with few verdicts on each value.
    max_levels: int = 60
    #: Bands of a numeric facet: quartiles, which an expert can still read.
    bands: int = 4
    #: In a joined log, a column describes users (or items) if their id explains so much of it; slips happen.
    min_constancy: float = 0.95
    #: Cells in the table of verdicts by situation, about 500 MB of work. Beyond that, users are sampled.
    max_cells: int = 20_000_000

    # Clustering users by taste.
    #: Latent factors of the likes, and of the verdicts: attributes explain only the first few.
    factors: int = 16
    #: Clusters at most, and users in one on average: their centres must be more than noise.
    max_clusters: int = 16
    cluster_size: int = 20
    #: Users from whom the clusters are found, which is plenty for 16. Everybody is then placed in one.
    cluster_sample: int = 10_000

    # Searching subgroups.
    #: The chance that a group is split when nothing parts it, over all the splits that are tried.
    false_alarms: float = 0.01
    #: Attributes in a trigger, and values listed for one: longer triggers are not read.
    max_conditions: int = 3
    max_listed: int = 4
    #: The smallest group, and its smallest share: a rule for fewer is not worth an expert's time.
    min_support: int = 8
    min_support_share: float = 0.005
    #: Verdicts of the widest spread that are added to each group, lest a few agree by luck.
    prior_verdicts: float = 2
    #: People who are typical at the rate of chance, added to each group for its trigger's probability.
    prior_people: float = 10
    #: The squared z-score (2.6²) from which one value stands out, whatever the group's other values do.
    outlier_square: float = 7.0
    #: A smaller shift from the inherited belief hardly survives rounding to two decimals.
    min_shift: float = 0.015
    #: A value is rated only if its z-score is this share of the group's largest, which keeps rules short.
    min_z_share: float = 0.12
    #: The squared z-scores that a group must gain, times the second for each further condition, so that
    #: the simpler of two explanations wins.
    min_gain: float = 5.0
    gain_per_condition: float = 6.0
    #: The weight of differences in liked items against those in verdicts: lists gain most from the first.
    taste_weight: float = 2.0

    # Reporting.
    #: Letters in a provisional name, so that it fits a table and can be typed.
    max_name: int = 28
    #: Folds of held-out users, and the users after whom no further fold is run: they show a gain of 1%.
    folds: int = 5
    enough_held_out: int = 2_000


SETTINGS = LearnSettings()
