"""The advisor's constants. The weights of the sources are not among them: those are fitted."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AdviceSettings:
    # What is learned from
    max_users: int = 100_000  # more change no list, and a fit takes time in proportion
    max_cells: int = 2**24  # of any one fitted array, which keeps 100,000 items well within 2 GB
    max_features: int = 256  # stereotypes, and as many values of attributes; the commonest are kept
    min_peers: int = 5  # fewer tell nothing, and one of them could be recognised in the advice
    bands: int = 5  # into which a number is cut, each with about as many people
    well_known: int = 200  # the most rated items, which an interview may ask about
    min_parallel_ratings: int = 50_000  # with fewer, threads that fit sources only wait for the interpreter

    # Fitting the weights
    held_out: int = 700  # people; with more, the weights hardly move
    folds: int = 4  # at most: on small data each person is held out in turn
    min_users: int = 12  # with fewer, nobody is held out and the default weights hold
    min_measured: int = 20  # held-out people for whom a source must speak to count as measured
    candidates: int = 100  # of each held-out person, which the fit may reorder
    depth: int = 40  # of those, the head that the loss looks at: only the top of a list is seen
    max_pairs: int = 20_000  # of a liked and another candidate, in one round: over 1,000 for each weight
    prior_spread: float = 0.25  # of a weight about its default, where 1 lets its term vary like the score
    unrated_spread: float = 0.075  # the same for unrated items, whose weights rest on few held-out items
    prior_people: int = 50  # with so few held out the spread is halved: one person's likes go together
    unrated_discount: float = 0.5  # an item that nobody rated may be obscure, and not just new

    # The segments, by length of history, that have weights of their own
    segment_starts: tuple[int, ...] = (0, 1, 3, 8, 20)  # about a factor of three apart
    max_interview_likes: int = 10  # beside so many likes, other answers add next to nothing

    variety_depth: int = 4  # times its length: the head of a ranking that mostly fills a varied list

    # Reasons
    max_causes: int = 3  # of one source, among the features or the items of a history
    trifle: float = 0.02  # of an item's score: beside ratings, a smaller term is not given as a reason
    noticeable: float = 0.1  # of what popularity adds: a source that adds less gets no credit for the item


SETTINGS = AdviceSettings()
