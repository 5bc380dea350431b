"""Learning while serving: counts of what was shown and chosen, and a model of them that corrects the advice."""
