"""The priors of the click model. Effects are in log-odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClickSettings:
    #: What one unit of the advisor's score is expected to add, and how unsure that is.
    #: The doubt is near the mean, so that knowledge which points the wrong way is soon found out.
    trust: float = 0.7
    trust_sd: float = 0.6
    least_trust: float = 0.2  # below this, the reasons say that the knowledge is discounted
    #: The loss for each unit of log(position). A half is close to the discount of nDCG.
    position: float = 0.5
    position_sd: float = 0.5
    #: The gain for each unit of asinh(likes that name no answer). They tell of fame more than of appeal.
    pull: float = 0.3
    pull_sd: float = 0.3
    #: The log-odds of a click at all is left to the data.
    base_sd: float = 3.0
    #: How far items are expected to differ from their scores, for everybody and within a stereotype.
    #: The data revise both, and these count as `prior_items` items' worth of evidence.
    item_sd: float = 0.3
    stereotype_sd: float = 0.2
    prior_items: float = 10
    #: A stereotype's items may differ by so many times its shortfall: the knowledge can be wrong for one
    #: stereotype while the others bear it out. A shortfall is damped by `prior_choices`.
    shortfall_doubt: float = 2.0
    prior_choices: float = 10
    #: Standard deviations of doubt that count in an item's favour, on average, at the start; times
    #: the square of the share of impressions passed over: the better things go, the less there is to gain.
    optimism: float = 1.1
    #: How fast that grows with the log of the showings per item, so that no item is left untried for good.
    optimism_growth: float = 0.2
    redraw_after: int = 20  # impressions, after which each person gets another width of the bound
    #: A new item may be far from its score, which knows only its facets: so many times as far as others.
    new_spread: float = 3.0
    trial_share: float = 0.05  # of the lists, which a new item heads while one is owed a trial
    trial_impressions: int = 20  # enough to tell a hit from the usual


CLICKS = ClickSettings()
