"""The constants of tuning. `z` is a difference from the knowledge, in standard errors."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TuningSettings:
    #: The written rating weighs as much as so many answers, so that a handful of people cannot overturn it.
    expert_answers: float = 25
    #: Of a rating with fewer answers nothing is said.
    min_answers: int = 10
    #: Standard errors from which a change is more than chance: about one sound rating in a hundred passes.
    min_z: float = 2.5
    #: A smaller change of a belief is not worth an expert's attention, however sure it is.
    min_shift: float = 0.03
    #: Evaluations of the loss in one fit. Most fits end far sooner.
    max_steps: int = 80
    #: To confirm a rating, add one or touch a trigger: from here on, the answers outweigh the expert.
    solid_answers: int = 30
    #: A rating is dropped only on firm evidence, since the expert's line goes with it,
    dropping_answers: int = 100
    #: and only if it is so near 0 that it says nothing.
    negligible_rating: float = 0.05
    #: For a change that was picked as the best of hundreds, among which `min_z` is reached by chance.
    striking_z: float = 4.0
    #: A new line in the YAML, or a probability in place of its ratings, must move a belief this much.
    min_gap: float = 0.1
    #: On each side of a moved test, and changing sides. Fewer people could be singled out by it.
    min_people: int = 20
    #: A trigger that is less probable than this should be removed, which is the expert's to do.
    min_probability: float = 0.05
    #: A stereotype gets one move and one change of probability a round. Few triggers have more tests.
    rounds: int = 4
    #: Rounds of additions. In each, a value is added to one stereotype at most.
    addition_rounds: int = 12
    #: Thresholds or members tried for one test: finer than an expert would write them.
    max_candidates: int = 128
    #: Stereotypes × cohorts in which triggers and new values are sought in seconds. Past that, a sample,
    max_pairs: int = 10_000_000
    #: of at least so many cohorts, which leaves a stereotype of 1% its 50 answers,
    min_sample: int = 5_000
    #: and always past so many cohorts, to keep the table of cohorts by candidates to 50 MB.
    max_sample: int = 50_000
    #: Stereotypes × cohorts × triggers examined for a move, each by inferring everybody again: seconds,
    max_examined_pairs: int = 20_000_000
    #: but at least so many triggers, so that a run makes headway.
    min_examined: int = 20
    #: Evaluations of the loss in each fit of a sample, which the next fit goes on from,
    sample_steps: int = 12
    #: and on all of a large feedback, where the sample's fit is a close start.
    polishing_steps: int = 8
    #: Stereotypes × cohorts × folds for which searching again in each fold takes a few seconds.
    max_fold_pairs: int = 1_000_000
    #: A loss in the lists that counts as none, if it is within one standard error and beliefs clearly gain.
    negligible_loss: float = 0.01
    #: A loss that must be ruled out, as in a non-inferiority trial. With few people a gain may be chance,
    max_loss: float = 0.02
    #: so this many standard errors are taken off it: 95% on one side.
    loss_z: float = 1.645


SETTINGS = TuningSettings()
