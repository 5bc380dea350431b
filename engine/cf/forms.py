"""Methods that come in two forms: one learns who likes what, the other how they rate it."""

from functools import cached_property
from typing import ClassVar, Literal, TypeVar

from ..numeric.archive import State, StateReader, nested
from ..numeric.arrays import Floats, Ints
from ..numeric.csr import CSR
from ..tables.interactions import Histories, Interactions
from .base import AnyRecommender, Reasons, Recommender
from .config import MethodConfig


class FormConfig(MethodConfig):
    form: Literal["auto", "likes", "ratings"] = "auto"  # auto: likes for lists, ratings for predictions


F = TypeVar("F", bound=FormConfig, covariant=True)


class TwoForms(Recommender[F]):
    """By default each form does what it is good at: likes make the lists, and ratings the predictions.

    `fit` fits the main form, which the method is best known for, and the other is fitted when first needed.
    """

    likes_form: ClassVar[type[AnyRecommender]]
    ratings_form: ClassVar[type[AnyRecommender]]
    main_form = "likes"

    def __init__(self, interactions: Interactions, config: F) -> None:
        super().__init__(interactions, config)
        self.predicts_ratings = config.form == "ratings" or (
            config.form == "auto" and interactions.scale.graded
        )
        self._ranking = "ratings" if config.form == "ratings" else "likes"
        self._predicting = "ratings" if self.predicts_ratings else "likes"
        self._fitted: dict[str, AnyRecommender] = {}

    def _unfitted(self, form: str) -> AnyRecommender:
        kind = self.likes_form if form == "likes" else self.ratings_form
        return kind(self.interactions, self.config.model_copy(update={"form": form}))

    def _form(self, form: str) -> AnyRecommender:
        if form not in self._fitted:
            model = self._unfitted(form)
            model.fit()
            self._fitted[form] = model
        return self._fitted[form]

    @cached_property
    def ranker(self) -> AnyRecommender:
        return self._form(self._ranking)

    def fit(self) -> None:
        if self.predicts_ratings:
            self.need_ratings("form=ratings")
        self._form(self._ranking if self.main_form == "likes" else self._predicting)

    def scores(self, histories: Histories) -> Floats:
        return self.ranker.scores(histories)

    def pair_scores(self, histories: Histories, pairs: CSR) -> Floats:
        return self._form(self._predicting).pair_scores(histories, pairs)

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        return self.ranker.reasons(history, codes, most)

    def get_state(self) -> State:
        forms = sorted({self._ranking, self._predicting})
        return {
            name: part for form in forms for name, part in nested(form, self._form(form).get_state()).items()
        }

    def set_state(self, state: StateReader) -> None:
        for form in {self._ranking, self._predicting}:
            self._fitted[form] = self._unfitted(form)
            self._fitted[form].set_state(state.within(form))
