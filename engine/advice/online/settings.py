"""The priors of the click model. Effects are in log-odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClickSettings:
    #: What one standard deviation of the advisor's score is expected to add, and how unsure that is.
    #: The doubt equals the mean, so that knowledge which points the wrong way is soon found out.
    trust: float = 0.4
    trust_sd: float = 0.4
    #: The loss for each unit of log(position). A half is close to the discount of nDCG.
    position: float = 0.5
    position_sd: float = 0.5
    #: The log-odds of a click at all is left to the data.
    base_sd: float = 3.0
    #: How far items are expected to differ from their scores, for everybody and within a stereotype.
    #: The data revise both, and these count as `prior_items` items' worth of evidence.
    item_sd: float = 0.3
    stereotype_sd: float = 0.2
    prior_items: float = 10
    #: Standard deviations of doubt that count in an item's favour, on average, at the start.
    optimism: float = 0.8
    #: How fast that grows with the log of the showings per item, so that no item is left untried for good.
    optimism_growth: float = 0.4
