"""Methods that come in two forms: one learns who likes what, the other how they rate it."""

from functools import cached_property
from typing import Any, ClassVar, Literal, TypeVar

from .averages import need_ratings
from .feedback import Feedback, Histories
from .model import Model
from .options import Options
from .reasons import Reasons
from .sparse import Array, Rows
from .stored import Parts, Stored


class FormOptions(Options):
    form: Literal["auto", "likes", "ratings"] = "auto"


Settings = TypeVar("Settings", bound=FormOptions)


class TwoForms(Model[Settings]):
    """By default each form does what it is good at: likes make the lists, and ratings the predictions.

    `fit` fits the form that the method is best known for, and the other is fitted when first needed.
    """

    likes_form: ClassVar[type[Model[Any]]]
    ratings_form: ClassVar[type[Model[Any]]]
    best_known = "likes"

    def __init__(self, feedback: Feedback, options: Settings) -> None:
        super().__init__(feedback, options)
        self.predicts_ratings = options.form == "ratings" or (options.form == "auto" and feedback.graded)
        self._ranking = "ratings" if options.form == "ratings" else "likes"
        self._predicting = "ratings" if self.predicts_ratings else "likes"
        self._fitted: dict[str, Model[Any]] = {}

    def _unfitted(self, form: str) -> Model[Any]:
        kind = self.likes_form if form == "likes" else self.ratings_form
        return kind(self.feedback, self.options.model_copy(update={"form": form}))

    def _form(self, form: str) -> Model[Any]:
        if form not in self._fitted:
            model = self._unfitted(form)
            model.learn()
            self._fitted[form] = model
        return self._fitted[form]

    @cached_property
    def ranker(self) -> Model[Any]:
        return self._form(self._ranking)

    def learn(self) -> None:
        if self.predicts_ratings:
            need_ratings(self.feedback, "form=ratings")
        self._form(self._ranking if self.best_known == "likes" else self._predicting)

    def scores(self, histories: Histories) -> Array:
        return self.ranker.scores(histories)

    def top(self, histories: Histories, n: int, allowed: Array) -> tuple[Array, Array]:
        return self.ranker.top(histories, n, allowed)

    def pair_scores(self, histories: Histories, pairs: Rows) -> Array:
        return self._form(self._predicting).pair_scores(histories, pairs)

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        return self.ranker.reasons(history, codes, most)

    def parts(self) -> Parts:
        forms = sorted({self._ranking, self._predicting})
        return {f"{form}.{name}": part for form in forms for name, part in self._form(form).parts().items()}

    def adopt(self, stored: Stored) -> None:
        for form in {self._ranking, self._predicting}:
            self._fitted[form] = self._unfitted(form)
            self._fitted[form].adopt(stored.within(form))
