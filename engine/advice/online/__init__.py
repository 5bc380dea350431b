"""Learning while serving: counts of what was shown and chosen, and a model that corrects the advice."""
