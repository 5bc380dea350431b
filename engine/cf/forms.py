"""Methods that come in two forms: one learns who likes what, the other how they rate it."""

from functools import cached_property
from typing import Any, ClassVar, TypeVar

from .averages import need_ratings
from .feedback import Feedback, Histories
from .model import Model
from .options import Form, Options
from .reasons import Reasons
from .sparse import Array, Rows
from .stored import Parts, Stored


class FormOptions(Options):
    form: Form = "auto"


Settings = TypeVar("Settings", bound=FormOptions)


class TwoForms(Model[Settings]):
    """By default each form does what it is good at: likes make the lists, and ratings the predictions.

    The second form is fitted when it is first needed, so that lists alone never pay for it.
    """

    likes_form: ClassVar[type[Model[Any]]]
    ratings_form: ClassVar[type[Model[Any]]]

    def __init__(self, feedback: Feedback, options: Settings) -> None:
        super().__init__(feedback, options)
        self.predicts_ratings = options.form == "ratings" or (options.form == "auto" and feedback.graded)
        self._has_both = self.predicts_ratings and options.form == "auto"
        self.ranker = (self.ratings_form if options.form == "ratings" else self.likes_form)(feedback, options)

    def learn(self) -> None:
        if self.predicts_ratings:
            need_ratings(self.feedback, "form=ratings")
        self.ranker.learn()

    @cached_property
    def rater(self) -> Model[Any]:
        if not self._has_both:
            return self.ranker
        rater = self.ratings_form(self.feedback, self.options)
        rater.learn()
        return rater

    def scores(self, histories: Histories) -> Array:
        return self.ranker.scores(histories)

    def top(self, histories: Histories, n: int, allowed: Array) -> tuple[Array, Array]:
        return self.ranker.top(histories, n, allowed)

    def pair_scores(self, histories: Histories, pairs: Rows) -> Array:
        return self.rater.pair_scores(histories, pairs)

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        return self.ranker.reasons(history, codes, most)

    def parts(self) -> Parts:
        second = self.rater.parts() if self._has_both else {}
        return self.ranker.parts() | {f"rater.{name}": part for name, part in second.items()}

    def adopt(self, stored: Stored) -> None:
        self.ranker.adopt(stored)
        if self._has_both:
            self.rater = self.ratings_form(self.feedback, self.options)
            self.rater.adopt(stored.within("rater"))
