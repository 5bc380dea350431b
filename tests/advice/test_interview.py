import pytest

import grundy


def genre(item):
    return item.rstrip("0123456789")


def test_each_question_follows_from_the_answers(advisor):
    first = advisor.next_item({})
    after = {rating: advisor.next_item({"history": {first: rating}}) for rating in (5, 1, None)}
    assert first not in after.values() and len(set(after.values())) > 1


@pytest.mark.parametrize("taste", ["jazz", "metal", "folk"])
def test_five_questions_find_the_taste(advisor, taste):
    history = {}
    for _ in range(5):
        item = advisor.next_item({"history": history})
        history[item] = 5 if genre(item) == taste else None
    assert {genre(offer.item) for offer in advisor.recommend({"history": history}, 5)} == {taste}


def test_not_knowing_is_evidence(advisor):
    unknown = {f"{kind}{at}": None for kind in ("folk", "metal") for at in range(3)}
    offers = advisor.recommend({"history": unknown}, 5)
    assert {(genre(offer.item), offer.source, offer.because[0].kind) for offer in offers} == {
        ("jazz", "cf", "unfamiliar")
    }


def test_likes_correct_the_beliefs(advisor):
    session = advisor.kb.session({"age": 20})
    assert session.corrected_beliefs is None
    session.rate(liked=["folk1", "folk2"], disliked=["metal1"])
    assert session.profile["history"] == {"folk1": 5, "folk2": 5, "metal1": 1}
    assert session.model.beliefs == {"genre": {"metal": 0.6}}
    expected = {"metal": (2 * 0.6 - 1) / (2 + 1 + 2 / 4), "folk": 2 / (2 + 2)}
    assert session.corrected_beliefs["genre"] == pytest.approx(expected, abs=1e-6)
    assert "it comes to 0.5." in str(session.why("genre.folk"))
    session.tell(prefers={"genre": {"metal": 1}})
    assert session.corrected_beliefs["genre"]["metal"] == 1


def test_a_skipped_item_is_not_asked_again_and_is_no_evidence(advisor):
    session = advisor.kb.session({"history": ["jazz1"]})
    before, first = session.recommend(), session.item_question()
    session.answer(first, None)
    assert session.recommend() == before
    second = session.item_question()
    assert second.item != first.item
    session.answer(second, "don't know it")
    assert (session.profile["history"], session.items_asked) == ({"jazz1": 5, second.item: None}, 3)
    with pytest.raises(grundy.InputError, match="not an answer"):
        session.answer(session.item_question(), "adore")
